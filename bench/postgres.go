package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"cordon/bench/orders"
	"cordon/internal/testenv"
)

var postgresTypes = map[kind]string{bigint: "int8", integer: "int4", text: "text", decimal: "numeric(12, 2)", timestamp: "timestamptz",
	boolean: "bool", float: "float8", date: "date", identifier: "uuid", document: "jsonb", longText: "text"}

var postgres = &dialect{
	name: "PostgreSQL", start: startPostgres, createOrders: orders.CreateTable, types: postgresTypes,
	rules: map[rule]string{
		trigger: `CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS
				'BEGIN IF NEW.customer_id < 0 THEN RAISE ''no such customer''; END IF; RETURN NEW; END';
			CREATE TRIGGER pass BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION pass()`,
		unique: uniqueNotes,
		reference: `CREATE TABLE IF NOT EXISTS public.customers AS SELECT generate_series(0, 999999) AS id;
			CREATE UNIQUE INDEX IF NOT EXISTS customer ON public.customers (id);
			ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES public.customers (id)`,
	},
	createPlace: "CREATE SCHEMA IF NOT EXISTS %s", dropPlace: "DROP SCHEMA %s CASCADE",
	settle:  []string{"VACUUM ANALYZE", "CHECKPOINT"},
	writers: 2, encode: unnestArrays,
}

const uniqueNotes = `CREATE UNIQUE INDEX note ON orders (note); INSERT INTO orders VALUES (0, 0, 'new', 0, 'EUR', '2024-01-01', 'taken')`

func startPostgres(lab *testenv.Lab) (*server, error) {
	started, err := lab.StartPostgres()
	if err != nil {
		return nil, err
	}
	reach := func(place string) (*sql.DB, string, error) {
		url := started.URL("postgres") + "&search_path=" + place
		db, err := sql.Open("pgx", url)
		return db, url, err
	}
	return &server{addr: started.Addr(), pid: started.Pid(), reach: reach}, nil
}

// unnestArrays sends each column as a binary array. unnest is faster in the select list than in FROM.
func unnestArrays(table string, s *shape, rows [][]cell) (upsert, error) {
	types := pgtype.NewMap()
	var list []string
	var params [][]byte
	for i, c := range s.columns() {
		base, _, _ := strings.Cut(postgresTypes[c.kind], "(")
		values := make(pgtype.FlatArray[any], len(rows))
		for j, row := range rows {
			values[j] = row[i].forPostgres(c.kind)
		}
		array, _ := types.TypeForName("_" + base)
		param, err := types.Encode(array.OID, pgtype.BinaryFormatCode, values, nil)
		if err != nil {
			return nil, err
		}
		list = append(list, fmt.Sprintf("unnest($%d::%s[])", i+1, base))
		params = append(params, param)
	}
	statement := fmt.Sprintf("INSERT INTO %s SELECT %s ON CONFLICT (id) DO UPDATE SET %s", table, strings.Join(list, ", "), s.assignments("excluded.%s"))
	return func(ctx context.Context, conn *sql.Conn) error {
		return conn.Raw(func(driver any) error {
			conn := driver.(*stdlib.Conn).Conn()
			_, err := conn.Prepare(ctx, table, statement) // only the first time reaches the server
			if err == nil {
				_, err = conn.PgConn().ExecPrepared(ctx, table, params, []int16{pgtype.BinaryFormatCode}, nil).Close()
			}
			return err
		})
	}, nil
}

func (c cell) forPostgres(k kind) any {
	switch k {
	case bigint, integer:
		return c.number
	case decimal:
		return pgtype.Numeric{Int: big.NewInt(c.number), Exp: -2, Valid: true}
	case float:
		return float64(c.number) / 1000
	case boolean:
		return c.number == 1
	case timestamp, date:
		return c.time()
	case identifier:
		return pgtype.UUID{Bytes: uuid.MustParse(c.text), Valid: true}
	}
	return c.text
}
