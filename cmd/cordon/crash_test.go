package main

import (
	"fmt"
	"testing"

	"cordon/policy"
)

var hazardousFlags = []string{"--format=hazardous", "--max-attempts=2", "--session-timeout=1s"}

// restartUntil starts cordon whenever it has died, as a supervisor would, until
// a query is true. It returns the number of deaths.
func (r *rig) restartUntil(start func(...string) *instance, sql string) (deaths int) {
	r.t.Helper()
	c := start(hazardousFlags...)
	r.until("the crash loop to end", func() bool {
		if !c.Running() {
			deaths++
			c = start(hazardousFlags...)
		}
		done, _ := r.tryQuery(sql) // there may be no ledger yet
		return done == "t"
	})
	return deaths
}

func TestRecordThatKillsTheProcess(t *testing.T) {
	t.Parallel()
	for _, newDisks := range []bool{false, true} {
		t.Run(fmt.Sprint("new disks=", newDisks), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 3)
			r.rigged = true
			r.pay(100)
			r.produce(r.bad(1, memo(kills)))
			r.pay(100)
			start := r.start
			if newDisks {
				start = r.startAnother
			}
			if deaths := r.restartUntil(start, `SELECT count(*) > 0 FROM cordon_letters`); deaths < 2 {
				t.Errorf("the record was diverted after %d deaths", deaths)
			}
			r.pay(100)
			r.settle()
			r.expect(`SELECT source_partition, class, code FROM cordon_letters WHERE status = 'diverted'`, "1 crash process_died")
			r.expect(`SELECT sum(crash_deaths + crash_to + crash_suspect_end) FROM cordon_positions`, "0")
		})
	}
}

// A partition that is halted by a storm decodes records only to try them.
func TestRecordThatKillsTheProcessDuringAStorm(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.rigged = true
	r.storm(110)
	c := r.start(smallStorm)
	r.awaitHalt(0, policy.HaltStorm)
	c.stop()
	r.produce(r.record(0, memo(kills)))
	r.restartUntil(r.start, `SELECT crash_deaths = 2 FROM cordon_positions`)
	r.awaitTries()
	r.expect(`SELECT halt_reason, letters_made FROM cordon_positions`, "storm 100")

	r.exec(endStorm)
	r.await(`SELECT source_offset FROM cordon_letters WHERE class = 'crash'`, "110")
}

func TestPanicKeepsItsStack(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.rigged = true
	r.produce(r.payment(0, 1), r.bad(1, memo(panics)), r.payment(1, 1), r.payment(2, 1))
	r.runToEnd("--format=hazardous")
	r.check()
	r.expect(`SELECT class, code, message, stack LIKE '%hazardous.Read%rigged_test.go%' FROM cordon_letters WHERE status = 'diverted'`,
		"crash panic "+panics+" t")
}

func TestKillsDuringAnOutageConvictNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.produce(r.payment(0, 1))
	r.raise("53100")
	for range 6 {
		c := r.start("--max-attempts=2", "--session-timeout=1s")
		c.awaitLine("halted", "53100")
		c.kill()
	}
	r.expect(`SELECT crash_owners > 2 FROM cordon_positions`, "t")
	r.exec(dropRaise)
	r.runToEnd("--max-attempts=2")
	r.check()
}
