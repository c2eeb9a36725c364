package metrics

import (
	"context"
	"strconv"
	"sync"
	"time"

	"cordon/engine/kafka"
	"cordon/internal/depth"
	"cordon/sinks"
)

const (
	// scrapeWait is how long a scrape waits for a lookup, before it answers with the last.
	scrapeWait = time.Second
	// lookupGap keeps a flood of scrapes from reaching the servers.
	lookupGap     = 500 * time.Millisecond
	lookupTimeout = 20 * time.Second
	// mostOutbox is where counting a partition's outbox stops.
	mostOutbox = 100_000
)

// A lookup keeps what a server has last said. One runs at a time, apart from the scrapes that wait for it.
type lookup[T any] struct {
	mu        sync.Mutex
	value     T
	failed    bool
	startedAt time.Time
	// done is nil unless one is running.
	done chan struct{}
}

// start begins a lookup, unless one is running or has just run. Even one that fails gives a value.
func (l *lookup[T]) start(look func(context.Context) (T, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done != nil || time.Since(l.startedAt) < lookupGap {
		return
	}
	l.done = make(chan struct{})
	l.startedAt = time.Now()
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
		defer cancel()
		value, err := look(ctx)
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.done)
		l.value = value
		l.failed = err != nil
		l.done = nil
	}()
}

func (l *lookup[T]) result() (value T, failed bool) {
	l.mu.Lock()
	done := l.done
	wait := scrapeWait - time.Since(l.startedAt)
	l.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-time.After(wait):
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value, l.failed
}

func (m *Metrics) lookUpLags(ctx context.Context) (kafka.Lags, error) {
	return m.meter.Measure(ctx, m.engine.Topics(), m.engine.Claimed())
}

type ledgerFacts struct {
	depths map[sinks.Partition]depth.Depth
	outbox map[sinks.Partition]outbox
}

// An outbox is how many letters were still to be copied, at a stamp.
type outbox struct{ letters, stamp int64 }

func (m *Metrics) lookUpLedger(ctx context.Context) (ledgerFacts, error) {
	// An idle partition does not notice that the database is gone.
	_, err := sinks.Numbers(ctx, m.engine.Sink, sinks.Query{SQL: "SELECT version FROM cordon_ledger"})
	positions := m.engine.Claimed()
	if err == nil && !m.depths.Tired() {
		err = m.depths.Count(ctx, positions)
	}
	if err == nil && m.engine.Outbox {
		err = m.countOutbox(ctx, positions)
	}
	return ledgerFacts{m.depths.Depths(), m.outbox}, err
}

func (m *Metrics) countOutbox(ctx context.Context, positions []sinks.Position) error {
	counts := map[sinks.Partition]outbox{}
	for _, p := range positions {
		counts[p.Partition] = outbox{stamp: p.Stamp}
		if m.outbox[p.Partition] == counts[p.Partition] {
			continue // it was empty, and no letter has changed
		}
		query := p.Where("LIMIT " + strconv.Itoa(mostOutbox)).Prepend("SELECT count(*) FROM (SELECT seq FROM cordon_outbox ").Append(") waiting")
		letters, err := sinks.Numbers(ctx, m.engine.Sink, query)
		if err != nil {
			return err
		}
		counts[p.Partition] = outbox{letters[0], p.Stamp}
	}
	m.outbox = counts
	return nil
}
