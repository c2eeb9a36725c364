package sinktest

import (
	"errors"
	"fmt"
	"testing"

	"cordon/sinks"
)

// PlainTable is a table t with nothing special about it.
const PlainTable = "CREATE TABLE t (id integer PRIMARY KEY, v text)"

// Full returns a change with a row of PlainTable and a letter, both numbered n.
func (r *Route) Full(n int) *sinks.Change {
	r.db.t.Helper()
	return WithLetters(r.Change(fmt.Sprintf(`{"id":%d,"v":%q}`, n, Secret)), Letter(int64(n)))
}

// WantOnly checks that of all Full changes, just those listed were committed, and that the fence is the DB's.
func (db *DB) WantOnly(numbers string) {
	db.t.Helper()
	db.Want("SELECT id FROM t ORDER BY 1", numbers)
	db.Want("SELECT seq FROM cordon_letters ORDER BY 1", numbers)
	db.Want("SELECT fence FROM cordon_positions", fmt.Sprint(db.Fence))
}

func (s suite) TestStaleFenceCommitsNothing(t *testing.T) {
	db := s.Start(t, PlainTable)
	route, stale := db.Route(Upsert), db.Fence
	Check(t, db.Commit(route.Full(1)))
	for _, fence := range []int64{stale, 0} {
		for _, evict := range []bool{false, true} {
			change := route.Full(2)
			change.Fence, change.Evict = fence, evict
			WantError(t, db.Commit(change), sinks.ErrFenced)
		}
	}
	db.WantOnly("1")
}

func (s suite) TestDeletedPositionFences(t *testing.T) {
	db := s.Start(t, PlainTable)
	db.Exec("DELETE FROM cordon_positions")
	WantError(t, db.Commit(db.Route(Upsert).Full(1)), sinks.ErrFenced)
	db.WantTable("")
}

func (s suite) TestOneOfRacingOwnersWins(t *testing.T) {
	db := s.Empty(t)
	db.Exec(PlainTable)
	Check(t, db.Sink.Prepare(t.Context()))
	route := db.Route(Upsert)
	// The first race is to make the position, and the second to replace it.
	for range 2 {
		changes := []*sinks.Change{route.Full(1), route.Full(2), route.Full(3), route.Full(4)}
		var winners []int
		for i, err := range together(t, db, len(changes), func(i int, owner *DB) error { return owner.Commit(changes[i]) }) {
			if !errors.Is(err, sinks.ErrFenced) {
				Check(t, err)
				winners = append(winners, i)
			}
		}
		if len(winners) != 1 {
			t.Fatalf("changes %v were committed, want just one", winners)
		}
		db.Fence = changes[winners[0]].Position.Fence
		db.WantOnly(fmt.Sprint(winners[0] + 1))
		db.Exec("DELETE FROM t", "DELETE FROM cordon_letters")
	}
}

func (s suite) TestDryRunJudgesAndCommitsNothing(t *testing.T) {
	db := s.Start(t, PlainTable)
	route := db.Route(Append)
	good, bad := route.Full(1), route.Change(`{"id":1}`, `{"id":1}`)
	good.DryRun, bad.DryRun = true, true
	Check(t, db.Commit(good))
	db.Refused(bad)
	db.WantOnly("")
}

func (s suite) TestRejectionCommitsNothing(t *testing.T) {
	db := s.Start(t, PlainTable)
	route := db.Route(Append)
	db.Refused(WithLetters(route.Change(`{"id":1}`, `{"id":1}`), Letter(1)))
	Check(t, db.Commit(route.Full(2)))
	db.WantOnly("2")
}

func (s suite) TestLedgerFailureIsNoRecordsFault(t *testing.T) {
	db := s.Start(t, PlainTable)
	twin := Letter(1)
	twin.Record.Key = []byte(Secret)
	WantOutage(t, db.Commit(WithLetters(db.Route(Upsert).Full(1), twin)), "cordon_letters")
	db.WantOnly("")
}
