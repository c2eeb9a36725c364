package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"cordon/internal/testenv"
)

// sqlite has its default settings: a rollback journal, and every commit synced.
var sqlite = &dialect{
	name: "SQLite", start: startSQLite,
	createOrders: `CREATE TABLE orders (
		id integer PRIMARY KEY, customer_id integer NOT NULL, status text NOT NULL,
		amount numeric(12, 2) NOT NULL CHECK (amount >= 0), currency text NOT NULL,
		created_at timestamp NOT NULL, note text)`,
	types: map[kind]string{bigint: "integer", integer: "integer", text: "text", decimal: "numeric(12, 2)", timestamp: "timestamp",
		boolean: "bool", float: "real", date: "date", identifier: "uuid", document: "json", longText: "text"},
	rules: map[rule]string{
		trigger: `CREATE TRIGGER pass BEFORE INSERT ON orders WHEN NEW.customer_id < 0 BEGIN SELECT RAISE(ABORT, 'no such customer'); END`,
		unique:  uniqueNotes,
	},
	writers: 1, encode: boundRows,
}

func startSQLite(lab *testenv.Lab) (*server, error) {
	reach := func(place string) (*sql.DB, string, error) {
		path := filepath.Join(lab.Dir, place+".db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
		return db, "sqlite:" + path, err
	}
	return &server{reach: reach}, nil
}

// boundValues is about how many go with each of SQLite's statements. A row at a time is slower, and more gain nothing.
const boundValues = 350

// boundRows runs a prepared statement for every few rows, all in one transaction.
func boundRows(table string, s *shape, rows [][]cell) (upsert, error) {
	columns := s.columns()
	var groups [][]driver.NamedValue
	for group := range slices.Chunk(rows, max(1, boundValues/len(columns))) {
		var values []driver.NamedValue
		for i, c := range slices.Concat(group...) {
			values = append(values, driver.NamedValue{Ordinal: i + 1, Value: c.forSQLite(columns[i%len(columns)].kind)})
		}
		groups = append(groups, values)
	}
	statement := func(values int) string {
		tuples := strings.Repeat(",(?"+strings.Repeat(",?", len(columns)-1)+")", values/len(columns))
		return "INSERT INTO " + table + " VALUES " + tuples[1:] + " ON CONFLICT (id) DO UPDATE SET " + s.assignments("excluded.%s")
	}
	return func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, "BEGIN")
		if err == nil {
			err = conn.Raw(func(raw any) error { return runGroups(raw.(driver.Conn), statement, groups) })
		}
		if err == nil {
			_, err = conn.ExecContext(ctx, "COMMIT")
		}
		return err
	}, nil
}

// runGroups goes straight to the driver, with a context that it need not watch.
func runGroups(conn driver.Conn, statement func(values int) string, groups [][]driver.NamedValue) (err error) {
	prepared := map[int]driver.Stmt{}
	for _, values := range groups {
		if prepared[len(values)] == nil {
			if prepared[len(values)], err = conn.Prepare(statement(len(values))); err != nil {
				return err
			}
			defer prepared[len(values)].Close()
		}
		if _, err := prepared[len(values)].(driver.StmtExecContext).ExecContext(context.Background(), values); err != nil {
			return err
		}
	}
	return nil
}

func (c cell) forSQLite(k kind) driver.Value {
	switch k {
	case bigint, integer, boolean:
		return c.number
	case decimal:
		return float64(c.number) / 100
	case float:
		return float64(c.number) / 1000
	}
	value, _ := c.format(k, "2006-01-02 15:04:05.999999")
	return value
}
