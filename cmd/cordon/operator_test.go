package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"cordon/internal/ops"
	"cordon/internal/testenv"
)

// A desk is an instance with its admin listener on, and a shell that talks to it.
type desk struct {
	*instance
	addr, stateDir string
}

// serve starts an instance with a new state folder, and waits until it answers.
func (r *rig) serve(overrides ...string) *desk {
	r.t.Helper()
	addr, err := testenv.FreeAddr()
	must(r.t, err)
	d := &desk{r.startAnother(append(overrides, "--admin="+addr)...), addr, r.stateDir}
	d.awaitLine("started")
	return d
}

// An output is what a command printed on both streams, and its exit code.
type output struct {
	desk           *desk
	line           string
	stdout, stderr string
	code           int
}

// shell returns a command line as an operator would run it. It has no terminal.
func (d *desk) shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", line)
	cmd.WaitDelay = time.Second // a pipeline's commands outlive a shell that is killed
	cmd.Dir = d.t.TempDir()
	cmd.Env = []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "CORDON_ADMIN=" + d.addr, "CORDON_STATE_DIR=" + d.stateDir, "CORDON_ACTOR=oncall"}
	return cmd
}

func (d *desk) try(format string, args ...any) output {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), 2*patience)
	defer cancel()
	o := output{desk: d, line: fmt.Sprintf(format, args...)}
	var stdout, stderr bytes.Buffer
	cmd := d.shell(ctx, o.line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		d.t.Fatal(err)
	}
	o.stdout, o.stderr, o.code = stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
	return o
}

// Exit codes.
const (
	fine      = 0
	failed    = 1
	attention = 2
)

// do runs a command line, and expects an exit code.
func (d *desk) do(code int, format string, args ...any) output {
	d.t.Helper()
	started := time.Now()
	o := d.try(format, args...)
	d.t.Logf("(%.1fs) $ %s\n%s%.3000s", time.Since(started).Seconds(), o.line, o.stderr, o.stdout)
	if o.code != code {
		d.t.Fatalf("%s\nexited with %d, want %d", o.line, o.code, code)
	}
	return o
}

// says expects each phrase, however wide the spaces in it are printed.
func (o output) says(phrases ...string) {
	o.desk.t.Helper()
	text := strings.Join(strings.Fields(o.stderr+o.stdout), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			o.desk.t.Fatalf("%s\ndoes not say %q", o.line, phrase)
		}
	}
}

func parsed[T any](o output) (value T) {
	o.desk.t.Helper()
	must(o.desk.t, json.Unmarshal([]byte(o.stdout), &value))
	return value
}

// latestJob returns the job that was asked for last.
func (d *desk) latestJob() ops.Job {
	d.t.Helper()
	return parsed[[]ops.Job](d.try("cordon jobs --json --limit 1"))[0]
}

// letterID returns the id of the first open letter of an account.
func (r *rig) letterID(account int) string {
	r.t.Helper()
	return r.query(fmt.Sprintf(`SELECT min(id) FROM cordon_letters WHERE closed_at IS NULL AND record_key = '%s'`, accountID(account)))
}

const (
	// addLimit makes the table refuse what overLimit produces, until dropLimit.
	addLimit  = `ALTER TABLE accounts ADD CONSTRAINT known CHECK (memo <> 'new')`
	dropLimit = `ALTER TABLE accounts DROP CONSTRAINT known`

	selectStatuses = `SELECT status, count(*) FROM cordon_letters GROUP BY 1 ORDER BY 1`
)

// backlog leaves each of so many accounts with a diverted letter and some held
// ones, all of which can be applied after dropLimit. The books are as they will be then.
func (r *rig) backlog(accounts, held int) {
	r.t.Helper()
	r.accounts = accounts
	r.exec(addLimit)
	records := r.payments(accounts)
	for account := range accounts {
		records = append(records, r.payment(account, 7, memo("new")))
	}
	r.produce(append(records, r.payments(accounts*held)...)...)
	r.awaitEnds()
	r.expect(`SELECT count(*) FROM cordon_letters`, fmt.Sprint(accounts*(1+held)))
}

func (r *rig) awaitEnds() {
	r.t.Helper()
	r.await(selectOffsets, r.ends())
}
