package main

import (
	"os"
	"path/filepath"
	"testing"

	"cordon/internal/testenv"
	"cordon/policy"
)

// A broker takes long to start, so these cases share one outage. Each prepares
// for it, and returns what to do while the broker is down and once it is back.
func TestBrokerRestart(t *testing.T) {
	t.Parallel()
	kafka, err := testenv.StartKafka()
	must(t, err)
	t.Cleanup(kafka.Close)
	var whileDown, afterwards []func()
	for _, prepare := range []func(*rig) (down, back func()){
		runsThroughRestart, startsWhileDown, stopsWhileDown, losesTheTailWhileRunning, losesTheTailAndGrowsAgain, answersWhileDown,
	} {
		down, back := prepare(newRigOn(t, kafka, sharedPostgres, 1))
		whileDown, afterwards = append(whileDown, down), append(afterwards, back)
	}
	must(t, kafka.Stop())
	for _, step := range whileDown {
		step()
	}
	must(t, kafka.Start())
	for _, step := range afterwards {
		step()
	}
}

func answersWhileDown(r *rig) (down, back func()) {
	d := r.serve()
	r.pay(5)
	r.settle()
	down = func() {
		d.do(fine, "cordon status").says("5 ? 0", "The broker did not answer")
		d.do(fine, "cordon verify").says("all 5 record(s)")
	}
	return down, func() {
		r.pay(5)
		r.settle()
	}
}

func runsThroughRestart(r *rig) (down, back func()) {
	c := r.start()
	r.poison(0)
	r.pay(50)
	r.settle()
	return func() { c.awaitLine("cannot reach broker") }, func() {
		r.pay(50)
		r.settle()
		r.awaitNoLag()
		c.expectLines(1, "cannot reach broker")
		if n := len(c.lines("WARN")); n > 5 {
			r.t.Errorf("one outage gave %d warnings", n)
		}
	}
}

func startsWhileDown(r *rig) (down, back func()) {
	r.pay(50)
	var c *instance
	down = func() {
		c = r.start("--until-end")
		c.awaitLine("waiting for Kafka")
	}
	return down, func() {
		c.succeeds()
		r.check()
		c.expectLines(1, "waiting for")
	}
}

func stopsWhileDown(r *rig) (down, back func()) {
	c := r.start("--session-timeout=3s")
	r.pay(50)
	r.settle()
	down = func() {
		c.stop()
		c = r.start()
		c.awaitLine("waiting for Kafka")
		c.stop()
	}
	return down, func() {
		r.pay(50)
		r.runToEnd()
		r.check()
	}
}

// readTail has cordon read 10 records, and returns how to take the last 5 from
// a stopped broker, as a power cut takes what was not flushed.
func (r *rig) readTail() (lose func()) {
	segment := filepath.Join(r.kafka.PartitionDir(r.name, 0), "00000000000000000000")
	r.pay(5)
	kept, err := os.Stat(segment + ".log")
	must(r.t, err)
	r.pay(5)
	r.settle()
	return func() {
		must(r.t, os.Truncate(segment+".log", kept.Size()))
		must(r.t, os.Remove(segment+".index")) // which makes the broker recover the segment
	}
}

func losesTheTailWhileRunning(r *rig) (down, back func()) {
	c := r.start()
	return r.readTail(), func() {
		r.awaitHalt(0, policy.HaltTruncated)
		c.awaitLine("lost offsets 5 to 9", "cordon seek")
		c.stop()
		r.history()
		r.startAnother().awaitLine("lost offsets 5 to 9")
		r.check()
	}
}

// Only the leader epoch shows that the offsets now belong to other records.
func losesTheTailAndGrowsAgain(r *rig) (down, back func()) {
	c := r.start()
	lose := r.readTail()
	c.stop()
	return lose, func() {
		r.history()
		r.start().awaitLine("lost offsets 5 to 9", "cordon seek")
		r.awaitHalt(0, policy.HaltTruncated)
		r.check()
	}
}
