package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/capacity"
	"cordon/internal/testenv"
)

const partitions = 4

type lab struct {
	*testenv.Lab
	options
	postgres *testenv.Postgres
	// runs counts them, since each needs a group of its own.
	runs int
}

// query connects anew, since the database is stopped now and then.
func (l *lab) query(ctx context.Context, sql string, dest ...any) error {
	db, err := pgx.Connect(ctx, l.postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	if len(dest) > 0 {
		return db.QueryRow(ctx, sql).Scan(dest...)
	}
	_, err = db.Exec(ctx, sql)
	return err
}

// reset also checkpoints, so that no run pays for the one before it.
func (l *lab) reset(ctx context.Context, t table) error {
	if err := l.query(ctx, "DROP SCHEMA public CASCADE; CREATE SCHEMA public; "+t.create); err != nil {
		return err
	}
	return l.query(ctx, "CHECKPOINT")
}

// A topic has records, of which some are bad.
type topic struct {
	name         string
	records, bad int64
}

func (l *lab) fill(ctx context.Context, t table, poison float64) (topic, error) {
	made := topic{name: fmt.Sprint(t.name, "-", poison), records: int64(float64(l.Records) * t.share)}
	if err := testenv.CreateTopic(ctx, l.Kafka.Addr(), made.name, partitions, nil); err != nil {
		return made, err
	}
	err := testenv.Produce(ctx, l.Kafka.Addr(), func(yield func(*kgo.Record) bool) {
		for n := range made.records {
			key, value, bad := t.poisoned(n+1, poison)
			if bad {
				made.bad++
			}
			if !yield(kgo.KeySliceRecord(key, value)) {
				return
			}
		}
	}, kgo.DefaultProduceTopic(made.name))
	return made, err
}

// start runs a command that takes the flags of run.
func (l *lab) start(ctx context.Context, command string, t table, topic string, flags ...string) (*testenv.Program, error) {
	l.runs++
	group := fmt.Sprint("run", l.runs)
	args := []string{command, "--brokers", l.Kafka.Addr(), "--topic", topic, "--group", group, "--sink", l.postgres.URL("postgres"),
		"--table", t.name, "--state-dir", group, "--admin=127.0.0.1:0", "--log-level=error"}
	cmd := l.Cordon(ctx, slices.Concat(args, t.flags, flags)...)
	cmd.Dir = l.Dir
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return l.Start(group, cmd)
}

// runToEnd empties the database, and then runs a command that ends by itself.
func (l *lab) runToEnd(ctx context.Context, command string, t table, topic string, flags ...string) (testenv.Cost, error) {
	if err := l.reset(ctx, t); err != nil {
		return testenv.Cost{}, err
	}
	program, err := l.start(ctx, command, t, topic, flags...)
	if err != nil {
		return testenv.Cost{}, err
	}
	return program.Await()
}

// plan asks about the last profile.
func (l *lab) plan(ctx context.Context, flags ...string) (plan capacity.Plan, err error) {
	args := []string{"plan", "--json", "--profile", filepath.Join(l.Dir, "cordon-profile.json"), "--instances=1", fmt.Sprint("--partitions=", partitions)}
	text, err := l.Output(ctx, nil, append(args, flags...)...)
	if err != nil {
		return plan, err
	}
	err = json.Unmarshal(text, &plan)
	return plan, err
}
