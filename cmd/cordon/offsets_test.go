package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/policy"
)

const selectOffsets = `SELECT next_offset FROM cordon_positions ORDER BY source_partition`

// groupOffsets returns what lag tools see, in the form of ends.
func (r *rig) groupOffsets() string {
	r.t.Helper()
	offsets, err := r.admin.FetchOffsets(r.t.Context(), r.name)
	must(r.t, err)
	var lines []string
	for _, offset := range offsets.Sorted() {
		lines = append(lines, strconv.FormatInt(offset.At, 10))
	}
	return strings.Join(lines, "\n")
}

func (r *rig) awaitNoLag() {
	r.t.Helper()
	r.until("the group's lag to reach 0", func() bool { return r.groupOffsets() == r.ends() })
}

// commitEnds does what another consumer would have done, having read everything.
func (r *rig) commitEnds(group string) {
	r.t.Helper()
	ends, err := r.admin.ListEndOffsets(r.t.Context(), r.name)
	must(r.t, err)
	must(r.t, r.admin.CommitAllOffsets(r.t.Context(), group, ends.Offsets()))
}

// history produces records, an hour old, that must never be applied.
func (r *rig) history() {
	r.t.Helper()
	var records []*kgo.Record
	for account := range 10 {
		record := r.record(account, `"balance":1`)
		record.Timestamp = time.Now().Add(-time.Hour)
		records = append(records, record)
	}
	r.produce(records...)
}

func TestStartFrom(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rig) string{
		"earliest": func(r *rig) string {
			r.history()
			r.deleteRecords(0, 5)
			r.deleteRecords(1, 5)
			r.pay(50)
			return "earliest"
		},
		"latest": func(r *rig) string {
			r.history()
			return "latest"
		},
		"a time": func(r *rig) string {
			r.history()
			r.produce(r.payment(0, 1)) // the other partition has nothing since
			return time.Now().Add(-30 * time.Minute).Format(time.RFC3339)
		},
		"another group": func(r *rig) string {
			r.history()
			r.commitEnds(r.name + "-Old")
			r.pay(50)
			return "group:" + r.name + "-Old"
		},
		"the group's own offsets come first": func(r *rig) string {
			r.history()
			r.commitEnds(r.name)
			r.pay(50)
			return "latest"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 2)
			flag := "--start-from=" + prepare(r)
			r.runToEnd(flag)
			r.check()
			// From now on the ledger decides, even if someone moves the group.
			r.pay(50)
			r.commitEnds(r.name)
			r.runToEnd(flag)
			r.check()
		})
	}
}

func TestTakingOverFromARunningConsumer(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	r.history()
	other, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addr()), kgo.ConsumerGroup(r.name), kgo.ConsumeTopics(r.name),
		kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit())
	must(t, err)
	defer other.Close()
	for read := 0; read < 10; {
		fetches := other.PollFetches(t.Context())
		must(t, fetches.Err())
		read += fetches.NumRecords()
	}
	r.pay(50)
	c := r.start()
	c.awaitLine("not in group", "stop")
	must(t, other.CommitUncommittedOffsets(t.Context()))
	other.Close()
	r.settle()
}

func TestOffsetsAreShownToTheGroup(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	r.start()
	r.poison(0)
	r.produce(r.payment(0, 1), r.payment(1, 1)) // the third partition stays empty
	r.awaitNoLag()
	r.check()
	offsets, err := r.admin.FetchOffsets(t.Context(), r.name)
	must(t, err)
	offsets.Each(func(offset kadm.OffsetResponse) {
		if offset.Metadata != "cordon" {
			t.Errorf("the offset of partition %d is tagged %q", offset.Partition, offset.Metadata)
		}
	})
}

func TestWrongDatabase(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	r.pay(50)
	r.runToEnd()
	r.pay(50)
	other := newRig(t, 1)
	c := r.start("--sink=" + other.sink.String())
	for number := range r.partitions {
		c.awaitLine(fmt.Sprintf("[%d] halted", number), string(policy.HaltWrongDatabase), "up to offset 25", "--sink")
	}
	c.stop()
	other.expect(`SELECT (SELECT count(*) FROM accounts), (SELECT count(*) FROM cordon_positions WHERE halt_reason = 'wrong_database')`, "0 2")
	r.runToEnd()
	r.check()
}

func TestDatabaseRestoredFromBeforeThePipeline(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	c := r.start()
	r.pay(50)
	r.awaitNoLag()
	r.exec(`DELETE FROM cordon_positions; DELETE FROM accounts`)
	r.pay(50)
	c.awaitLine("halted", string(policy.HaltWrongDatabase))
	r.expect(`SELECT count(*) FROM accounts`, "0")
}
