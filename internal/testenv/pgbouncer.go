package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// PgBouncer is a private pooler in transaction mode, for all the databases and users of one server.
type PgBouncer struct {
	home
	addr     string
	program  string
	settings []string
	proc     *process
}

// StartPgBouncer puts a pooler before the server, and returns when it accepts
// connections. Each setting is "name=value". If the server has an Authority,
// the pooler takes only SCRAM over TLS, and uses both itself.
//
// TEST_PGBOUNCER names another program than the installed one, by its whole path.
func (p *Postgres) StartPgBouncer(settings ...string) (_ *PgBouncer, err error) {
	b := &PgBouncer{settings: []string{"auth_type=trust"}}
	if b.program, err = findDaemon(cmp.Or(os.Getenv("TEST_PGBOUNCER"), "pgbouncer")); err != nil {
		return nil, err
	}
	if b.addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	if b.home, err = newHome(p.options.Dir, "cordon-pgbouncer-"); err != nil {
		return nil, err
	}
	if authority := p.options.Authority; authority != nil {
		err = b.certify(authority, ".")
		b.settings = []string{"auth_type=hba", "auth_hba_file=hba", "client_tls_sslmode=allow", "client_tls_cert_file=server.crt",
			"client_tls_key_file=server.key", "server_tls_sslmode=verify-ca", "server_tls_ca_file=ca.crt"}
	}
	b.settings = append(b.settings, settings...)
	err = errors.Join(err, b.configure(p), b.write("users", `"postgres" ""`+"\n"),
		b.write("hba", "host pgbouncer postgres 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"))
	if err == nil {
		err = b.Start()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// configure has the pooler look users up in the server, so that it knows new ones and their passwords at once.
func (b *PgBouncer) configure(server *Postgres) error {
	host, port, _ := net.SplitHostPort(server.addr) // FreeAddr made both
	_, ownPort, _ := net.SplitHostPort(b.addr)
	return b.write("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%s port=%s auth_user=postgres
[pgbouncer]
listen_addr=%[1]s
listen_port=%[3]s
unix_socket_dir=
pool_mode=transaction
max_client_conn=500
auth_file=users
auth_query=SELECT usename, COALESCE(passwd, 'none') FROM pg_shadow WHERE usename = $1
admin_users=postgres
server_login_retry=0.1
%s
`, host, port, ownPort, strings.Join(b.settings, "\n")))
}

// Addr returns the pooler's host:port.
func (b *PgBouncer) Addr() string { return b.addr }

// Start brings a stopped pooler back on the same port.
func (b *PgBouncer) Start() (err error) {
	ready := func(ctx context.Context) error { return b.Admin(ctx, "SHOW VERSION") }
	b.proc, err = startProcess(b.command(b.program, "pgbouncer.ini"), filepath.Join(b.scratch.Dir, "log"), syscall.SIGKILL, ready)
	if err != nil {
		return fmt.Errorf("start PgBouncer: %w", err)
	}
	return nil
}

// Admin runs a command of the pooler's console, such as PAUSE.
func (b *PgBouncer) Admin(ctx context.Context, command string) error {
	return execAt(ctx, "postgres://postgres@"+b.addr+"/pgbouncer?sslmode=disable", command)
}

// Redirect leads the pooler to another server, as after a failover.
func (b *PgBouncer) Redirect(ctx context.Context, server *Postgres) error {
	if err := b.configure(server); err != nil {
		return err
	}
	return b.Admin(ctx, "RELOAD")
}

// Crash ends the pooler at once.
func (b *PgBouncer) Crash() error { return b.proc.stop(syscall.SIGKILL) }

// Close ends the pooler and removes its folder.
func (b *PgBouncer) Close() {
	_ = b.Crash() // A kill does not fail.
	b.scratch.Remove()
}
