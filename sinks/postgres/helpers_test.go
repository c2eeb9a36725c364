package postgres_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"cordon/internal/testenv"
	"cordon/sinks"
	"cordon/sinks/sinktest"
)

func (p place) start(t *testing.T, statements ...string) *sinktest.DB {
	t.Helper()
	return at(p.url).Start(t, statements...)
}

// proxied returns another owner, whose connections go through a proxy.
func (p place) proxied(t *testing.T, db *sinktest.DB, parameters string) (*sinktest.DB, *testenv.Proxy) {
	proxy, err := testenv.StartProxy(server.Addr())
	sinktest.Check(t, err)
	t.Cleanup(proxy.Close)
	owner := db.Through(t, opener(strings.Replace(p.url, server.Addr(), proxy.Addr(), 1)+parameters))
	t.Cleanup(proxy.Cut) // or closing the sink waits for a stalled connection
	return owner, proxy
}

// asUser returns another owner, who is no superuser but has all rights in the schema. The role is named as the schema.
func (p place) asUser(t *testing.T, db *sinktest.DB) *sinktest.DB {
	db.Exec(p.named(`CREATE ROLE {} LOGIN; GRANT USAGE ON SCHEMA {} TO {};
		GRANT ALL ON ALL TABLES IN SCHEMA {} TO {}; GRANT ALL ON ALL SEQUENCES IN SCHEMA {} TO {}`))
	return db.Through(t, opener(p.userURL()))
}

func (p place) userURL() string { return strings.Replace(p.url, "postgres@", p.schema+"@", 1) }

func (p place) named(sql string) string { return strings.ReplaceAll(sql, "{}", p.schema) }

// hold runs statements in a transaction that is not cordon's, and leaves it open.
func hold(t *testing.T, db *sinktest.DB, statements string) *sql.Tx {
	t.Helper()
	tx, err := db.SQL.BeginTx(t.Context(), nil)
	sinktest.Check(t, err)
	_, err = tx.ExecContext(t.Context(), statements)
	sinktest.Check(t, err)
	return tx
}

func background(owner *sinktest.DB, change *sinks.Change) <-chan error {
	done := make(chan error, 1)
	go func() { done <- owner.Commit(change) }()
	return done
}

// await polls, since the server has no signal for a session's locks.
func await(t *testing.T, db *sinktest.DB, condition string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); db.Text("SELECT "+condition) != "true"; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", condition)
		}
	}
}

// writers counts the sessions that have begun to write table t and meet a condition.
func writers(condition string) string {
	return "(SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND mode = 'RowExclusiveLock' AND " + condition + ")"
}

const blocked = "pg_blocking_pids(pid) <> '{}'"
