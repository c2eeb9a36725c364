package kafka

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"cordon/engine"
	"cordon/internal/testenv"
	"cordon/policy"
	"cordon/sinks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	topic  = "orders"
	budget = 1 << 20
)

// A rig is a source on a fake cluster, whose partitions all have the same records.
type rig struct {
	*Source
	t *testing.T
	// ctx ends only if the test hangs.
	ctx     context.Context
	cluster *kfake.Cluster
}

func newRig(t *testing.T, partitions int32, each int) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(partitions, topic))
	must(t, err)
	t.Cleanup(cluster.Close)
	source, err := New(Config{Brokers: cluster.ListenAddrs(), Group: "group", SessionTimeout: 30 * time.Second,
		MaxBufferBytes: budget, MaxDecompressedBytes: 64 << 20, Log: hclog.NewNullLogger()})
	must(t, err)
	t.Cleanup(source.Close)

	// Zeros compress well, so a fetch takes far more memory than its size.
	value := make([]byte, 1000)
	records := make([]*kgo.Record, each*int(partitions))
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(i) % partitions, Value: value}
	}
	must(t, testenv.Produce(ctx, cluster.ListenAddrs()[0], slices.Values(records),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(20_000)))
	return &rig{source, t, ctx, cluster}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func position(partition int32, next int64) sinks.Position {
	return sinks.Position{Partition: sinks.Partition{Topic: topic, Number: partition}, Next: next, LeaderEpoch: -1}
}

// expect reads exactly the offsets from one up to another.
func (r *rig) expect(reader engine.Reader, from, to int64) {
	r.t.Helper()
	for from < to {
		records, err := reader.Next(r.ctx, nil, int(min(100, to-from)), budget)
		must(r.t, err)
		for _, record := range records {
			if record.Offset != from {
				r.t.Fatalf("read offset %d, want %d", record.Offset, from)
			}
			from++
		}
		reader.Done(records)
	}
}

func (r *rig) used() int {
	r.fetcher.mu.Lock()
	defer r.fetcher.mu.Unlock()
	used := 0
	for _, reader := range r.fetcher.wanted {
		used += reader.used
	}
	return max(used, r.fetcher.used)
}

func TestSlowReadersArePausedWithinTheBudget(t *testing.T) {
	const partitions, each = 6, 4000 // each has four times the budget
	r := newRig(t, partitions, each)
	var readers []engine.Reader
	for number := range int32(partitions) {
		readers = append(readers, r.Read(position(number, 0)))
	}
	// One reads to the end while those after it take nothing.
	for _, reader := range readers {
		for next := int64(0); next < each; next += 100 {
			r.expect(reader, next, next+100)
			if used := r.used(); used > budget+budget/2 {
				t.Fatalf("%d bytes are buffered, with a budget of %d", used, budget)
			}
		}
	}
	if used := r.used(); used != 0 {
		t.Errorf("%d bytes are still counted", used)
	}
}

func TestReopeningGivesNoGap(t *testing.T) {
	const each = 2000
	r := newRig(t, 2, each)
	r.Read(position(1, 0)) // so that pausing is in play
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		from := random.Int64N(each - 300)
		reader := r.Read(position(0, from))
		// Some are closed at once, with their fetch on its way.
		r.expect(reader, from, from+random.Int64N(3)*150)
		reader.Close()
	}
}

func TestClosingGivesTheBuffersBack(t *testing.T) {
	r := newRig(t, 1, 500)
	reader := r.Read(position(0, 0))
	_, err := reader.Next(r.ctx, nil, 10, budget)
	must(t, err)
	reader.Close()
	if used := r.used(); used != 0 {
		t.Errorf("%d bytes are still counted", used)
	}
}

func TestReadingGoesOnAcrossChangesOfLeader(t *testing.T) {
	r := newRig(t, 1, 4000)
	reader := r.Read(position(0, 0))
	for step := range int64(4) {
		r.expect(reader, 1000*step, 1000*(step+1))
		must(t, r.cluster.MoveTopicPartition(topic, 0, int32(step%2)))
	}
}

// The client would move a position that is outside the log into it.
func TestPositionOutsideTheLogIsAnError(t *testing.T) {
	r := newRig(t, 2, 100)
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, 50, -1)
	_, err := kadm.NewClient(r.client).DeleteRecords(r.ctx, offsets)
	must(t, err)
	for _, at := range []sinks.Position{position(0, 10), position(1, 500)} {
		records, err := r.Read(at).Next(r.ctx, nil, 10, budget)
		if len(records) > 0 || err == nil || r.ctx.Err() != nil {
			t.Errorf("reading %s at %d gave %d records and error %v", at.Partition, at.Next, len(records), err)
		}
	}
}

func TestAnotherTopicOfTheSameNameIsAnError(t *testing.T) {
	r := newRig(t, 1, 100)
	at := position(0, 10)
	at.TopicID = [16]byte{1}
	records, err := r.Read(at).Next(r.ctx, nil, 10, budget)
	if halt, ok := errors.AsType[*engine.Halt](err); len(records) > 0 || !ok || halt.Reason != policy.HaltRecreated {
		t.Errorf("reading gave %d records and error %v", len(records), err)
	}
}
