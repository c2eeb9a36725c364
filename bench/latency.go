package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"cordon/internal/testenv"
)

// linger is the default of Kafka's own producer.
const linger = 5 * time.Millisecond

// latency produces at a third of the speed that the twin has just had. A record's latency runs from when it was due
// to be produced, so that a stalled producer hides nothing, until another connection sees a position past it.
func (l *lab) latency(ctx context.Context, t *trial) (r result, err error) {
	t.stream = &stream{name: l.newName(), shape: t.stream.shape, record: t.stream.record}
	if err := l.createTopics(ctx, t.stream); err != nil {
		return r, err
	}
	if err := t.freshTables(ctx, t.stream, t.rule); err != nil {
		return r, err
	}
	var want outcome
	load := &pacedLoad{gap: time.Duration(3 * float64(time.Second) / l.latest[t.twin].rate()), acks: make(chan time.Duration, l.Records)}
	for n := range int64(l.Records) {
		load.records = append(load.records, kgo.KeySliceRecord(t.stream.record(n+1, &want)))
	}
	runtime.GC() // now, and not while this process is the producer
	var seen sightings
	r.Cost, err = l.whileRunning(ctx, t, nil, func(ctx context.Context, _ *testenv.Program) error {
		if err := l.awaitPositions(ctx, t, 0); err != nil {
			return err
		}
		stop := l.meter(t.place)
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() error { return load.produce(ctx, l.Kafka.Addr(), t.stream.topic("orders")) })
		both.Go(func() (err error) {
			seen, err = watchPositions(ctx, t.place, l.Records)
			return err
		})
		err := both.Wait()
		r.servers = stop()
		return err
	})
	if err != nil {
		return r, err
	}
	r.records = l.Records
	r.Took, r.figures = load.summarize(seen)
	return r, t.check(ctx, t.stream, want, true)
}

// A pacedLoad is records that are due one gap after another.
type pacedLoad struct {
	records []*kgo.Record
	gap     time.Duration
	// started is when the first was due.
	started time.Time
	// acks gets the time that each takes to reach the broker, in which cordon has no part.
	acks chan time.Duration
}

func (p *pacedLoad) due(i int) time.Time { return p.started.Add(time.Duration(i) * p.gap) }

// OnProduceRecordUnbuffered implements kgo.HookProduceRecordUnbuffered.
func (p *pacedLoad) OnProduceRecordUnbuffered(record *kgo.Record, _ error) {
	p.acks <- time.Since(record.Timestamp)
}

func (p *pacedLoad) produce(ctx context.Context, broker, topic string) error {
	paced := func(yield func(*kgo.Record) bool) {
		p.started = time.Now()
		for i, record := range p.records {
			if early := time.Until(p.due(i)); early > 0 {
				time.Sleep(max(early, time.Millisecond))
			}
			if !yield(record) {
				return
			}
		}
	}
	return testenv.Produce(ctx, broker, paced, kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(linger), kgo.WithHooks(p))
}

// summarize returns how long it took until the last record was seen, and the latencies.
func (p *pacedLoad) summarize(seen sightings) (time.Duration, []figure) {
	var waits, acks []time.Duration
	for i, record := range p.records {
		waits = append(waits, seen.past(record).Sub(p.due(i)))
		acks = append(acks, <-p.acks)
	}
	took := seen.past(p.records[len(p.records)-1]).Sub(p.started)
	return took, []figure{
		{"p50, ms", quantile(waits, 0.5)},
		{"p99, ms", quantile(waits, 0.99)},
		{"most, ms", quantile(waits, 1)},
		{"p99 of the producer's acks, ms", quantile(acks, 0.99)},
	}
}

// quantile is in milliseconds.
func quantile(waits []time.Duration, q float64) float64 {
	slices.Sort(waits)
	return 1000 * waits[int(q*float64(len(waits)-1))].Seconds()
}
