package sim

import (
	"testing"
	"time"

	"cordon/bench/sim/model"
	"cordon/internal/ops"
)

// A letter's retry is refused at the very end of an outage. While that answer is on its way,
// another partition writes a row, which is no witness to a failure that came before it.
var lateWitness = script{
	set: func(s *settings) {
		oneQuietPartition(s)
		s.partitions, s.MaxAttempts, s.vague = 2, 2, false
	},
	play: func(w *world) {
		w.database.broken.until = time.Now().Add(time.Hour)
		w.produce(0, 1)
		w.pass(time.Second / 2)
		w.crash, w.crashAt = slowReply, w.database.writes+1
		for end := time.Now().Add(time.Second); w.database.writes < w.crashAt && time.Now().Before(end); {
			w.pass(w.pace)
		}
		w.database.broken = outage{}
		w.produce(1, 1)
		w.pass(time.Second)
	},
}

func TestAWitnessComesBeforeTheFailureThatItCounts(t *testing.T) { lateWitness.test(t) }

// An owner freezes between its claim and the rebuilding of its state. Its successor makes a letter
// that is due for a retry, and the old owner finds that letter in the ledger when it wakes.
var staleRebuild = script{
	set: oneQuietPartition,
	play: func(w *world) {
		w.sendKind(model.Garbage)
		stale := w.freezeAfterClaim()
		w.database.broken.until = time.Now().Add(time.Hour)
		w.sendKind(model.Object)
		w.stepUntil("a second letter", func() bool { return w.model.AllOpen() == 2 })
		w.wakeUnaware(stale)
		w.database.broken = outage{}
	},
}

func TestAStaleOwnerDoesNotRetryItsSuccessorsLetter(t *testing.T) { staleRebuild.test(t) }

// The same owner wakes to a job that erases its successor's letter.
var staleErase = script{
	set: oneQuietPartition,
	play: func(w *world) {
		stale := w.freezeAfterClaim()
		w.sendKind(model.Garbage)
		w.stepUntil("a letter", func() bool { return w.model.AllOpen() == 1 })
		w.erase()
		w.stepUntil("the job", func() bool { return w.jobs("kind = 'erase'") != nil })
		w.processes[0].frozen = true
		w.wakeUnaware(stale)
		w.thawAll()
	},
}

func TestAStaleOwnerDoesNotEraseItsSuccessorsLetter(t *testing.T) { staleErase.test(t) }

// An imported record is older than a letter of its row, though its own letter comes later.
var forcedImport = script{
	set: func(s *settings) {
		oneQuietPartition(s)
		s.Semantics, s.Hold, s.Versioned, s.migrates = "upsert", false, false, true
	},
	play: func(w *world) {
		old, newer := w.recordOf(model.Object, 1), w.recordOf(model.Object, 1)
		newer.Fields[model.V] = -1
		old.Fields[model.V], old.Fields[model.U], old.Fields[model.S] = 1, 1, 1
		w.send(0, newer)
		w.stepUntil("a letter", func() bool { return w.model.AllOpen() == 1 })
		w.importAlone(old)
		w.replay(true, true)
	},
}

func TestAnImportedRecordSupersedesNothing(t *testing.T) { forcedImport.test(t) }

var lethalImport = script{
	set: func(s *settings) {
		oneQuietPartition(s)
		s.migrates = true
	},
	play: func(w *world) {
		w.pass(w.length + time.Second)
		w.importAlone(w.recordOf(model.Lethal, 1))
	},
}

func TestAnImportGetsPastARecordThatKills(t *testing.T) { lethalImport.test(t) }

// A record that kills is skipped while its schema cannot be fetched, and so is first decoded by a replay.
var lethalSkip = script{
	set: oneQuietPartition,
	play: func(w *world) {
		w.pass(w.length + time.Second)
		w.broker.registry.until = time.Now().Add(time.Hour)
		w.model.RegistryOutages++
		w.sendKind(model.Lethal)
		w.skip()
		w.stepUntil("a letter", func() bool { return w.model.AllOpen() == 1 })
		w.broker.registry = outage{}
		w.replay(true, false)
	},
}

func TestAReplayGetsPastASkippedRecordThatKills(t *testing.T) { lethalSkip.test(t) }

// A stale owner wakes while its successor decodes a skipped letter for a replay, and takes the mark of that for a death.
var staleAbandon = script{
	set: oneQuietPartition,
	play: func(w *world) {
		w.pass(w.length + time.Second)
		w.pause(0)
		w.pass(time.Second)
		w.sendKind(model.Object)
		w.skip()
		w.pass(3 * time.Second)
		stale := w.freezeAfterClaim()
		w.submit(&model.Request{Kind: "replay"}, ops.Request{All: true})
		w.stepUntil("the mark", func() bool { return w.jobs("waiting LIKE '%decoded%'") != nil })
		w.processes[0].frozen = true
		w.wakeUnaware(stale)
		if len(w.exec("SELECT 1 FROM cordon_job_items")) == 0 {
			w.breach = &model.Breach{Promise: model.Drains, What: "a stale owner has dropped the items of a running replay"}
		}
		w.thawAll()
	},
}

func TestAStaleOwnerGivesUpNoJob(t *testing.T) { staleAbandon.test(t) }

// An owner is told to stop while it waits for the answer to a skip's mark. It has not died of the record.
var stoppedSkip = script{
	set: oneQuietPartition,
	play: func(w *world) {
		w.pass(w.length + time.Second)
		w.pause(0)
		w.pass(time.Second)
		w.sendKind(model.Object)
		w.skip()
		w.stepUntil("the mark", func() bool {
			w.crash, w.crashAt = slowReply, w.database.writes+1
			return w.jobs("waiting LIKE '%decoded%'") != nil
		})
		for _, p := range w.processes {
			p.stop()
		}
		w.stepUntil("a letter", func() bool { return w.model.AllOpen() == 1 })
		if len(w.exec("SELECT 1 FROM cordon_letters WHERE class = 'crash'")) > 0 {
			w.breach = &model.Breach{Promise: model.OutageDivertsNothing, What: "a stop has convicted a record"}
		}
	},
}

func TestAStopConvictsNoSkippedRecord(t *testing.T) { stoppedSkip.test(t) }
