// Package mirror copies diverted records from the ledger to a dead-letter topic.
//
// A partition's transaction lists each diverted letter in the outbox, and the
// mirror takes it off the list once Kafka has the copy. So a record is copied
// at least once, and nothing waits for the topic but the mirror.
package mirror

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"cordon/engine/kafka"
	"cordon/internal/deadletter"
	"cordon/policy"
	"cordon/sinks"
)

const (
	// lookEvery is how often the engine is asked whether letters have changed. The database is not.
	lookEvery = 250 * time.Millisecond
	// flushTimeout bounds the work that is done once the engine has stopped.
	flushTimeout = 5 * time.Second
	// remindEvery is how often a lasting failure is logged, and refused records are offered again.
	remindEvery = 5 * time.Minute
	maxBackoff  = 10 * time.Second
)

// A Mirror copies the outbox of one pipeline.
type Mirror struct {
	Pipeline, Instance string
	// Claimed returns the positions of this instance's partitions.
	Claimed  func() []sinks.Position
	Sink     sinks.Sink
	Topic    string
	Style    deadletter.Style
	Producer *kafka.Producer
	Log      hclog.Logger

	walks map[sinks.Partition]*walk
	// failures counts the rounds that have failed in a row.
	failures                     int
	failureLogged, refusalLogged time.Time
}

// Beside runs the mirror for as long as a function runs the engine. Unless that
// fails, the mirror then copies what it can in a few seconds.
func (m *Mirror) Beside(runEngine func() error) error {
	defer m.Producer.Close()
	ctx, abandon := context.WithCancelCause(context.Background())
	defer abandon(nil)
	stopping := make(chan struct{})
	done := make(chan struct{})
	go func() {
		defer close(done)
		m.run(ctx, stopping)
	}()
	err := runEngine()
	// A step under way may finish, or its records would be copied again.
	close(stopping)
	defer time.AfterFunc(flushTimeout, func() { abandon(fmt.Errorf("%v was not enough", flushTimeout)) }).Stop()
	<-done
	if err != nil {
		return err
	}
	if err := m.flush(ctx); err != nil {
		m.Log.Warn(fmt.Sprintf("stopped with letters perhaps not copied to topic %s: %s. They stay in the outbox for the next owner.", m.Topic, clause(err)))
	}
	return nil
}

func (m *Mirror) run(ctx context.Context, stopping <-chan struct{}) {
	for {
		more, err := m.round(ctx, m.Claimed())
		pause := lookEvery
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			pause += m.failed(err)
		case more:
			pause = 0
		case m.failures > 0:
			m.Log.Info("copying letters to topic " + m.Topic + " has caught up")
			m.failures, m.failureLogged = 0, time.Time{}
		}
		select {
		case <-stopping:
			return
		case <-time.After(pause):
		}
	}
}

// failed logs an outage now and then, and returns how long to wait.
func (m *Mirror) failed(err error) time.Duration {
	m.failures++
	if time.Since(m.failureLogged) > remindEvery {
		m.failureLogged = time.Now()
		m.Log.Warn(fmt.Sprintf("cannot copy letters to topic %s: %s. Retrying; they stay in the outbox, and records go on.", m.Topic, clause(err)))
	}
	return policy.Rules{MaxBackoff: maxBackoff}.Backoff(m.failures, rand.Float64())
}

// round takes one step for each partition that needs it, and reports whether any needs another.
func (m *Mirror) round(ctx context.Context, owned []sinks.Position) (more bool, err error) {
	walks := make(map[sinks.Partition]*walk, len(owned))
	for _, position := range owned {
		w := cmp.Or(m.walks[position.Partition], &walk{id: position.Partition})
		walks[w.id] = w
		if w.due(position.Stamp, time.Now()) {
			err = cmp.Or(err, m.step(ctx, w))
			more = more || w.due(position.Stamp, time.Now())
		}
	}
	m.walks = walks
	return more, err
}

// flush asks the ledger which partitions have no other owner, since the engine has given up its own by now.
func (m *Mirror) flush(ctx context.Context) error {
	positions, err := sinks.Positions(ctx, m.Sink, m.Pipeline)
	positions = slices.DeleteFunc(positions, func(p sinks.Position) bool { return p.Owner != "" && p.Owner != m.Instance })
	for more := true; more && err == nil; {
		more, err = m.round(ctx, positions)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// clause drops the full stop that Kafka's errors end with.
func clause(err error) string { return strings.TrimSuffix(err.Error(), ".") }
