package testenv

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startPostgres(t *testing.T, settings ...string) *Postgres {
	t.Helper()
	pg, err := StartPostgres(PostgresOptions{Settings: settings})
	check(t, err)
	t.Cleanup(pg.Close)
	return pg
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func run(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	check(t, err)
}

func holds(ctx context.Context, conn *pgx.Conn, condition string) error {
	var ok bool
	if err := conn.QueryRow(ctx, "SELECT "+condition).Scan(&ok); err != nil {
		return err
	}
	if !ok {
		return fmt.Errorf("not true: %s", condition)
	}
	return nil
}

func assertSQL(t *testing.T, conn *pgx.Conn, condition string) {
	t.Helper()
	check(t, holds(t.Context(), conn, condition))
}

func eventually(t *testing.T, try func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	check(t, poll(ctx, try))
}

func awaitSQL(t *testing.T, conn *pgx.Conn, condition string) {
	t.Helper()
	eventually(t, func(ctx context.Context) error { return holds(ctx, conn, condition) })
}

func TestPostgresRestarts(t *testing.T) {
	pg := startPostgres(t, "work_mem=7MB")
	url := pg.Database(t)
	conn := connect(t, url)
	assertSQL(t, conn, "current_setting('work_mem') = '7MB'")
	assertSQL(t, conn, "current_setting('fsync') = 'on' AND current_setting('server_encoding') = 'UTF8'")
	// Crash recovery empties an unlogged table, and a clean shutdown keeps it.
	run(t, conn, "CREATE TABLE logged AS SELECT 1; CREATE UNLOGGED TABLE unlogged AS SELECT 1")

	check(t, pg.Stop())
	check(t, pg.Start())
	assertSQL(t, connect(t, url), "EXISTS (TABLE logged) AND EXISTS (TABLE unlogged)")

	check(t, pg.Crash())
	check(t, pg.Start())
	assertSQL(t, connect(t, url), "EXISTS (TABLE logged) AND NOT EXISTS (TABLE unlogged)")
}

func TestPostgresReportsWhyItCannotStart(t *testing.T) {
	dir, err := os.MkdirTemp("", "cordon-test-")
	check(t, err)
	defer os.RemoveAll(dir)
	check(t, os.Chmod(dir, 0o755))

	_, err = StartPostgres(PostgresOptions{Dir: dir, Settings: []string{"no_such_setting=1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v, want the server's complaint about no_such_setting", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
