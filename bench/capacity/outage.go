package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/term"
	"cordon/internal/testenv"
)

const outage = 10 * time.Second

// catchUp stops the database under a steady load, and times how long cordon then takes to be back at the topic's end.
func (l *lab) catchUp(ctx context.Context, t table) (c comparison, err error) {
	s := setting{batch: 3000, connections: 2}
	plan, err := l.plan(ctx, append(s.flags(), "--rate=1")...)
	if err != nil {
		return c, err
	}
	rate := math.Round(t.outage*plan.Capacity/1000) * 1000
	if plan, err = l.plan(ctx, append(s.flags(), fmt.Sprintf("--rate=%.0f", rate), "--outage", outage.String())...); err != nil {
		return c, err
	}
	name := fmt.Sprint("outage", l.runs)
	records := make([]*kgo.Record, int(rate*2.5*outage.Seconds()))
	for n := range records {
		records[n] = kgo.KeySliceRecord(t.record(int64(n+1), false))
	}
	if err := errors.Join(l.reset(ctx, t), testenv.CreateTopic(ctx, l.Kafka.Addr(), name, partitions, nil)); err != nil {
		return c, err
	}
	// The plan gives the wait for the next try apart from the catch-up.
	daemon, err := l.start(ctx, "run", t, name, append(s.flags(), "--max-backoff=50ms")...)
	if err != nil {
		return c, err
	}
	took, err := l.interruptUnderLoad(ctx, name, records, rate)
	if err != nil {
		return c, err
	}
	if err := daemon.Signal(syscall.SIGINT); err != nil {
		return c, err
	}
	_, err = daemon.Await()
	title := fmt.Sprintf("%s, %s down at %s/s", s, term.Span(outage.Seconds()), term.Count(rate))
	return comparison{t.name, title, "catch-up", term.Span, *plan.CatchUp, []float64{took.Seconds()}}, err
}

// interruptUnderLoad is interrupt, while the records are produced.
func (l *lab) interruptUnderLoad(ctx context.Context, topic string, records []*kgo.Record, rate float64) (time.Duration, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var producing sync.WaitGroup
	var produced atomic.Int64
	producing.Go(func() { cancel(l.produce(ctx, topic, records, rate, &produced)) })
	defer producing.Wait()
	defer cancel(nil)
	return l.interrupt(ctx, rate, &produced)
}

// interrupt returns the time from the database's return until cordon is back.
func (l *lab) interrupt(ctx context.Context, rate float64, produced *atomic.Int64) (time.Duration, error) {
	if err := l.awaitEnd(ctx, rate, produced); err != nil {
		return 0, err
	}
	stopped := time.Now()
	if err := l.postgres.Stop(); err != nil {
		return 0, err
	}
	const starting = 100 * time.Millisecond
	if !testenv.Sleep(ctx, outage-starting-time.Since(stopped)) {
		return 0, context.Cause(ctx)
	}
	if err := l.postgres.Start(); err != nil {
		return 0, err
	}
	back := time.Now()
	err := l.awaitEnd(ctx, rate, produced)
	return time.Since(back), err
}

// awaitEnd returns once cordon has written records, and is within a tenth of a second of the producer.
func (l *lab) awaitEnd(ctx context.Context, rate float64, produced *atomic.Int64) error {
	db, err := pgx.Connect(ctx, l.postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		var applied int64
		// It fails until cordon has made the ledger.
		err := db.QueryRow(ctx, "SELECT sum(records_applied) FROM cordon_positions").Scan(&applied)
		if err == nil && applied > 0 && float64(produced.Load()-applied) < rate/10 {
			return nil
		}
	}
	return fmt.Errorf("cordon has not caught up: %w", context.Cause(ctx))
}

// produce goes on at a steady rate. The records are made beforehand, to take as little as may be from the cores that it shares.
func (l *lab) produce(ctx context.Context, topic string, records []*kgo.Record, rate float64, produced *atomic.Int64) error {
	started := time.Now()
	err := testenv.Produce(ctx, l.Kafka.Addr(), func(yield func(*kgo.Record) bool) {
		for n, record := range records {
			if !yield(record) {
				return
			}
			if n%500 == 0 {
				time.Sleep(time.Until(started.Add(time.Duration(float64(n) / rate * float64(time.Second)))))
				produced.Store(int64(n))
			}
		}
	}, kgo.DefaultProduceTopic(topic))
	return cmp.Or(err, errors.New("the producer has run out of records"))
}
