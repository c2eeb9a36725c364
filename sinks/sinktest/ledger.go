package sinktest

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cordon/policy"
	"cordon/sinks"
)

// together runs do for each of n owners at once, and returns their errors.
func together(t *testing.T, db *DB, n int, do func(i int, owner *DB) error) []error {
	errs := make([]error, n)
	start := make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		owner := db.Through(t, db.Open)
		wg.Go(func() {
			<-start
			errs[i] = do(i, owner)
		})
	}
	close(start)
	wg.Wait()
	return errs
}

func (s suite) TestConcurrentPrepareMakesOneLedger(t *testing.T) {
	db := s.Empty(t)
	for _, err := range together(t, db, 4, func(_ int, owner *DB) error { return owner.Sink.Prepare(t.Context()) }) {
		Check(t, err)
	}
	db.Want("SELECT version FROM cordon_ledger", fmt.Sprint(sinks.LedgerVersion))
}

func (s suite) TestPrepareKeepsAnExistingLedger(t *testing.T) {
	db := s.Start(t)
	Check(t, db.Sink.Prepare(t.Context()))
	db.Want("SELECT fence FROM cordon_positions", fmt.Sprint(db.Fence))
}

func (s suite) TestNewerLedgerIsRefused(t *testing.T) {
	db := s.Start(t)
	db.Exec("UPDATE cordon_ledger SET version = 99")
	WantMistake(t, db.Sink.Prepare(t.Context()), "format 99", "newer cordon")
}

// WantMistake checks that err is a Mistake that mentions some texts.
func WantMistake(t T, err error, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !sinks.IsMistake(err) || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want a Mistake that mentions %q", err, mention)
		}
	}
}

func wantSame(t T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%.4000s", diff)
	}
}

func (s suite) TestPositionRoundTrips(t *testing.T) {
	db := s.Start(t)
	bare := db.Position()
	change := db.Change()
	change.Position = sinks.Position{
		Partition: Partition, TopicID: [16]byte{0, 1, 15: 0xff}, FirstCount: 4, PartitionCount: math.MaxInt32,
		Next: math.MaxInt64, LeaderEpoch: -1, Fence: math.MinInt64, Stamp: -7, Owner: "hôte", UpdatedAt: moment,
		Applied: 1, Skipped: 2, Letters: 3, Open: policy.Usage{Letters: 4, Bytes: 5},
		Halt:  sinks.Halt{Reason: policy.HaltStorm, Message: "it's \\ halted", Since: moment.Add(time.Hour)},
		Crash: policy.CrashMarker{Owners: 6, From: 7, To: 8, SuspectEnd: 9, Suspect: 10, Deaths: 11},
	}
	Check(t, db.Commit(change))
	wantSame(t, change.Position, db.Position())

	change = db.Change()
	change.Position = bare
	Check(t, db.Commit(change))
	wantSame(t, bare, db.Position())
}

func (s suite) TestPartitionsHaveTheirOwnPositions(t *testing.T) {
	db := s.Start(t)
	for _, p := range []sinks.Partition{{Pipeline: "other", Topic: "topic", Number: 3}, {Pipeline: "pipeline", Topic: "a", Number: 3}, {Pipeline: "pipeline", Topic: "topic"}} {
		change := db.Change()
		change.Fence, change.Position.Partition = 0, p
		Check(t, db.Sink.Commit(t.Context(), change))
	}
	Check(t, db.Commit(db.Change()))
	positions, err := sinks.Positions(t.Context(), db.Sink, "pipeline")
	Check(t, err)
	var got []string
	for _, p := range positions {
		got = append(got, fmt.Sprint(p.Partition, " ", p.Fence))
	}
	wantSame(t, []string{"a[3] 3", "topic[0] 4", "topic[3] 5"}, got)
}
