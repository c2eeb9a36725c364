package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// A process is a server that runs as our child.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	// took is set once it has exited.
	took time.Duration
}

// startProcess runs cmd with its output appended to logPath, and returns once
// ready succeeds. The signal abort must end the server at once: it is sent if
// the server never gets ready or, on Linux, if this program dies first.
func startProcess(cmd *exec.Cmd, logPath string, abort syscall.Signal, ready func(context.Context) error) (*process, error) {
	p, err := launch(cmd, logPath, abort)
	if err != nil {
		return nil, err
	}
	if err := p.await(ready); err != nil {
		return nil, errors.Join(err, p.stop(abort))
	}
	return p, nil
}

func launch(cmd *exec.Cmd, logPath string, abort syscall.Signal) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stderr == nil {
		cmd.Stdout, cmd.Stderr = log, log
	}
	dieWithParent(cmd, abort)

	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go p.run(started)
	return p, <-started
}

func (p *process) run(started chan<- error) {
	// The kernel sends the parent-death signal when the thread that forked
	// ends. Holding that thread keeps the Go runtime from ending it early.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.exited)
	began := time.Now()
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // The outcome is kept in cmd.ProcessState.
	}
	p.took = time.Since(began)
}

// output runs cmd to its end, which comes with this program's at the latest. An error has all that it has printed.
func output(cmd *exec.Cmd) ([]byte, error) {
	runtime.LockOSThread() // as in run
	defer runtime.UnlockOSThread()
	dieWithParent(cmd, syscall.SIGKILL)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, printed, &complaints)
	}
	return printed, nil
}

func (p *process) await(ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := poll(ctx, ready)
	switch {
	case !p.running():
		return fmt.Errorf("the server ended (%s). Its log ends:\n%s", p.cmd.ProcessState, p.logTail())
	case err != nil:
		return fmt.Errorf("the server is not ready: %w. Its log ends:\n%s", err, p.logTail())
	}
	return nil
}

func (p *process) running() bool { return p != nil && !isClosed(p.exited) }

// pid is 0 unless the process is running.
func (p *process) pid() int {
	if !p.running() {
		return 0
	}
	return p.cmd.Process.Pid
}

// stop sends sig and returns when the process is gone, killing it if need be.
func (p *process) stop(sig syscall.Signal) error {
	if !p.running() {
		return nil
	}
	if err := p.cmd.Process.Signal(sig); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		_ = p.cmd.Process.Kill() // Fails only if it has just ended.
		<-p.exited
		return fmt.Errorf("%s did not stop within %s and was killed. Its log ends:\n%s", p.cmd.Path, patience, p.logTail())
	}
}

func (p *process) logTail() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-4096):])
}
