package sim

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"cordon/bench/sim/model"
	"cordon/engine"
	"cordon/internal/ops"
	"cordon/sinks"
)

// takeOver makes the logs begin where another consumer has stopped, and gives that one some dead letters.
func (w *world) takeOver() {
	const stoppedAt = 8
	w.deadLetters = make([][]model.Record, w.partitions)
	for partition, p := range w.model.Partitions {
		p.TakeOver(stoppedAt)
		w.broker.starts[partition], w.broker.offsets[partition] = stoppedAt, engine.GroupOffset{Next: stoppedAt}
		// The last is one that it gave up on but did not commit, so cordon reads it.
		for offset := range int64(stoppedAt + 1) {
			if r := w.drawRecord(partition); r.Kind != model.Marker && w.chance(0.4) {
				r.Offset, r.Sent, r.Kind = offset, w.began.Add(-time.Hour), rarely(w, 200, model.Lethal, r.Kind)
				r.Event = r.Fields[model.N]
				w.deadLetters[partition] = append(w.deadLetters[partition], r)
			}
		}
	}
}

func (w *world) planImports() {
	if !w.migrates {
		return
	}
	for range 1 + w.random.IntN(3) {
		w.after(w.between(0, w.length), w.importLetters)
	}
}

// importLetters asks for most of the dead letters, so that imports overlap.
func (w *world) importLetters() {
	asked := &model.Request{Kind: "import", DeadLetters: map[*model.Partition][]model.Record{}}
	words := ""
	for partition, p := range w.model.Partitions {
		asked.DeadLetters[p] = slices.DeleteFunc(slices.Clone(w.deadLetters[partition]), func(model.Record) bool { return w.chance(0.2) })
		for _, r := range asked.DeadLetters[p] {
			words += fmt.Sprintf(", %s offset %d: %s", w.idOf(partition), r.Offset, r)
		}
	}
	w.submit(asked, ops.Request{From: "dead"}, words)
	w.after(w.between(0, time.Second), func() { w.replay(w.chance(0.5), true) })
}

// deadLetterTopic has a request's dead letters as Kafka Connect writes them: each twice, and out of order.
func (w *world) deadLetterTopic(asked *model.Request) func(context.Context, string) iter.Seq2[sinks.Record, error] {
	var records []sinks.Record
	for partition, p := range w.model.Partitions {
		for _, dead := range slices.Backward(asked.DeadLetters[p]) {
			record, id := encode(dead), w.idOf(partition)
			record.Headers = append(record.Headers, connectHeader("topic", id.Topic), connectHeader("partition", fmt.Sprint(id.Number)),
				connectHeader("offset", fmt.Sprint(dead.Offset)))
			records = append(records, record, record)
		}
	}
	return func(context.Context, string) iter.Seq2[sinks.Record, error] {
		return func(yield func(sinks.Record, error) bool) {
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

func connectHeader(name, value string) sinks.Header {
	return sinks.Header{Key: "__connect.errors." + name, Value: []byte(value)}
}
