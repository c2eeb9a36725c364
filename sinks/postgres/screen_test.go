package postgres_test

import (
	"fmt"
	"slices"
	"testing"

	"cordon/sinks"
	"cordon/sinks/sinktest"
)

func TestScreenFindsBadRows(t *testing.T) {
	t.Parallel()
	const accounts = `CREATE TABLE t (id integer PRIMARY KEY, n numeric(5,1) CONSTRAINT "b" CHECK (n >= 0) CONSTRAINT "B" CHECK (n > -5), v text NOT NULL, state text, doc jsonb);
		INSERT INTO t VALUES (1, 5, '', 'new'), (2, 5, '', 'new')`
	for name, c := range map[string]struct {
		schema  string
		meaning sinks.Meaning
		records []string
		want    []int32
	}{
		"upsert": {accounts, sinktest.Upsert, []string{`{"id":1,"n":-1,"v":"","doc":{}}`, `{"id":1,"n":1,"v":""}`, `{"id":1,"n":-9,"v":""}`}, []int32{0, 2}},
		"delta":  {accounts, sinktest.Delta, []string{`{"id":1,"n":-5}`, `{"id":2,"n":-5.1}`, `{"id":3,"n":-1}`, `{"id":4,"n":1,"v":""}`}, []int32{1, 2}},
		"append": {accounts, sinktest.Append, []string{`{"id":3}`, `{"id":4,"v":""}`}, []int32{0}},
		"state machine": {accounts, sinktest.Machine,
			[]string{`{"id":1,"state":"paid"}`, `{"id":2,"state":"sent","n":-1}`, `{"id":3,"state":"paid"}`, `{"id":4,"v":""}`}, []int32{1, 2, 3}},
		"one record": {accounts, sinktest.Patch, []string{`{"id":1,"n":-1}`}, []int32{0}},
		"a default is rounded": {"CREATE TABLE t (id integer PRIMARY KEY, v text, n numeric(3,0) DEFAULT 0.6 CHECK (n >= 1))", sinktest.Upsert,
			[]string{`{"id":1,"v":""}`, `{"id":2,"n":0}`}, []int32{1}},
		"a column's collation": {`CREATE TABLE t (id integer PRIMARY KEY, v text COLLATE "en-x-icu" CHECK (v < 'B'))`, sinktest.Upsert,
			[]string{`{"id":1,"v":"a"}`, `{"id":2,"v":"c"}`}, []int32{1}},
		"a bad row that is left alone": {sinktest.PlainTable + "; INSERT INTO t VALUES (1, ''); ALTER TABLE t ADD CHECK (v <> '') NOT VALID", sinktest.Patch,
			[]string{`{"id":1}`, `{"id":2,"v":""}`}, []int32{1}},
	} {
		t.Run(name, func(t *testing.T) {
			screened, refused := harness.Start(t, c.schema).Route(c.meaning).WantScreenToAgree(c.records...)
			if !slices.Equal(screened, c.want) || !slices.Equal(refused, c.want) {
				t.Errorf("rows %v are screened out and %v refused, want %v", screened, refused, c.want)
			}
		})
	}
}

func TestScreenForeseesIndexesThatOnlyTheDatabaseCanCompare(t *testing.T) {
	t.Parallel()
	const schema = `CREATE TABLE t (id integer PRIMARY KEY, v %s, gone boolean, p integer); CREATE UNIQUE INDEX ON t %s;
		CREATE TABLE parent (id integer PRIMARY KEY); ALTER TABLE t ADD FOREIGN KEY (p) REFERENCES parent;
		INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (3, 'c', true)`
	records := []string{
		`{"id":4,"v":"A"}`, `{"id":5,"v":"a"}`, `{"id":6,"v":"a","gone":true}`, `{"id":7,"v":"c"}`,
		`{"id":2,"v":"x"}`, `{"id":8,"v":"b"}`, // frees b
		`{"id":9,"v":"d"}`, `{"id":10,"v":"d","p":1}`, // fails on d first
		`{"id":11,"v":null}`,
	}
	for _, c := range []struct {
		column, index string
		want          []int32
	}{
		{"text", "(lower(v))", []int32{0, 1, 2, 3}},
		{"citext", "(v)", []int32{0, 1, 2, 3}},
		{"text", "(v) WHERE gone IS NULL", []int32{1}},
		{"varchar(9)", `(lower(v) COLLATE "C", (p IS NULL)) WHERE gone IS NULL`, []int32{0, 1}},
		{"text", "(COALESCE(v, 'a'))", []int32{1, 2, 3, 8}},
	} {
		route := harness.Start(t, fmt.Sprintf(schema, c.column, c.index)).Route(sinktest.Upsert)
		route.Refused(0, records[1]) // constraints are screened once one has failed
		if screened, _ := route.WantScreenToAgree(records...); !slices.Equal(screened, c.want) {
			t.Errorf("%s: rows %v are screened out, want %v", c.index, screened, c.want)
		}
	}
}

func TestScreenUsesUpNoSequence(t *testing.T) {
	t.Parallel()
	db := harness.Start(t, "CREATE TABLE t (id serial CHECK (id > 0), v text CONSTRAINT a CHECK (v <> ''))")
	if found := db.Route(sinktest.Append).Screen(`{"v":""}`, `{"v":"a"}`); len(found) != 1 {
		t.Errorf("got %+v, want one row", found)
	}
	db.Want("SELECT nextval('t_id_seq')", "1")
}
