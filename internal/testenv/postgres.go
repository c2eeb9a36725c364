package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PostgreSQL chooses how to shut down by the signal it gets.
const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
)

// PostgresOptions configures StartPostgres. The zero value is a stock server.
type PostgresOptions struct {
	// Settings are server parameters, each "name=value".
	Settings []string
	// Dir is the folder in which the server's own folder is made; by default
	// the system's temporary one. Under root the user postgres must be able to
	// reach it, which rules out testing.T.TempDir.
	Dir string
	// Authority, if set, certifies the server, which then takes every user but
	// postgres only with SCRAM over TLS.
	Authority *Authority
}

// Postgres is a private PostgreSQL server. By default it trusts every local client.
type Postgres struct {
	home
	addr      string
	bin       string
	options   PostgresOptions
	proc      *process
	databases atomic.Int64
}

// StartPostgres creates a UTF8 cluster with the superuser postgres, and returns
// when it accepts connections.
func StartPostgres(opts PostgresOptions) (*Postgres, error) {
	return startOnData(opts, (*Postgres).initdb)
}

// startOnData starts a server on the data that fill makes.
func startOnData(opts PostgresOptions, fill func(*Postgres) error) (_ *Postgres, err error) {
	p := &Postgres{options: opts}
	if p.bin, err = postgresBin(); err != nil {
		return nil, err
	}
	if p.home, err = newHome(opts.Dir, "cordon-postgres-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if err := fill(p); err != nil {
		return nil, err
	}
	if p.addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

// Addr returns the server's host:port.
func (p *Postgres) Addr() string { return p.addr }

// Pid returns the server's process id, or 0 while it is stopped. Its sessions are that process's children.
func (p *Postgres) Pid() int { return p.proc.pid() }

// URL returns the superuser's connection string for a database.
func (p *Postgres) URL(database string) string {
	return "postgres://postgres@" + p.addr + "/" + database + "?sslmode=disable"
}

// Database returns the URL of an empty database that is dropped when the test
// ends, unless the server is down by then.
func (p *Postgres) Database(tb testing.TB) string {
	tb.Helper()
	name, err := p.createDatabase(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if !p.proc.running() {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := p.exec(ctx, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			tb.Errorf("drop database %s: %v", name, err)
		}
	})
	return p.URL(name)
}

// Start brings a stopped server back with the same port and data, and returns
// when it accepts connections.
func (p *Postgres) Start() error {
	if p.proc.running() {
		return errors.New("start PostgreSQL: it is already running")
	}
	host, port, err := net.SplitHostPort(p.addr)
	if err != nil {
		return err
	}
	// No Unix socket: its default folder may not be ours to write in.
	args := []string{"-D", "data", "-h", host, "-p", port, "-c", "unix_socket_directories="}
	for _, s := range p.options.Settings {
		args = append(args, "-c", s)
	}
	ready := func(ctx context.Context) error { return p.exec(ctx, "SELECT 1") }
	p.proc, err = startProcess(p.command(filepath.Join(p.bin, "postgres"), args...), filepath.Join(p.scratch.Dir, "log"), immediateShutdown, ready)
	if err != nil {
		return fmt.Errorf("start PostgreSQL: %w", err)
	}
	return nil
}

// Stop ends all sessions and shuts the server down cleanly.
func (p *Postgres) Stop() error { return p.proc.stop(fastShutdown) }

// Crash ends the server without a checkpoint, so the next Start does crash recovery.
func (p *Postgres) Crash() error { return p.proc.stop(immediateShutdown) }

// FreezeListener leaves new connections unanswered until thaw is called. Open ones carry on.
func (p *Postgres) FreezeListener() (thaw func(), err error) {
	process := p.proc.cmd.Process
	thaw = func() { _ = process.Signal(syscall.SIGCONT) } // It fails only if the server has ended.
	return thaw, process.Signal(syscall.SIGSTOP)
}

// Close ends the server and removes its data.
func (p *Postgres) Close() {
	_ = p.Crash() // A server that will not stop is killed.
	p.scratch.Remove()
}

func (p *Postgres) initdb() error {
	// -N spares only initdb's own flush. The server's fsync stays on.
	err := p.run("initdb", "-D", "data", "-U", "postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
	if err != nil || p.options.Authority == nil {
		return err
	}
	return errors.Join(
		p.certify(p.options.Authority, "data"),
		p.write("data/postgresql.auto.conf", "ssl = on\npassword_encryption = 'scram-sha-256'\n"),
		p.write("data/pg_hba.conf", "host all,replication postgres all trust\nhostssl all all all scram-sha-256\n"))
}

func (p *Postgres) run(program string, args ...string) error {
	if _, err := output(p.command(filepath.Join(p.bin, program), args...)); err != nil {
		return fmt.Errorf("in %s, which the server's user must be able to reach: %w", p.scratch.Dir, err)
	}
	return nil
}

func (p *Postgres) createDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprintf("test_%d", p.databases.Add(1))
	if err := p.exec(ctx, "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	return name, nil
}

func (p *Postgres) exec(ctx context.Context, sql string) error {
	return execAt(ctx, p.URL("postgres"), sql)
}

func execAt(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// postgresBin returns the folder of the server's programs. Debian keeps them off PATH.
// TEST_POSTGRES_BIN names another, by its whole path.
func postgresBin() (string, error) {
	if bin := os.Getenv("TEST_POSTGRES_BIN"); bin != "" {
		return bin, nil
	}
	// The pattern is valid, and its matches come sorted, so the newest version is last.
	if found, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", notInstalled("PostgreSQL's initdb")
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	return filepath.Dir(initdb), err
}
