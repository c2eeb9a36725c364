package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// ErrInterrupted is what a signal makes RunLab return.
var ErrInterrupted = errors.New("interrupted")

// LabOptions configures RunLab.
type LabOptions struct {
	// Cordon is a binary's whole path. By default one is built from this tree.
	Cordon string
	// BrokerProxies is how many the broker gets.
	BrokerProxies int
}

// A Lab is what a program under bench runs on: a folder, a cordon binary, a
// broker, and whatever else is started through it. All of that ends with RunLab.
type Lab struct {
	Dir   string
	Kafka *Kafka
	// Token opens the admin API of every cordon that the lab runs.
	Token string

	cordon  string
	mu      sync.Mutex
	closers []func()
}

// RunLab sets up a lab for work, whose context ends at Ctrl-C or SIGTERM. A second signal ends the program at once.
func RunLab(options LabOptions, work func(context.Context, *Lab) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	lab := &Lab{cordon: options.Cordon, Token: rand.Text()}
	defer lab.close()
	err := lab.open(options.BrokerProxies)
	if err == nil {
		err = work(ctx, lab)
	}
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted // Ctrl-C has reached the servers too, so err tells only of that.
	}
	return err
}

func (l *Lab) open(brokerProxies int) error {
	scratch, err := NewScratch("", "cordon-lab-")
	if err != nil {
		return err
	}
	l.atClose(scratch.Remove)
	l.Dir = scratch.Dir
	if l.cordon == "" {
		if l.cordon, err = BuildCordon(l.Dir); err != nil {
			return err
		}
	}
	if l.Kafka, err = startProxiedKafka(brokerProxies); err != nil {
		return err
	}
	l.atClose(l.Kafka.Close)
	return nil
}

func (l *Lab) atClose(closer func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closers = append(l.closers, closer)
}

func (l *Lab) close() {
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

// StartPostgres starts a stock server.
func (l *Lab) StartPostgres() (*Postgres, error) {
	server, err := StartPostgres(PostgresOptions{})
	if err == nil {
		l.atClose(server.Close)
	}
	return server, err
}

// StartMySQL starts a server with some settings, each "name=value".
func (l *Lab) StartMySQL(settings ...string) (*MySQL, error) {
	server, err := StartMySQL(settings...)
	if err == nil {
		l.atClose(server.Close)
	}
	return server, err
}

// StartProxy starts a proxy to a host:port.
func (l *Lab) StartProxy(target string) (*Proxy, error) {
	proxy, err := StartProxy(target)
	if err == nil {
		l.atClose(proxy.Close)
	}
	return proxy, err
}

// Cordon returns a command for Start or Output, which is killed when ctx ends.
func (l *Lab) Cordon(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.cordon, args...)
	cmd.Env = append(cmd.Environ(), "CORDON_ADMIN_TOKEN="+l.Token)
	return cmd
}

// Start runs cmd with its output appended to NAME.log in the lab's folder.
func (l *Lab) Start(name string, cmd *exec.Cmd) (*Program, error) {
	program, err := StartProgram(cmd, filepath.Join(l.Dir, name+".log"))
	if err == nil {
		l.atClose(func() { _ = program.Kill() }) // There is nothing stronger to try.
	}
	return program, err
}

// Output runs a cordon command to its end, with some input, and returns what it has printed.
func (l *Lab) Output(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := l.Cordon(ctx, args...)
	cmd.Stdin = bytes.NewReader(input)
	return output(cmd)
}

// AwaitLoaded returns when every partition of the daemon at an admin address has loaded its state. No job ends before that.
func (l *Lab) AwaitLoaded(ctx context.Context, admin string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := poll(ctx, func(ctx context.Context) error {
		_, err := l.Output(ctx, nil, "resume", "--yes", "--admin", admin)
		return err
	})
	if err != nil {
		return fmt.Errorf("wait for cordon to load its state: %w", err)
	}
	return nil
}
