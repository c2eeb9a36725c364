package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"cordon/internal/testenv"
)

// books are what the table and the letters should be, worked out without cordon.
// Account n is in partition n % partitions.
type books struct {
	// accounts is how many pay spreads its payments over.
	accounts int
	// random has a fixed seed.
	random   *rand.Rand
	balances map[string]int
	// letters has the statuses of each account's open letters, in log order.
	letters map[string][]string
}

func newBooks() books {
	return books{accounts: 24, random: rand.New(rand.NewPCG(1, 2)), balances: map[string]int{}, letters: map[string][]string{}}
}

func accountID(account int) string { return fmt.Sprintf("%s-%05d", secret, account) }

// record makes a record that the books do not know of. Its fields are the inside of a JSON object.
func (r *rig) record(account int, fields string) *kgo.Record {
	id := accountID(account)
	return &kgo.Record{Topic: r.name, Partition: int32(account) % r.partitions, Key: []byte(id), Value: fmt.Appendf(nil, `{"id":%q,%s}`, id, fields)}
}

// payment makes a record that should be applied, or held if its account has letters.
func (r *rig) payment(account, amount int, moreFields ...string) *kgo.Record {
	if id := accountID(account); r.letters[id] != nil {
		r.letters[id] = append(r.letters[id], "held")
	} else {
		r.balances[id] += amount
	}
	return r.record(account, strings.Join(append(moreFields, fmt.Sprint(`"balance":`, amount)), ","))
}

// bad makes a record that should be diverted, or held if its account has letters.
func (r *rig) bad(account int, fields string) *kgo.Record {
	id, status := accountID(account), "diverted"
	if r.letters[id] != nil {
		status = "held"
	}
	r.letters[id] = append(r.letters[id], status)
	return r.record(account, fields)
}

func memo(text string) string { return fmt.Sprintf(`"memo":%q`, text) }

func (r *rig) produce(records ...*kgo.Record) {
	r.t.Helper()
	r.produceWith(nil, records...)
}

func (r *rig) produceWith(options []kgo.Opt, records ...*kgo.Record) {
	r.t.Helper()
	options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(r.t, testenv.Produce(r.t.Context(), r.kafka.Addr(), slices.Values(records), options...))
}

// payments makes n payments, to each account in turn.
func (r *rig) payments(n int) []*kgo.Record {
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = r.payment(i%r.accounts, 1+r.random.IntN(1000))
	}
	return records
}

// pay produces n payments.
func (r *rig) pay(n int) {
	r.t.Helper()
	r.produce(r.payments(n)...)
}

// poison produces a record for each account whose amount is no number.
func (r *rig) poison(accounts ...int) {
	r.t.Helper()
	var records []*kgo.Record
	for _, account := range accounts {
		records = append(records, r.bad(account, `"balance":"`+secret+`"`))
	}
	r.produce(records...)
}

// settle waits until every partition runs, is at its end and has nothing left to retry. Then it checks the books.
func (r *rig) settle() {
	r.t.Helper()
	r.await(`SELECT next_offset || coalesce(' ' || halt_reason, '') FROM cordon_positions ORDER BY source_partition`, r.ends())
	r.await(`SELECT count(*) FROM cordon_letters WHERE status = 'retrying'`, "0")
	r.check()
}

// check compares the table and the open letters with the books.
func (r *rig) check() {
	r.t.Helper()
	var want []string
	for _, id := range slices.Sorted(maps.Keys(r.balances)) {
		want = append(want, fmt.Sprint(id, " ", r.balances[id]))
	}
	r.compare("balances", want, `SELECT id, balance FROM accounts ORDER BY id`)
	want = nil
	for _, id := range slices.Sorted(maps.Keys(r.letters)) {
		want = append(want, id+" "+strings.Join(r.letters[id], ","))
	}
	r.compare("open letters", want, `SELECT convert_from(record_key, 'UTF8'), string_agg(status, ',' ORDER BY source_partition, seq)
		FROM cordon_letters WHERE closed_at IS NULL GROUP BY 1 ORDER BY 1`)
	r.expect(`SELECT sum(open_letters) - (SELECT count(*) FROM cordon_letters WHERE closed_at IS NULL) FROM cordon_positions`, "0")
}

func (r *rig) compare(what string, want []string, sql string) {
	r.t.Helper()
	if diff := cmp.Diff(strings.Join(want, "\n"), r.query(sql)); diff != "" {
		r.t.Fatalf("the %s are wrong (-want +got):\n%s", what, diff)
	}
}
