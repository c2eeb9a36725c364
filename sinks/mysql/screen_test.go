package mysql_test

import (
	"slices"
	"testing"

	"cordon/sinks"
	"cordon/sinks/sinktest"
)

func TestScreenTakesValuesAsTheirColumnsDo(t *testing.T) {
	for _, c := range []struct {
		columns string
		meaning sinks.Meaning
		refused []int32
	}{
		{"n int unsigned CHECK (n - 5 >= 0)", sinktest.Upsert, []int32{0}},
		{"n int unsigned CHECK (n - 5 >= 0)", sinktest.Delta, []int32{0}},
		{"n int zerofill CHECK (length(n) > 5)", sinktest.Upsert, nil},
	} {
		db, _ := start(t, "CREATE TABLE t (id integer PRIMARY KEY, "+c.columns+") ENGINE InnoDB")
		if _, refused := db.Route(c.meaning).WantScreenToAgree(`{"id":1,"n":3}`); !slices.Equal(refused, c.refused) {
			t.Errorf("%s: rows %v are refused, want %v", c.columns, refused, c.refused)
		}
	}
}

func TestScreenDoesNotJudgeByATimeThatTheUpdateReplaces(t *testing.T) {
	db, _ := start(t, `CREATE TABLE t (id integer PRIMARY KEY, paid datetime, changed datetime ON UPDATE current_timestamp, CHECK (paid <= changed)) ENGINE InnoDB`,
		"INSERT INTO t VALUES (1, NULL, '2020-01-01')")
	if screened, _ := db.Route(sinktest.Patch).WantScreenToAgree(`{"id":1,"paid":"2021-01-01"}`); len(screened) > 0 {
		t.Errorf("rows %v are screened out", screened)
	}
}
