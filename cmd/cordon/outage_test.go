package main

import (
	"fmt"
	"testing"

	"cordon/policy"
)

const (
	dropSessions = `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = '{name}'`
	dropRaise    = `DROP FUNCTION raise CASCADE`
)

// raise makes every write to the accounts fail with a code, and a message that quotes the row.
func (r *rig) raise(code string) {
	r.t.Helper()
	r.exec(fmt.Sprintf(`CREATE FUNCTION raise() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'refused %%', NEW USING ERRCODE = '%s'; END$$;
		CREATE TRIGGER raise BEFORE INSERT OR UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION raise()`, code))
}

// An outage is something that keeps every record from being written.
type outage struct {
	begin, end func()
	// says is part of what each partition logs.
	says  string
	flags []string
}

// survive checks that an outage diverts nothing, is logged once, and ends by itself.
func (r *rig) survive(o outage) {
	r.t.Helper()
	c := r.start(append(o.flags, "--log-level=debug")...)
	r.poison(0)
	r.pay(50)
	r.settle()

	o.begin()
	r.accounts = 2000 // so that there are new rows, and enough keys to tell an outage by
	r.pay(2000)
	for number := range r.partitions {
		c.awaitLine(fmt.Sprintf("[%d] ", number), "halted", o.says)
	}
	r.until("more tries", func() bool { return len(c.lines("[0] has tried again")) >= 3 })
	o.end()
	r.settle()
	r.expect(`SELECT count(*) FROM cordon_letters WHERE status NOT IN ('held', 'applied')`, "1")
	c.stop()
	c.expectLines(int(r.partitions), "] halted")
	// The first error may be only a dropped connection, and then the lasting one is told too.
	if lines := c.lines("still halted"); len(lines) > int(r.partitions) {
		r.t.Errorf("the halts were logged again %d times", len(lines))
	}
	c.expectLines(int(r.partitions), "resumed")
	c.expectLines(1, "partitions assigned")
	c.expectLines(1, "diverted", "cordon letters causes")
}

func (r *rig) doing(sql ...string) func() {
	return func() {
		r.t.Helper()
		for _, statement := range sql {
			r.exec(statement)
		}
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	for name, describe := range map[string]func(*rig) outage{
		"read-only": func(r *rig) outage {
			return outage{says: "25006",
				begin: r.doing(`ALTER USER {name} SET default_transaction_read_only = on`, dropSessions),
				end:   r.doing(`ALTER USER {name} RESET default_transaction_read_only`)}
		},
		"out of connections": func(r *rig) outage {
			return outage{says: "53300",
				begin: r.doing(`ALTER USER {name} CONNECTION LIMIT 0`, dropSessions),
				end:   r.doing(`ALTER USER {name} CONNECTION LIMIT -1`)}
		},
		"grant revoked": func(r *rig) outage {
			return outage{says: "42501",
				begin: r.doing(`REVOKE ALL ON accounts FROM {name}`), end: r.doing(`GRANT ALL ON accounts TO {name}`)}
		},
		"table renamed": func(r *rig) outage {
			return outage{says: "42P01",
				begin: r.doing(`ALTER TABLE accounts RENAME TO away`), end: r.doing(`ALTER TABLE away RENAME TO accounts`)}
		},
		"trigger that fails for every row": func(r *rig) outage {
			return outage{says: string(policy.HaltFailing), flags: []string{"--max-attempts=2"},
				begin: func() { r.raise("P0001") }, end: r.doing(dropRaise)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 2)
			r.survive(describe(r))
		})
	}
}

func TestDatabaseStopped(t *testing.T) {
	t.Parallel()
	postgres := ownPostgres(t)
	r := newRigOn(t, sharedKafka, postgres, 2)
	r.survive(outage{
		says:  "connection refused",
		begin: func() { must(t, postgres.Stop()) },
		end:   func() { must(t, postgres.Start()) },
	})
}

func TestWriteThatHangs(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	lock, err := r.db.Begin(t.Context())
	must(t, err)
	defer lock.Rollback(t.Context()) //nolint:errcheck // it has ended, unless the test has failed
	r.survive(outage{says: "--write-timeout", flags: []string{"--write-timeout=3s"},
		begin: func() {
			_, err := lock.Exec(t.Context(), `SELECT FROM accounts FOR UPDATE`)
			must(t, err)
		},
		end: func() {
			// Abandoned writes must not pile up in the server.
			r.await(`SELECT count(*) <= 1 FROM pg_stat_activity WHERE usename = '{name}' AND wait_event_type = 'Lock'`, "t")
			must(t, lock.Rollback(t.Context()))
		},
	})
}

func TestOutageThatComesAndGoesDoesNotFloodTheLog(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.exec(`CREATE SEQUENCE tries; GRANT ALL ON tries TO {name};
		CREATE FUNCTION flap() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF nextval('tries') % 2 = 0 THEN RAISE serialization_failure; END IF; RETURN NULL; END$$;
		CREATE TRIGGER flap AFTER INSERT OR UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION flap()`)
	r.pay(100)
	c := r.runToEnd("--batch-size=1", "--max-backoff=1ms")
	r.check()
	if n := len(c.lines("halted")); n == 0 || n > 10 {
		t.Errorf("99 halts were logged in %d lines", n)
	}
}
