package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cordon/internal/testenv"
	"cordon/policy"
)

func TestMistakesInFlags(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.exec(`CREATE TABLE keyless (id text, balance integer); CREATE VIEW summary AS TABLE accounts`)
	sink, file := r.sink.String(), filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, c := range []struct{ name, flags, says string }{
		{"no table", "--table=nothing", "correct --table"},
		{"a view", "--table=summary", "give --table"},
		{"no column", "--delta-columns=nothing", "its columns are id, balance, memo"},
		{"no key column", "--key-column=nothing", "--key-column"},
		{"a delta of text", "--delta-columns=memo", "it must be a number"},
		{"no primary key", "--table=keyless", "add one, or use --semantics append"},
		{"no topic", "--topic=nothing", "create it, or correct --topic"},
		{"no group to start from", "--start-from=group:nothing", "correct --start-from"},
		{"no database", "--sink=" + strings.Replace(sink, r.sink.Path, "/nothing", 1), "database in --sink"},
		{"no user", "--sink=" + strings.Replace(sink, r.name, "nobody", 1), "correct the user"},
		{"a broken URL", "--sink=postgres://me:" + secret + "%@[", "--sink is not a valid"},
		{"another database", "--sink=oracle://me:" + secret + "@localhost/db", "--sink must start with"},
		{"a URL without its flag", sink, "unexpected argument"},
		{"a URL in the wrong flag", "--batch-size=" + sink, "--batch-size"},
		{"a URL for a table", "--table=" + sink, "--table"},
		{"a password parameter astray", "postgres://localhost/db?password=" + secret, "unexpected argument"},
		{"a file for a state folder", "--state-dir=" + file, "correct --state-dir"},
		{"an admin port in use", "--admin=" + r.sink.Host, "give --admin another"},
		{"an empty admin address", "--admin=", "--admin"},
		{"a port for an admin address", "--admin=8472", "give HOST:PORT"},
		{"a URL for an admin address", "--admin=http://127.0.0.1", "give HOST:PORT"},
		{"an empty group", "--group=", "--group"},
		{"an empty topic", "--topic=", "--topic"},
		{"an empty state folder", "--state-dir=", "--state-dir"},
		{"no brokers", "--brokers=,", "--brokers"},
		{"a broker with no port number", "--brokers=127.0.0.1:kafka", "correct --brokers"},
		{"unknown semantics", "--semantics=merge", "--semantics must be one of"},
		{"an unknown format", "--format=hazardous", "--format must be one of"},
		{"delta without columns", "--delta-columns=", "needs --delta-columns"},
		{"columns without delta", "--semantics=upsert", "remove it, or change --semantics"},
		{"a machine without moves", "--semantics=state-machine --delta-columns= --state-column=memo", "needs --state-column, --transitions"},
		{"half a move", "--semantics=state-machine --delta-columns= --transitions=new", "FROM:TO"},
		{"an unknown kind", "--classify=P0001=fatal", "CODE=permanent"},
		{"an empty batch", "--batch-size=0", "it must be from 1 to"},
		{"no size", "--max-buffer-bytes=plenty", "such as 64MiB"},
		{"a decimal comma", "--max-buffer-bytes=1,5GiB", "such as 64MiB"},
		{"no place to start", "--start-from=yesterday", "earliest, latest or group:NAME"},
		{"two places to start", "--start-from=latest:5", "earliest, latest or group:NAME"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cordon(t, append([]string{"run"}, r.flags(strings.Fields(c.flags)...)...)...).refuses(c.says)
		})
	}
	cordon(t, "run").refuses("missing flags", "--brokers", "--semantics")
}

func TestSessionTimeoutThatTheBrokerRefuses(t *testing.T) {
	t.Parallel()
	newRig(t, 1).start("--session-timeout=1h", "--log-level=warn").refuses("--session-timeout")
}

func TestStateFolderInUse(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.start().awaitLine("started")
	r.start().refuses("in use", "--state-dir")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.runToEnd()
	must(t, os.WriteFile(filepath.Join(r.stateDir, "FORMAT"), []byte("99\n"), 0o600))
	r.start().refuses("state folder", "run a newer cordon")
	r.exec(`UPDATE cordon_ledger SET version = 99`)
	r.startAnother().refuses("ledger has format 99", "run a newer cordon")
}

func TestVariablesAndLetterCase(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	r.pay(50)
	var env []string
	for _, flag := range r.flags("--semantics=Delta", "--format=JSON", "--start-from=EARLIEST", "--admin=OFF", "--on-divert=Hold",
		"--unknown-fields=DIVERT", "--log-level=INFO", "--classify=p0001=Permanent", "--max-buffer-bytes=8mib", "--until-end=true",
		"--delta-columns=balance, ", "--table=overridden", "--sink="+strings.Replace(r.sink.String(), "postgres", "PostgreSQL", 1)) {
		name, value, _ := strings.Cut(flag[2:], "=")
		env = append(env, "CORDON_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+value)
	}
	launch(t, binary, env, "run", "--table", "accounts").succeeds()
	r.check()
}

func TestWaitsForTheDatabaseAndAnswersProbes(t *testing.T) {
	t.Parallel()
	postgres := ownPostgres(t)
	r := newRigOn(t, sharedKafka, postgres, 1)
	r.pay(50)
	must(t, postgres.Stop())
	admin, err := testenv.FreeAddr()
	must(t, err)
	probe := func(path string, want int) {
		t.Helper()
		response, err := http.Get("http://" + admin + path)
		must(t, err)
		defer response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("%s answers %d, want %d", path, response.StatusCode, want)
		}
	}

	c := r.start("--admin=" + admin)
	c.awaitLine("waiting for the database")
	probe("/healthz", http.StatusOK)
	probe("/readyz", http.StatusServiceUnavailable)

	must(t, postgres.Start())
	r.settle()
	c.expectLines(1, "waiting for")
	probe("/readyz", http.StatusOK)

	r.exec(`DROP TABLE accounts`)
	r.pay(1)
	r.awaitHalt(0, policy.HaltDatabase)
	probe("/healthz", http.StatusOK)
	probe("/readyz", http.StatusOK)
}

func TestHelpAndVersionAsOtherProgramsSpellThem(t *testing.T) {
	t.Parallel()
	prints(t, fine, []string{"help"}, "Usage: cordon <command>")
	prints(t, fine, []string{"help", "letters", "list"}, "Usage: cordon letters list")
	prints(t, fine, []string{"--version"}, "ledger format")
}

func TestDemoEndsQuietlyOnCtrlC(t *testing.T) {
	t.Parallel()
	c := cordon(t, "demo")
	c.awaitLine("Records flow")
	c.signal(syscall.SIGINT)
	c.succeeds()
}

func TestDemo(t *testing.T) {
	t.Parallel()
	// The variables of the user's own pipeline must not reach the demo's.
	c := launch(t, binary, []string{"CORDON_UNTIL_END=true", "CORDON_ON_DIVERT=continue"}, "demo", "--fast")
	c.succeeds()
	c.expectLines(1, "every balance is exact")
}
