package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"cordon/internal/testenv"
)

// A dialect is all that differs between the databases.
type dialect struct {
	name         string
	start        func(*testenv.Lab) (*server, error)
	createOrders string
	types        map[kind]string
	// rules has the statements that add each rule to the table orders, if the database has it.
	rules map[rule]string
	// createPlace and dropPlace take the name of a place.
	createPlace, dropPlace string
	// settle is run before the clock starts, so that no run pays for the one before it.
	settle []string
	// writers is how many connections the limit has.
	writers int
	// encode prepares one of the limit's transactions.
	encode func(table string, s *shape, rows [][]cell) (upsert, error)
}

// A rule is something that only the database can judge a row by.
type rule string

const (
	trigger   rule = "trigger"
	unique    rule = "second UNIQUE"
	reference rule = "foreign key"
)

// An upsert writes rows that are already encoded.
type upsert func(context.Context, *sql.Conn) error

type server struct {
	// addr and pid are zero for an embedded database.
	addr string
	pid  int
	// reach returns connections to a place, and its --sink. The empty name is for making places.
	reach func(place string) (_ *sql.DB, url string, _ error)
}

// A place is a schema, database or file for one pipeline's tables and ledger, so that no other's letters are in its way.
type place struct {
	*sql.DB
	*dialect
	server    *server
	name, url string
}

// openPlace makes a place if it is missing, and starts its server if need be.
func (l *lab) openPlace(ctx context.Context, d *dialect, name string) (p *place, err error) {
	p = &place{dialect: d, server: l.servers[d], name: name}
	if p.server == nil {
		if p.server, err = d.start(l.Lab); err != nil {
			return nil, err
		}
		l.servers[d] = p.server
	}
	if err := p.administer(ctx, d.createPlace); err != nil {
		return nil, err
	}
	p.DB, p.url, err = p.server.reach(name)
	return p, err
}

func (p *place) administer(ctx context.Context, format string) error {
	if format == "" {
		return nil
	}
	db, _, err := p.server.reach("")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, fmt.Sprintf(format, p.name))
	return err
}

func (p *place) drop(ctx context.Context) error {
	return errors.Join(p.Close(), p.administer(ctx, p.dropPlace))
}

func (p *place) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := p.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// freshTables makes a stream's tables anew.
func (p *place) freshTables(ctx context.Context, s *stream, r rule) error {
	var statements []string
	for _, table := range s.tables() {
		statements = append(statements, "DROP TABLE IF EXISTS "+table, s.shape.createTable(p.dialect, table))
	}
	if r != "" {
		statements = append(statements, p.rules[r])
	}
	return p.run(ctx, append(statements, p.settle...)...)
}

// An outcome is what a run leaves in the database.
type outcome struct{ rows, cents, letters int64 }

func (o *outcome) addRow(cents int64) {
	o.rows++
	o.cents += cents
}

// check compares a stream's tables, and the ledger if there is one, with what is expected.
func (p *place) check(ctx context.Context, s *stream, want outcome, hasLedger bool) error {
	var got outcome
	for _, table := range s.tables() {
		var rows, cents float64
		if err := p.QueryRowContext(ctx, "SELECT count(*), coalesce(sum(round(100 * amount)), 0) FROM "+table).Scan(&rows, &cents); err != nil {
			return err
		}
		got.rows += int64(rows)
		got.cents += int64(cents)
	}
	if hasLedger {
		if err := p.QueryRowContext(ctx, "SELECT count(*) FROM cordon_letters WHERE closed_at IS NULL").Scan(&got.letters); err != nil {
			return err
		}
	}
	if got != want {
		return fmt.Errorf("the database has %+v, but should have %+v", got, want)
	}
	return nil
}
