package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// aged makes a payment that the books do not know of, with a timestamp of a while ago.
func (r *rig) aged(account int, amount string, ago time.Duration) *kgo.Record {
	record := r.record(account, `"balance":`+amount)
	record.Timestamp = time.Now().Add(-ago)
	return record
}

func stateOf(account, balance int) string {
	return fmt.Sprintf(`{"id":%q,"balance":%d}`, accountID(account), balance)
}

func TestReconcileWhileThePartitionLags(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.produce(r.aged(0, "100", time.Hour), r.aged(0, `"5?"`, time.Hour))
	r.awaitEnds()
	d.do(fine, "cordon pause --yes")
	r.produce(r.aged(0, "20", time.Hour), r.aged(1, "3", time.Hour), r.aged(0, "1000", 0))

	reconcile := fmt.Sprintf("echo '%s' | cordon reconcile --from - --reason audit --yes", stateOf(0, 125))
	d.do(failed, "%s", reconcile).says("--as-of")
	d.do(failed, "%s --as-of 2999-01-01T00:00:00Z", reconcile).says("ahead of this instance's clock")
	waiting := d.shell(t.Context(), reconcile+" --as-of 30m")
	must(t, waiting.Start())
	r.await(`SELECT count(*) FROM cordon_jobs WHERE kind = 'reconcile'`, "1")
	d.do(fine, "cordon jobs").says("must first reach offset 4")
	d.do(fine, "cordon resume --yes")
	must(t, waiting.Wait())
	r.balances[accountID(0)], r.balances[accountID(1)] = 1125, 3
	r.settle()
	d.do(fine, "cordon verify").says("2 reconciled")
}

func TestReconcileFromAQuery(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	d := r.serve()
	truth := fmt.Sprintf(`CREATE TABLE truth (name text, cents numeric); INSERT INTO truth VALUES ('%s', 50), ('%s', 60), ('%s', 70)`, accountID(0), accountID(1), accountID(2))
	r.exec(truth + `; GRANT ALL ON truth TO {name}`)
	file := filepath.Join(t.TempDir(), "truth.db")
	db, err := sql.Open("sqlite", file)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(truth)
	must(t, err)
	r.produce(r.aged(0, "[]", time.Hour), r.aged(1, "[]", time.Hour), r.aged(0, "1", time.Hour))
	r.awaitEnds()

	const reconcile = `CORDON_SOURCE='%s' cordon reconcile --reason audit --yes --margin 100ms --query "%s"`
	for account, source := range []string{r.sink.String(), "sqlite:" + file} {
		d.do(failed, reconcile, source, "DELETE FROM truth RETURNING name").says("--query failed")
		d.do(failed, reconcile, source, "SELECT * FROM truth WHERE false").says("no rows")
		d.do(failed, reconcile, source, "SELECT name AS id, cents FROM truth").says("state 1 cannot be written", "cents")
		query := fmt.Sprintf("SELECT name AS id, cents AS balance FROM truth WHERE name <> '%s';", accountID(1-account))
		d.do(fine, reconcile, source, query).says("1 state(s) are left out", "1 written")
	}
	d.do(attention, reconcile, r.sink.String(), "SELECT name AS id, cents AS balance FROM truth").says("nothing to do")
	r.balances[accountID(0)], r.balances[accountID(1)] = 50, 60
	r.settle()
	r.expect(`SELECT count(*) FROM truth`, "3")
}

// In each case a cut made by the clock alone would lose a payment, or count one twice.
func TestReconcileRefusesWhatClocksLeaveInDoubt(t *testing.T) {
	t.Parallel()
	const asOf = 30 * time.Minute
	for name, c := range map[string]struct {
		prepare func(*rig)
		code    int
		says    string
	}{
		"a producer's clock is a little behind": {func(r *rig) { r.produce(r.aged(0, "1", asOf+3*time.Second)) }, attention, "within --margin"},
		"a record is published a little late":   {func(r *rig) { r.produce(r.aged(0, "1", asOf-3*time.Second)) }, attention, "within --margin"},
		"another producer's clock is far ahead": {func(r *rig) { r.produce(r.aged(1, "1", 0), r.aged(0, "1", time.Hour)) }, failed, "by its timestamp"},
		"the log has lost the records since": {func(r *rig) {
			r.produce(r.aged(0, "1", 0))
			r.awaitEnds()
			r.deleteRecords(0, 2)
		}, failed, "by its timestamp"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 1)
			d := r.serve()
			r.produce(r.aged(0, "[]", time.Hour))
			at := time.Now().Add(-asOf).Format(time.RFC3339Nano)
			c.prepare(r)
			r.awaitEnds()
			d.do(c.code, "echo '%s' | cordon reconcile --from - --as-of %s --margin 2m --reason audit --yes", stateOf(0, 9), at).says(c.says)
			r.expect(selectStatuses, "diverted 1\nheld 1")
		})
	}
}

func TestReconcileCopiesEveryValueExactly(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.exec(`ALTER TABLE accounts ADD a numeric, ADD b bigint, ADD c timestamptz, ADD d timestamp, ADD e date, ADD f jsonb, ADD g bytea,
			ADD h boolean, ADD i uuid, ADD j int[], ADD k real, ADD l float8, ADD m interval, ADD n time, ADD o jsonb, ADD p text[];
		CREATE TABLE truth (LIKE accounts); GRANT ALL ON truth TO {name};
		INSERT INTO truth VALUES ('` + accountID(0) + `', 5, NULL, 12345678901234567890.123456789, 9007199254740993, '2024-03-01 10:00:00.123456+02',
			'2024-03-01 10:00:00.5', '2024-02-29', '{"n": 0.10000000000000000001, "s": "<&>"}', '\x00ff', true, gen_random_uuid(), '{1,NULL}',
			0.1, 'NaN', '1 day 2 hours', '10:11:12', '"text"', '{"a,b",c}')`)
	d := r.serve()
	r.produce(r.aged(0, "[]", time.Hour))
	r.awaitEnds()
	d.do(fine, `cordon reconcile --source '%s' --query 'TABLE truth' --margin 0 --reason audit --yes`, r.sink.String())
	r.expect(`TABLE accounts`, r.query(`TABLE truth`))
}
