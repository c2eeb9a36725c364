package testenv

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func startProxy(t *testing.T, target string) *Proxy {
	t.Helper()
	proxy, err := StartProxy(target)
	check(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

func await(t *testing.T, fired <-chan struct{}) {
	t.Helper()
	select {
	case <-fired:
	case <-time.After(20 * time.Second):
		t.Fatal("the fault did not fire")
	}
}

func commitInBackground(ctx context.Context, conn *pgx.Conn) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := conn.Exec(ctx, "COMMIT")
		done <- err
	}()
	return done
}

func TestProxyFaults(t *testing.T) {
	const (
		committed     = "EXISTS (TABLE t)"
		inTransaction = "EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction')"
		gone          = "(SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend') = 1"
	)
	marker := []byte("COMMIT")
	pg := startPostgres(t)
	// begin leaves a client of the proxy with one row to commit.
	begin := func(t *testing.T) (proxy *Proxy, client, direct *pgx.Conn) {
		url := pg.Database(t)
		proxy = startProxy(t, pg.Addr())
		direct = connect(t, url)
		run(t, direct, "CREATE TABLE t (n int)")
		client = connect(t, strings.Replace(url, pg.Addr(), proxy.Addr(), 1))
		run(t, client, "BEGIN; INSERT INTO t VALUES (1)")
		return proxy, client, direct
	}

	t.Run("a slow commit takes effect but its reply is lost", func(t *testing.T) {
		proxy, client, direct := begin(t)
		fired := proxy.LoseReply(marker)
		if _, err := client.Exec(t.Context(), "SELECT pg_sleep(0.3); COMMIT"); err == nil {
			t.Fatal("the client got its reply")
		}
		await(t, fired)
		assertSQL(t, direct, committed)
		// The fault is spent.
		run(t, connect(t, client.Config().ConnString()), "BEGIN; COMMIT")
	})

	t.Run("a stalled commit goes on when released", func(t *testing.T) {
		proxy, client, direct := begin(t)
		fired := proxy.Stall(marker)
		done := commitInBackground(t.Context(), client)
		await(t, fired)
		assertSQL(t, direct, inTransaction+" AND NOT "+committed)
		proxy.Release()
		check(t, <-done)
		assertSQL(t, direct, committed)
	})

	t.Run("a stalled commit arrives after its client has gone", func(t *testing.T) {
		proxy, client, direct := begin(t)
		fired := proxy.Stall(marker)
		done := commitInBackground(t.Context(), client)
		await(t, fired)
		check(t, client.PgConn().Conn().Close())
		if <-done == nil {
			t.Fatal("the commit succeeded before its release")
		}
		<-client.PgConn().CleanupDone()
		assertSQL(t, direct, inTransaction+" AND NOT "+committed)
		proxy.Release()
		awaitSQL(t, direct, committed)
	})

	t.Run("closing discards a stalled commit", func(t *testing.T) {
		proxy, client, direct := begin(t)
		fired := proxy.Stall(marker)
		done := commitInBackground(t.Context(), client)
		await(t, fired)
		proxy.Close()
		if <-done == nil {
			t.Error("the commit succeeded")
		}
		awaitSQL(t, direct, gone)
		assertSQL(t, direct, "NOT "+committed)
	})

	t.Run("a cut drops current connections only", func(t *testing.T) {
		proxy, client, direct := begin(t)
		proxy.Cut()
		if _, err := client.Exec(t.Context(), "COMMIT"); err == nil {
			t.Error("the commit succeeded")
		}
		awaitSQL(t, direct, gone)
		assertSQL(t, connect(t, client.Config().ConnString()), "NOT "+committed)
	})
}

func TestProxyFindsMarkerAcrossReads(t *testing.T) {
	listener, err := net.Listen("tcp", anyPort)
	check(t, err)
	defer listener.Close()
	proxy := startProxy(t, listener.Addr().String())
	client, err := net.Dial("tcp", proxy.Addr())
	check(t, err)
	defer client.Close()
	server, err := listener.Accept()
	check(t, err)
	defer server.Close()
	check(t, server.SetDeadline(time.Now().Add(20*time.Second)))

	write := func(conn net.Conn, s string) {
		t.Helper()
		_, err := io.WriteString(conn, s)
		check(t, err)
	}
	serverReads := func(want string) {
		t.Helper()
		got := make([]byte, len(want))
		_, err := io.ReadFull(server, got)
		check(t, err)
		if string(got) != want {
			t.Fatalf("the server read %q, want %q", got, want)
		}
	}

	stalled, lost := proxy.Stall([]byte("first")), proxy.LoseReply([]byte("second"))
	write(client, "a fir")
	serverReads("a fir") // Half a marker is not held back for ever.
	write(client, "st, a sec")
	await(t, stalled)
	proxy.Release()
	serverReads("st, a sec")
	write(client, "ond")
	serverReads("ond")
	write(client, " and more")
	serverReads(" and more")
	write(server, readyForQuery+"I")
	await(t, lost)
	if got, _ := io.ReadAll(client); len(got) > 0 {
		t.Errorf("the client read %q, want nothing", got)
	}
}
