// Package depthtest makes ledgers with letters in them, for tests of what counts letters.
package depthtest

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"cordon/engine"
	"cordon/sinks"
	"cordon/sinks/sqlite"
)

// A Ledger is a SQLite sink that counts its queries.
type Ledger struct {
	sinks.Sink
	Queries atomic.Int64
	// Down, while it is set, is the error of every query.
	Down atomic.Pointer[error]
}

// New returns an empty ledger, which is closed when the test ends.
func New(t *testing.T) *Ledger {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ledger.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sink, err := sqlite.Open("sqlite:" + path + "?_pragma=synchronous(off)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sink.Close)
	if err := sink.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	return &Ledger{Sink: sink}
}

// Query implements sinks.Querier.
func (l *Ledger) Query(ctx context.Context, query sinks.Query, each func(sinks.Scanner) error) error {
	l.Queries.Add(1)
	if err := l.Down.Load(); err != nil {
		return *err
	}
	return l.Sink.Query(ctx, query, each)
}

// Write stores a position with new and changed letters, as its owner would. The changed ones must have been open.
func (l *Ledger) Write(p *sinks.Position, made, changed []sinks.Letter) (*engine.Commit, error) {
	commit := &engine.Commit{Partition: p.Partition, Changed: changed, OldStamp: p.Stamp}
	for i := range made {
		made[i].Partition, made[i].Table = p.Partition, "t"
		made[i].Seq = max(made[i].Seq, p.Letters+1)
		p.Letters = made[i].Seq
		p.Open.Letters++
	}
	for i := range changed {
		changed[i].Partition = p.Partition
		if !changed[i].Status.Open() {
			changed[i].ClosedAt = time.Now()
			p.Open.Letters--
		}
	}
	change := &sinks.Change{Fence: p.Fence}
	if len(made)+len(changed) > 0 {
		change.Ledger = []*sinks.Rows{sinks.InsertLetters(new(sinks.Rows), made), sinks.UpdateLetters(new(sinks.Rows), changed)}
		p.Stamp++
	}
	p.Fence, p.UpdatedAt = p.Fence+1, time.Now()
	change.Position, commit.Stamp = *p, p.Stamp
	return commit, l.Commit(context.Background(), change)
}
