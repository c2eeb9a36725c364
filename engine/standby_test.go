package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"cordon/engine"
	"cordon/internal/ops"
	"cordon/policy"
	"cordon/sinks"
)

// An acceptLoser loses the reply to the commit that accepts a storm.
type acceptLoser struct {
	sinks.Sink
	lost atomic.Bool
}

func (l *acceptLoser) Commit(ctx context.Context, change *sinks.Change) error {
	err := l.Sink.Commit(ctx, change)
	if err == nil && change.Position.AcceptedUntil > 0 && l.lost.CompareAndSwap(false, true) {
		return errors.New("the reply was lost")
	}
	return err
}

func TestHaltThatAJobEndedStaysEndedIfTheReplyIsLost(t *testing.T) {
	r := newRig(openDatabase(t, "sqlite"), t.TempDir(), 5000)
	loser := &acceptLoser{Sink: r.sink.Sink}
	r.sink.Sink = loser
	r.exec(t, `CREATE TABLE t (id int PRIMARY KEY, v int)`)
	for key := range 30 {
		r.source.produce(parseRecord(fmt.Sprint(key, " nonsense")))
	}
	r.start(t, []string{"--semantics=upsert", "--storm-ratio=0.001", "--max-backoff=1s"})
	defer r.stop()
	r.await(t, "the storm", func(status engine.Status) bool { return status.Halt.Reason == policy.HaltStorm })
	r.mustRequest(t, ops.Request{Kind: sinks.Resume, JobOptions: sinks.JobOptions{Accept: true}})
	if status := r.settle(t, 0); status.Letters != 30 || !loser.lost.Load() {
		t.Errorf("%d letters were made, and the reply was lost: %v", status.Letters, loser.lost.Load())
	}
}
