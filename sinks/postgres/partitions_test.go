package postgres_test

import (
	"slices"
	"testing"

	"cordon/sinks"
	"cordon/sinks/sinktest"
)

const partitioned = `CREATE TABLE t (id integer PRIMARY KEY, n integer CONSTRAINT positive CHECK (n > 0), v text, w text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
	INSERT INTO t VALUES (1, 1, 'a', 'a'), (11, 1, 'a', 'a')`

func TestAbsentFieldPassesAPartitionsOwnRules(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"ALTER v SET NOT NULL", "ADD CHECK (v IS NOT NULL)"} {
		db := harness.Start(t, partitioned)
		stale := db.Route(sinktest.Patch)
		db.Exec("ALTER TABLE low " + rule)
		sinktest.WantError(t, db.Commit(stale.Change(`{"id":1,"n":2}`)), sinks.ErrTableChanged)
		db.Route(sinktest.Patch).Write(`{"id":1,"n":2}`)
		db.WantTable("1|2|a|a; 11|1|a|a")
	}
}

func TestScreenLeavesToAPartitionWhatItRefusesFirst(t *testing.T) {
	t.Parallel()
	db := harness.Start(t, partitioned, "ALTER TABLE low ALTER v SET NOT NULL, ADD CONSTRAINT filled CHECK (w <> '')")
	screened, _ := db.Route(sinktest.Upsert).WantScreenToAgree(`{"id":99,"n":0,"v":"a"}`, `{"id":2,"n":0}`, `{"id":3,"n":0,"v":"a","w":""}`,
		`{"id":4,"n":0,"v":"a"}`, `{"id":12,"n":0,"w":""}`)
	if !slices.Equal(screened, []int32{3, 4}) {
		t.Errorf("rows %v are screened out, want 3 and 4", screened)
	}
}

func TestAPartitionAsTheTableKeepsItsBounds(t *testing.T) {
	t.Parallel()
	db := harness.Start(t, `CREATE TABLE whole (id integer, n integer, v text) PARTITION BY RANGE (n);
		CREATE TABLE t PARTITION OF whole (PRIMARY KEY (id)) FOR VALUES FROM (0) TO (10)`)
	route := db.Route(sinktest.Patch)
	good := slices.Repeat([]string{`{"id":1,"n":1}`}, 10)
	route.Refused(10, slices.Concat(good, []string{`{"id":1,"n":10}`}, good)...)
	route.Write(good...)
	route.Write(`{"id":1,"v":"a"}`)
	db.WantTable("1|1|a")
}
