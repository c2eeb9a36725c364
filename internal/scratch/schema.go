package scratch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cordon/sinks"
)

// The mark is a table. Its name says whether the schema is cordon's too, or an empty one that it was lent.
const (
	ownMark  = "cordon_bench_made_this_schema"
	lentMark = "cordon_bench_made_these_tables"
)

// sequenceName numbers the copy's rows, where the original has a sequence that must not move.
const sequenceName = "cordon_bench_numbers"

// A server is the dialect of a database that has schemas.
type server interface {
	dialect
	// lock takes a lock that ends with the transaction or the session, unless it is taken.
	lock(ctx context.Context, tx sinks.Querier) (bool, error)
	// contents lists what is in the schema.
	contents(ctx context.Context) (exists bool, names []string, err error)
	// copy fills in the space's Unique, and adds to its Omitted.
	copy(ctx context.Context, s *Space) error
	// dropOthers drops what cordon makes besides tables.
	dropOthers(ctx context.Context, names []string) error
	// grant is what lets a user make the schema.
	grant() string
}

func (s *Space) makeSchema(ctx context.Context, db sinks.Sink, d server) error {
	s.dialect = d
	s.Table = Name + "." + copyName
	s.Where = "schema " + Name
	if strings.EqualFold(strings.Trim(s.access.LedgerSchema, "`"), Name) || strings.HasPrefix(strings.ToLower(s.Original.Name), Name+".") {
		return fmt.Errorf("the table or its ledger is in %s, which cordon bench needs for itself; move it", s.Where)
	}
	s.access.LedgerSchema = Name
	if err := s.lockSchema(ctx, db, d); err != nil {
		return err
	}
	var err error
	if s.Recovered, err = clearSchema(ctx, db, d); err != nil {
		return fmt.Errorf("cannot clear what an earlier run has left in %s: %w", s.Where, err)
	}
	exists, names, err := d.contents(ctx)
	if err != nil {
		return err
	}
	if len(names) > 0 {
		return fmt.Errorf("%s holds %s, which cordon bench did not make and will not touch; it needs that schema empty or absent", s.Where, names[0])
	}
	s.closers = append(s.closers, func() error {
		ctx, cancel := tidying()
		defer cancel()
		_, err := clearSchema(ctx, db, d)
		return err
	})
	return s.create(db, d, exists)
}

// create makes the mark and the copy and, unless it exists, their schema.
func (s *Space) create(db sinks.Sink, d server, exists bool) error {
	statements := []string{"CREATE SCHEMA " + Name, "CREATE TABLE " + d.name(ownMark) + " (id integer PRIMARY KEY)"}
	if exists {
		statements = []string{"CREATE TABLE " + d.name(lentMark) + " (id integer PRIMARY KEY)"}
	}
	// Ctrl-C must not come between the schema and its mark, or leave a statement running that makes a table after Remove.
	whole, cancel := tidying()
	defer cancel()
	if err := db.Transact(whole, func(tx sinks.Querier) error { return exec(whole, tx, statements...) }); err != nil {
		return fmt.Errorf("cannot make %s: %w; if the user may not, have an administrator run %s", s.Where, err, d.grant())
	}
	if err := d.copy(whole, s); err != nil {
		return fmt.Errorf("cannot copy the definition of table %s: %w", s.Original.Name, err)
	}
	return nil
}

// lockSchema keeps a transaction open until Remove, which is what a pooler needs. That holds back no vacuum, as it has no snapshot.
func (s *Space) lockSchema(ctx context.Context, db sinks.Sink, d server) error {
	held := make(chan struct{})
	release := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		ended <- db.Transact(ctx, func(tx sinks.Querier) error {
			got, err := d.lock(ctx, tx)
			if err != nil {
				return err
			}
			if got {
				close(held)
				<-release
			}
			return errBusy // an error also ends a session of MySQL's, and with it the lock
		})
	}()
	select {
	case err := <-ended:
		return err
	case <-held:
		s.closers = append(s.closers, func() error {
			close(release)
			<-ended //nolint:errcheck // the lock is gone, however the transaction has ended
			return nil
		})
		return nil
	}
}

// clearSchema drops cordon's own from a schema that has its mark, and reports whether it had.
func clearSchema(ctx context.Context, db sinks.Sink, d server) (marked bool, err error) {
	_, names, err := d.contents(ctx)
	owned := slices.Contains(names, ownMark)
	if err != nil || !owned && !slices.Contains(names, lentMark) {
		return false, err
	}
	drop := func(tables ...string) error {
		for _, table := range tables {
			if !slices.Contains(names, table) {
				continue
			}
			if err := exec(ctx, db, "DROP TABLE "+d.name(table)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := drop(append([]string{copyName}, sinks.LedgerTables...)...); err != nil {
		return true, err
	}
	if err := d.dropOthers(ctx, names); err != nil {
		return true, err
	}
	if err := drop(ownMark, lentMark); err != nil {
		return true, err
	}
	// MySQL would drop a schema with whatever somebody has put there.
	if _, names, err = d.contents(ctx); err != nil || !owned || len(names) > 0 {
		return true, err
	}
	return true, exec(ctx, db, "DROP SCHEMA "+Name)
}
