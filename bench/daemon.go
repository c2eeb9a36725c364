package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"cordon/internal/testenv"
)

// patience is how long a daemon may run. One that has halted would wait for ever.
const patience = 20 * time.Minute

func (l *lab) start(ctx context.Context, t *trial, extra []string) (*testenv.Program, error) {
	args := []string{"run", "--brokers", l.Kafka.Addr(), "--group", t.place.name, "--sink", t.url, "--state-dir", l.stateDir(t.place), "--admin=127.0.0.1:0"}
	cmd := l.Cordon(ctx, slices.Concat(args, t.stream.route(), t.flags, l.Flags, extra)...)
	if l.Verbose {
		cmd.Stderr = os.Stderr
	}
	return l.Start(l.newName(), cmd)
}

// runToEnd runs the daemon to the end of its topics.
func (l *lab) runToEnd(ctx context.Context, t *trial, extra ...string) (testenv.Cost, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	daemon, err := l.start(ctx, t, append(extra, "--until-end"))
	if err != nil {
		return testenv.Cost{}, err
	}
	return daemon.Await()
}

// whileRunning runs the daemon until work returns. The context of work ends if the daemon does.
func (l *lab) whileRunning(ctx context.Context, t *trial, extra []string, work func(context.Context, *testenv.Program) error) (testenv.Cost, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	daemon, err := l.start(ctx, t, extra)
	if err != nil {
		return testenv.Cost{}, err
	}
	worked := make(chan error)
	go func() {
		err := work(ctx, daemon)
		worked <- errors.Join(err, daemon.Signal(syscall.SIGINT))
	}()
	cost, err := daemon.Await()
	cancel()
	return cost, errors.Join(err, <-worked)
}
