package main

import "testing"

func TestSIGTERMLeavesTheGroup(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	r.poison(1)
	r.pay(3000)
	// A member that did not leave would stay in the group for longer than the test waits.
	c := r.start("--max-rate=500", "--session-timeout=10m")
	r.await(`SELECT count(*) FROM cordon_positions WHERE next_offset > 0`, "3")
	c.stop()
	if group := r.group(); len(group.Members) > 0 {
		t.Fatalf("the group is %s, with %d members", group.State, len(group.Members))
	}
	r.expect(`SELECT count(owner), sum(crash_owners) FROM cordon_positions`, "0 0")
	r.expect(selectOffsets, r.groupOffsets())
	c.expectLines(0, "halted")

	r.runToEnd().expectLines(0, "rebuilt")
	r.check()
}

func TestSIGTERMWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	postgres := ownPostgres(t)
	r := newRigOn(t, sharedKafka, postgres, 2)
	c := r.start()
	r.awaitOwners(1)
	must(t, postgres.Stop())
	r.pay(50)
	c.awaitLine("halted")
	c.stop()
	if members := r.group().Members; len(members) > 0 {
		t.Fatalf("the group has %d members", len(members))
	}

	c = r.start()
	c.awaitLine("waiting for the database")
	c.stop()
}

func TestSIGTERMWhileTheDatabaseIsSilent(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	proxy, viaProxy := r.proxy()
	c := r.start(viaProxy, "--write-timeout=1h", "--max-connections=1")
	r.awaitOwners(1)
	stalled := proxy.Stall([]byte("marked"))
	r.produce(r.payment(0, 1, memo("marked")))
	r.awaitFault(stalled)
	r.pay(50) // the other partitions queue for the connection
	c.stop()

	r.runToEnd()
	r.check()
}

func TestUntilEndOfAnEmptyTopic(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	r.runToEnd().expectLines(1, "stopped", "applied=0")
	r.expect(selectOffsets, "0\n0\n0")
}

func TestUntilEndWaitsForOtherInstances(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4)
	r.poison(2, 3)
	r.pay(400)
	// Partition 0 is halted until both are in the group and the others are done.
	r.produce(r.payment(0, 1, `"extra":1`))
	flags := []string{"--until-end", "--unknown-fields=wait"}
	instances := []*instance{r.start(flags...), r.startAnother(flags...)}
	r.awaitOwners(2)
	r.await(`SELECT sum(next_offset) FROM cordon_positions`, "402")
	r.awaitTries()
	if !instances[0].Running() || !instances[1].Running() {
		t.Fatal("an instance exited before the end")
	}
	r.exec(`ALTER TABLE accounts ADD extra integer`)
	for _, c := range instances {
		c.succeeds()
	}
	r.check()
}
