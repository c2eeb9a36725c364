package sim

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"cordon/bench/sim/model"
	"cordon/internal/ops"
)

// A script is a race that random histories meet too seldom, and that testdata/scenarios cannot time.
type script struct {
	set  func(*settings)
	play func(*world)
}

func (s *script) test(t *testing.T) {
	simulate(t, func(t *testing.T, run func(trial) result) {
		for seed := range uint64(5) {
			racing := trial{seed: seed, script: s}
			report(t, run, racing, run(racing))
		}
	})
}

func oneQuietPartition(s *settings) {
	s.rescues, s.migrates, s.expires, s.lethalShare, s.DedupeWindow = false, false, false, 0, 0
	s.instances, s.topics, s.partitions, s.MaxLetters, s.maxBackoff, s.pace = 1, 1, 1, 100, time.Second, time.Millisecond
	s.badShare, s.refusedShare, s.faultShare, s.stormRatio, s.writeTimeout = 0, 0, 0, 0.9, time.Minute
}

func (w *world) recordOf(kind model.Kind, id int64) model.Record {
	return model.Record{Kind: kind, Key: fmt.Sprint("k", id), Fields: w.drawFields(id)}
}

// sendKind sends a record of a new key and row to the first partition.
func (w *world) sendKind(kind model.Kind) { w.send(0, w.recordOf(kind, firstID(0)+w.producer.lastN)) }

// importAlone waits until a record has been imported into the first partition.
func (w *world) importAlone(r model.Record) {
	p := w.model.Partitions[0]
	w.submit(&model.Request{Kind: "import", DeadLetters: map[*model.Partition][]model.Record{p: {r}}}, ops.Request{From: "dead"})
	w.stepUntil("an imported letter", func() bool { return p.Imported == 1 })
}

// stepUntil lets one thing happen at a time, and stops as soon as a condition holds.
func (w *world) stepUntil(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); w.breach == nil && !holds(); {
		if time.Now().After(deadline) {
			panic("the script never gets to " + what)
		}
		if !w.step() {
			w.idle(deadline)
		}
		synctest.Wait()
	}
}

// freezeAfterClaim lets a new instance claim the first partition, and gives that back to the first instance.
func (w *world) freezeAfterClaim() *process {
	w.pass(w.length + time.Second)
	w.start(&machine{name: "B"})
	stale := w.processes[1]
	w.stepUntil("a second member", func() bool { return stale.member })
	w.broker.heirs[0] = stale
	w.stepUntil("its claim", func() bool { return len(w.exec("SELECT 1 FROM cordon_positions WHERE owner = $1", stale.name)) > 0 })
	stale.frozen = true
	stale.expel()
	return stale
}

// wakeUnaware lets a process run for a while before it hears that it is out of the group.
func (w *world) wakeUnaware(p *process) {
	w.pass(3 * time.Second) // which is the longest that the news takes
	p.unaware = true
	p.thaw()
	w.pass(2 * time.Second)
	p.unaware = false
}
