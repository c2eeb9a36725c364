package main

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// begin produces records in a transaction, and returns how to end it.
func (r *rig) begin(id string, records ...*kgo.Record) (end func(kgo.TransactionEndTry)) {
	r.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addr()), kgo.TransactionalID(r.name+id),
		kgo.TransactionTimeout(5*patience), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(r.t, err)
	r.t.Cleanup(client.Close)
	must(r.t, client.BeginTransaction())
	must(r.t, client.ProduceSync(r.t.Context(), records...).FirstErr())
	return func(how kgo.TransactionEndTry) {
		r.t.Helper()
		must(r.t, client.EndTransaction(r.t.Context(), how))
	}
}

// awaitEnd waits for the broker to write transactions' markers, which it does after it has answered.
func (r *rig) awaitEnd(want string) {
	r.t.Helper()
	r.until("the log to end at "+want, func() bool { return r.ends() == want })
}

func TestTransactionalProducers(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.begin("a", r.payments(10)...)(kgo.TryCommit)
	r.begin("b", r.record(0, `"balance":1`), r.record(1, "broken"))(kgo.TryAbort)
	r.awaitEnd("14")
	r.runToEnd()
	r.settle()
	r.expect(`SELECT records_applied, records_skipped, letters_made FROM cordon_positions`, "10 0 0")

	// An open transaction is not waited for, and hides all that follows its start.
	end := r.begin("c", r.record(0, `"balance":1`))
	r.pay(10)
	r.runToEnd()
	r.expect(selectOffsets, "14")
	r.start()
	end(kgo.TryAbort)
	r.awaitEnd("26")
	r.awaitNoLag()
	r.check()
}

func TestCompactedTopic(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.recreateTopic(map[string]string{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
	flags := []string{"--semantics=upsert", "--delta-columns=", "--key-column=id"}
	states := func(balance int) {
		var records []*kgo.Record
		for account := range 10 {
			r.balances[accountID(account)] = balance
			records = append(records, r.record(account, fmt.Sprint(`"balance":`, balance)))
		}
		r.produce(records...)
	}
	states(0)
	r.runToEnd(flags...)

	// The position's own offset is compacted away while cordon is stopped.
	states(1)
	tombstone := r.record(99, "")
	tombstone.Value = nil
	r.produce(r.record(99, `"balance":1`), tombstone)
	balance := 1
	r.until("compaction", func() bool {
		balance++
		states(balance)
		return r.firstOffset() > 20
	})
	r.runToEnd(flags...).expectLines(0, "halted")
	r.settle()
}

// firstOffset returns that of the oldest record in partition 0.
func (r *rig) firstOffset() int64 {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addr()), kgo.ConsumeTopics(r.name))
	must(r.t, err)
	defer client.Close()
	fetches := client.PollRecords(r.t.Context(), 1)
	must(r.t, fetches.Err())
	return fetches.Records()[0].Offset
}
