package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite" // the demo looks at the tables as a user would

	"cordon/engine"
	"cordon/internal/ops"
)

const topic = "payments"

// A Pipeline is a real cordon, not yet running.
type Pipeline interface {
	Run(context.Context) error
	Status() []engine.Status
	Service() *ops.Service
	Close()
}

// Open returns the pipeline for the flags of cordon run.
type Open func(args []string) (Pipeline, error)

// A stage is a broker, a database and a cordon between them, all in this process.
type stage struct {
	db       *sql.DB
	producer *kgo.Client
	pipeline Pipeline
	produced int64
	// stopped is closed, after err is set, when the pipeline has stopped.
	stopped chan struct{}
	err     error
}

// withStage runs play, and leaves nothing behind.
func withStage(ctx context.Context, open Open, flags []string, play func(*stage) error) error {
	dir, err := os.MkdirTemp("", "cordon-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic))
	if err != nil {
		return err
	}
	defer broker.Close()
	s := &stage{stopped: make(chan struct{})}
	if s.producer, err = kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.DefaultProduceTopic(topic)); err != nil {
		return err
	}
	defer s.producer.Close()
	file := filepath.Join(dir, "bank.db")
	if s.db, err = sql.Open("sqlite", file+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_txlock=exclusive"); err != nil {
		return err
	}
	defer s.db.Close()
	if _, err := s.db.ExecContext(ctx, createTable); err != nil {
		return err
	}
	s.pipeline, err = open(append(flags, "--brokers", broker.ListenAddrs()[0], "--group", "demo", "--max-backoff", "300ms",
		"--sink", "sqlite:"+file+"?_pragma=busy_timeout(100)", "--state-dir", filepath.Join(dir, "state")))
	if err != nil {
		return err
	}
	defer s.pipeline.Close()
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer close(s.stopped)
		s.err = s.pipeline.Run(ctx)
	}()
	err = play(s)
	stop()
	<-s.stopped
	return errors.Join(s.err, err)
}

func (s *stage) produce(ctx context.Context, key, value string) error {
	s.produced++
	return s.producer.ProduceSync(ctx, kgo.KeyStringRecord(key, value)).FirstErr()
}

// await returns the partition's status once it satisfies done.
func (s *stage) await(what string, done func(engine.Status) bool) (engine.Status, error) {
	deadline := time.After(30 * time.Second)
	for {
		if all := s.pipeline.Status(); len(all) == 1 && done(all[0]) {
			return all[0], nil
		}
		select {
		case <-s.stopped:
			return engine.Status{}, errors.New("the demo was stopped")
		case <-deadline:
			return engine.Status{}, fmt.Errorf("the demo gave up waiting for %s", what)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (s *stage) caughtUp() (engine.Status, error) {
	return s.await("cordon to catch up", func(status engine.Status) bool { return status.Next == s.produced && status.Halt.Reason == "" })
}

// lines returns a query's one column.
func (s *stage) lines(ctx context.Context, query string) ([]string, error) {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		lines = append(lines, "")
		if err := rows.Scan(&lines[len(lines)-1]); err != nil {
			return nil, err
		}
	}
	return lines, rows.Err()
}
