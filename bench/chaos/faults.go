package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"cordon/internal/testenv"
)

type faultKind struct {
	name   string
	weight int
	target target
	// A fault lasts up to longest. Its target is then left alone for rest.
	longest, rest time.Duration
	inject        func(*injector, context.Context, fault) error
}

// An instance's faults last both less and more than the session timeout.
var faultKinds = []*faultKind{
	{"kill -9", 6, mortalInstance, 5 * time.Second, 3 * time.Second, (*injector).kill},
	{"state folder deleted", 3, mortalInstance, 3 * time.Second, 3 * time.Second, (*injector).deleteState},
	{"freeze", 6, anyInstance, 8 * time.Second, 2 * time.Second, (*injector).freeze},

	{"database connections cut", 3, databaseProxy, 0, 0, (*injector).cut},
	{"database connections blackholed", 1, databaseProxy, 8 * time.Second, 0, (*injector).blackhole},
	{"COMMIT delayed", 4, databaseProxy, 8 * time.Second, 0, (*injector).delayCommit},
	{"COMMIT replies lost", 4, databaseProxy, 4 * time.Second, 0, (*injector).loseReplies},
	{"database crash", 3, theDatabase, 4 * time.Second, 15 * time.Second, (*injector).crashDatabase},

	{"broker connections cut", 3, brokerProxy, 0, 0, (*injector).cut},
	{"broker connections delayed", 3, brokerProxy, 12 * time.Second, 0, (*injector).delay},
	{"broker connections blackholed", 2, brokerProxy, 8 * time.Second, 20 * time.Second, (*injector).blackhole},
	{"broker restart", 2, theBroker, 2 * time.Second, 90 * time.Second, (*injector).restartBroker},
}

// interrupt takes something away for the length of a fault.
func (j *injector) interrupt(ctx context.Context, f fault, stop, resume func() error) error {
	j.count(f)
	if err := stop(); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if !testenv.Sleep(ctx, f.length) {
		return ctx.Err()
	}
	return resume()
}

func (j *injector) kill(ctx context.Context, f fault) error {
	in := j.instances[f.instance]
	return j.interrupt(ctx, f, in.program.Kill, func() error { return j.start(in) })
}

// deleteState takes the folder from under a running instance, whose successor then starts without one.
func (j *injector) deleteState(ctx context.Context, f fault) error {
	in := j.instances[f.instance]
	remove := func() error {
		_ = os.RemoveAll(in.stateDir) // It fails if the instance adds a file meanwhile.
		return nil
	}
	replace := func() error { return errors.Join(in.program.Kill(), os.RemoveAll(in.stateDir), j.start(in)) }
	return j.interrupt(ctx, f, remove, replace)
}

func (j *injector) freeze(ctx context.Context, f fault) error {
	program := j.instances[f.instance].program
	freeze := func() error { return program.Signal(syscall.SIGSTOP) }
	thaw := func() error { return program.Signal(syscall.SIGCONT) }
	return j.interrupt(ctx, f, freeze, thaw)
}

func (j *injector) crashDatabase(ctx context.Context, f fault) error {
	return j.interrupt(ctx, f, j.server.Crash, j.server.Start)
}

func (j *injector) restartBroker(ctx context.Context, f fault) error {
	return j.interrupt(ctx, f, j.Kafka.Stop, j.Kafka.Start)
}

func (j *injector) proxy(f fault) *testenv.Proxy {
	if f.target == brokerProxy {
		return j.instances[f.instance].toBroker
	}
	return j.instances[f.instance].toDatabase
}

func (j *injector) cut(_ context.Context, f fault) error {
	j.count(f)
	j.proxy(f).Cut()
	return nil
}

// delay gives the longest faults round trips that are longer than the session timeout.
func (j *injector) delay(ctx context.Context, f fault) error {
	j.count(f)
	j.proxy(f).Delay(f.length / 6)
	defer j.proxy(f).Mend()
	testenv.Sleep(ctx, f.length)
	return nil
}

// blackhole leaves it to the instance to find out that its connections are dead.
func (j *injector) blackhole(ctx context.Context, f fault) error {
	j.count(f)
	j.proxy(f).Blackhole()
	defer j.proxy(f).Mend()
	testenv.Sleep(ctx, f.length)
	return nil
}

// delayCommit strikes at the instance's next COMMIT, whenever that comes. The transaction keeps its locks,
// and its COMMIT arrives in the end even if its owner has died or lost the partition.
func (j *injector) delayCommit(_ context.Context, f fault) error {
	stalled := j.proxy(f).Stall(j.commit)
	go func() {
		<-stalled
		j.count(f)
		time.AfterFunc(f.length, j.proxy(f).Release)
	}()
	return nil
}

// loseReplies strikes several times, since one COMMIT may well be a claim, or of rows that do no harm twice.
func (j *injector) loseReplies(ctx context.Context, f fault) error {
	const strikes = 5
	counted := sync.OnceFunc(func() { j.count(f) })
	for range strikes {
		lost := j.proxy(f).LoseReply(j.commit)
		go func() {
			<-lost
			counted()
		}()
		testenv.Sleep(ctx, f.length/strikes)
	}
	return nil
}
