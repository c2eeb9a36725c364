package main

import (
	"context"
	"database/sql"
	"strings"

	"cordon/internal/testenv"
)

// mysql is MariaDB, or the server that testenv.MySQLProgram names.
var mysql = &dialect{
	name: "MariaDB", start: startMySQL,
	createOrders: `CREATE TABLE orders (
		id bigint PRIMARY KEY, customer_id int NOT NULL, status varchar(16) NOT NULL,
		amount decimal(12, 2) NOT NULL CHECK (amount >= 0), currency char(3) NOT NULL,
		created_at datetime(6) NOT NULL, note varchar(200))`,
	types: map[kind]string{bigint: "bigint", integer: "int", text: "varchar(40)", decimal: "decimal(12, 2)", timestamp: "datetime(6)",
		boolean: "bool", float: "double", date: "date", identifier: "char(36)", document: "json", longText: "mediumtext"},
	rules: map[rule]string{
		trigger: `CREATE TRIGGER pass BEFORE INSERT ON orders FOR EACH ROW
			IF NEW.customer_id < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no such customer'; END IF`,
		unique: uniqueNotes,
	},
	createPlace: "CREATE DATABASE IF NOT EXISTS %s CHARACTER SET utf8mb4", dropPlace: "DROP DATABASE %s",
	writers: 2, encode: literalRows,
}

// startMySQL starts a server that is as durable as a stock one, with room for the table in memory.
func startMySQL(lab *testenv.Lab) (*server, error) {
	started, err := lab.StartMySQL("innodb-buffer-pool-size=1G", "loose-innodb-log-file-size=1G", "loose-innodb-redo-log-capacity=1G")
	if err != nil {
		return nil, err
	}
	reach := func(place string) (*sql.DB, string, error) {
		// Like the limit, cordon goes without the TLS that MySQL offers by default.
		return started.Connect(place), started.URL(place) + "?ssl-mode=disabled", nil
	}
	return &server{addr: started.Addr(), pid: started.Pid(), reach: reach}, nil
}

// literalRows sends one statement with all the rows in its text.
func literalRows(table string, s *shape, rows [][]cell) (upsert, error) {
	columns := s.columns()
	tuples, literals := make([]string, len(rows)), make([]string, len(columns))
	for j, row := range rows {
		for i, c := range columns {
			literal, quoted := row[i].format(c.kind, "2006-01-02 15:04:05.000")
			if quoted {
				literal = "'" + literal + "'"
			}
			literals[i] = literal
		}
		tuples[j] = "(" + strings.Join(literals, ",") + ")"
	}
	statement := "INSERT INTO " + table + " VALUES " + strings.Join(tuples, ",") + " ON DUPLICATE KEY UPDATE " + s.assignments("VALUES(%s)")
	return func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	}, nil
}
