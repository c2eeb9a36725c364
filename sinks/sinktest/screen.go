package sinktest

import (
	"errors"
	"slices"
	"testing"

	"cordon/sinks"
)

// WantScreenToAgree screens records, commits them one at a time, and checks
// that each one screened out is refused in the same words. It returns the rows
// that were screened out and those that were refused.
func (r *Route) WantScreenToAgree(records ...string) (screened, refused []int32) {
	t := r.db.t
	t.Helper()
	found := r.Screen(records...)
	outcomes := make([]*sinks.Rejection, len(records))
	for i, record := range records {
		err := r.db.Commit(r.Change(record))
		outcomes[i], _ = errors.AsType[*sinks.Rejection](err)
		if outcomes[i] != nil {
			refused = append(refused, int32(i))
		} else {
			Check(t, err)
		}
	}
	for _, foreseen := range found {
		if outcome := outcomes[foreseen.Row]; outcome == nil || outcome.Failure != foreseen.Failure {
			t.Errorf("%s is screened out with %+v, but committing it gives %#v", records[foreseen.Row], foreseen.Failure, outcome)
		}
		screened = append(screened, foreseen.Row)
	}
	slices.Sort(screened)
	return screened, refused
}

func (s suite) TestScreenReportsNothingThatAnEarlierRecordCures(t *testing.T) {
	db := s.Start(t, "CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n BETWEEN 0 AND 9), v text NOT NULL); INSERT INTO t VALUES (1, 0, ''), (2, 9, '')")
	_, refused := db.Route(Delta).WantScreenToAgree(
		`{"id":1,"n":5}`, `{"id":1,"n":-5}`,
		`-{"id":2}`, `{"id":2,"n":9,"v":""}`,
		`{"id":3,"v":""}`, `{"id":3,"n":1}`,
		`{"id":4,"n":1}`, `{"id":5,"n":10,"v":""}`)
	wantSame(t, []int32{6, 7}, refused)
}

func (s suite) TestScreenBlamesNoCheckForWhatAGeneratedColumnRefuses(t *testing.T) {
	db := s.Start(t, `CREATE TABLE t (id integer PRIMARY KEY, total integer, n integer CHECK (n > 0),
		price smallint GENERATED ALWAYS AS (total / n) STORED)`)
	route := db.Route(Upsert)
	route.WantScreenToAgree(`{"id":1,"total":6,"n":0}`, `{"id":2,"total":6,"n":2}`)
	route.WantScreenToAgree(`{"id":3,"total":100000,"n":-1}`, `{"id":4,"total":6,"n":2}`)
	screened, _ := route.WantScreenToAgree(`{"id":5,"total":6,"n":2}`, `{"id":6,"total":6,"n":-2}`)
	wantSame(t, []int32{1}, screened)
}
