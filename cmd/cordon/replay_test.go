package main

import (
	"fmt"
	"testing"
	"time"

	"cordon/policy"
)

const countApplied = `SELECT count(*) FROM cordon_letters WHERE status = 'applied'`

func (r *rig) awaitSomeApplied() {
	r.t.Helper()
	r.await(`SELECT count(*) > 0 FROM cordon_letters WHERE status = 'applied'`, "t")
}

func TestReplayIsSelectiveAndIdempotent(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	d := r.serve()
	r.backlog(8, 2)
	first := r.letterID(0)
	d.do(failed, "cordon replay --yes").says("say which letters")
	d.do(failed, `cordon replay --all --key "$UNSET" --yes`).says("--key is empty")
	d.do(failed, `cordon replay --all --partition= --yes`).says("--partition is empty")
	d.do(attention, "cordon replay --all --dry-run").says("it would end with 8 parked", "constraint/23514/known")
	r.exec(dropLimit)
	d.do(fine, "cordon replay --all --dry-run").says("it would end with 24 applied")
	r.expect(selectStatuses, "diverted 8\nheld 16")

	d.do(fine, "cordon replay %s --yes --wait", first).says("3 applied")
	d.do(attention, "cordon replay %s --yes --wait", first).says("1 of the ids are left out", "nothing to do")
	d.do(fine, "cordon replay --key %s --yes --wait", accountID(2)).says("3 applied")
	d.do(fine, "cordon replay --class malformed --yes --wait").says("nothing to do")
	d.do(fine, "cordon replay --partition 0 --yes --wait").says("6 applied")
	d.do(fine, "cordon replay --cause constraint/23514 --since 1h --topic %s --yes --wait", r.name).says("12 applied")
	d.do(fine, "cordon replay --all --yes --wait").says("nothing to do")
	r.settle()
	d.do(fine, "cordon verify")
}

func TestReplayIsPacedAndFrozen(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	d := r.serve()
	r.backlog(20, 2)
	r.exec(dropLimit)
	started := time.Now()
	d.do(fine, "cordon replay --all --rate 20 --yes")
	r.poison(100)
	d.do(fine, "cordon jobs wait 1").says("is done: 60 applied.")
	if took := time.Since(started); took < 2*time.Second {
		t.Errorf("60 records at 20 a second took %s", took)
	}
	r.settle()
	r.expect(`SELECT status, attempts FROM cordon_letters WHERE closed_at IS NULL`, "diverted 1")
}

func TestReplayIsPausedResumedAndCancelled(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.backlog(3, 200)
	r.exec(dropLimit)
	d.do(fine, "cordon replay --all --rate 1 --yes")
	r.awaitSomeApplied()
	d.do(fine, "cordon jobs pause 1").says("is paused")
	// Jobs are read together, so the owner has seen the pause once it has done a later job.
	d.do(fine, "cordon resume --yes")
	before := r.query(countApplied)
	d.stop()
	d = r.serve()
	d.do(fine, "cordon resume --yes")
	r.expect(countApplied, before)
	d.do(fine, "cordon jobs").says("paused")

	d.do(fine, "cordon jobs resume 1").says("is running")
	r.until("the replay to go on", func() bool { return r.query(countApplied) != before })
	d.do(fine, "cordon jobs cancel 1 --reason enough")
	d.do(attention, "cordon jobs wait 1").says("is cancelled")
	d.do(failed, "cordon jobs resume 1").says("cancelled already")
	d.do(failed, "cordon jobs cancel 99").says("no job 99")
	// The key that was begun is finished, and the others are as they were.
	r.await(selectStatuses, "applied 201\ndiverted 2\nheld 400")
	d.do(fine, "cordon audit").says("oncall cancel job 1", "enough", "pause job", "resume job")
	d.do(fine, "cordon replay --all --rate 0 --yes --wait")
	r.settle()
}

func TestReplayStopsWhenTheFixIsNotIn(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.backlog(100, 1)
	d.do(attention, "cordon replay --all --yes --wait").says("is stopped: 20 parked", "the fix is evidently not in")
	r.exec(dropLimit)
	d.do(fine, "cordon replay --all --yes --wait").says("20 parked letter(s) are passed over", "160 applied")
	d.do(attention, "cordon verify").says("40 letter(s) are open")
	d.do(fine, "cordon replay --status parked --yes --wait").says("40 applied")
	r.settle()
}

func TestReplayWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.backlog(30, 1)
	r.exec(dropLimit)
	r.raise("53100")
	d.do(fine, "cordon replay --all --yes")
	r.await(`SELECT count(*) FROM cordon_job_parts, cordon_positions WHERE concat(waiting, halt_message) LIKE '%53100%'`, "1")
	d.do(fine, "cordon jobs").says("running, 0 of 60", "53100")
	r.expect(selectStatuses, "diverted 30\nheld 30")
	r.exec(dropRaise)
	d.do(fine, "cordon jobs wait 1").says("is done: 60 applied.")
	r.settle()
}

func TestReplaySurvivesKillsAndRebalances(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	d := r.serve(shortSession)
	r.backlog(30, 19)
	r.exec(dropLimit)
	d.do(fine, "cordon replay --all --rate 60 --yes")
	r.awaitSomeApplied()
	d.kill()
	r.expect(`SELECT count(*) FROM cordon_job_parts WHERE finished_at IS NULL`, "2")
	r.pay(60)
	d = r.serve(shortSession) // with a new state folder
	r.awaitEnds()
	other := r.serve(shortSession)
	r.awaitOwners(2)
	d.stop()
	other.do(fine, "cordon jobs wait 1")
	r.settle()
	other.do(fine, "cordon verify")
}

func TestReplayWhilePausedOrHalted(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve("--max-letters=4")
	r.backlog(2, 1)
	r.exec(dropLimit)
	d.do(fine, "cordon pause --yes")
	r.pay(2)
	d.do(fine, "cordon replay --key %s --yes --wait", accountID(0)).says("2 applied")
	r.expect(selectOffsets, "6")
	d.do(fine, "cordon resume --yes")
	r.pay(6)
	r.awaitHalt(0, policy.HaltLedgerFull)
	d.do(fine, "cordon replay --all --yes --wait")
	r.settle()
}

func TestReplayOfARecordThatKillsTheProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.rigged = true
	r.produce(r.record(1, `"balance":5,`+memo(kills)), r.payment(1, 1))
	d := r.serve(hazardousFlags...)
	r.until("the record to be diverted", func() bool {
		if !d.Running() {
			d = r.serve(hazardousFlags...)
		}
		return r.query(`SELECT count(*) FROM cordon_letters`) == "2"
	})
	d.try("cordon replay --all --yes") // the instance may die before it has answered
	d.wait()
	d = r.serve(hazardousFlags...)
	d.do(attention, "cordon jobs wait 1").says("the process died again", "edit or discard")
	r.expect(selectStatuses, "held 1\nparked 1")
	d.do(fine, "cordon replay --all --yes --wait").says("1 parked letter(s) are passed over")

	d.do(fine, "cordon edit %s --yes --value '%s'", r.letterID(1), fmt.Sprintf(`{"id":%q,"balance":5}`, accountID(1)))
	d.do(fine, "cordon replay --all --yes --wait").says("2 applied")
	r.balances[accountID(1)] += 5
	r.settle()
}
