package kafka

import (
	"testing"

	"cordon/engine"
	"cordon/sinks"
)

func TestAPartitionPastItsTopicsLastIsRemoved(t *testing.T) {
	r := newRig(t, 2, 1)
	kept, removed := position(1, 1), position(2, 1)
	lags, err := r.LagMeter().Measure(t.Context(), []*engine.Route{{Topic: topic}}, []sinks.Position{kept, removed})
	if must(t, err); lags.Removed[kept.Partition] || !lags.Removed[removed.Partition] {
		t.Errorf("got %v", lags.Removed)
	}
}
