package main

import (
	"fmt"
	"math/rand/v2"

	"cordon/bench/orders"
)

// A table is a workload, and the settings to check on it. cordon bench tries none of those.
type table struct {
	name, create string
	flags        []string
	// share is of --records.
	share float64
	// record returns the nth, counting from 1. A refused one fails the table's CHECK.
	record func(n int64, refused bool) (key, value []byte)
	cases  []setting
	// outage also checks a catch-up, under this share of the capacity.
	outage float64
}

type setting struct {
	batch, connections int
	poison             float64
}

func (s setting) String() string {
	text := fmt.Sprintf("batch %d, %d connection(s)", s.batch, s.connections)
	if s.poison > 0 {
		text += fmt.Sprintf(", %g%% poison", 100*s.poison)
	}
	return text
}

func (s setting) flags() []string {
	return []string{fmt.Sprint("--batch-size=", s.batch), fmt.Sprint("--max-connections=", s.connections)}
}

var tables = []table{
	{name: "orders", create: orders.CreateTable, flags: []string{"--semantics=upsert"}, share: 1, record: order,
		cases: []setting{{600, 3, 0}, {3500, 1, 0}, {7000, 3, 0.005}, {2000, 2, 0.06}}},
	{name: "accounts", create: createAccounts, flags: []string{"--semantics=delta", "--delta-columns=balance"}, share: 0.8, record: payment,
		cases: []setting{{700, 1, 0}, {3000, 3, 0}}, outage: 0.25},
	{name: "events", create: createEvents, flags: []string{"--semantics=append"}, share: 0.3, record: event,
		cases: []setting{{300, 1, 0}, {3500, 3, 0}, {1500, 2, 0.02}}, outage: 0.25},
}

func order(n int64, refused bool) (key, value []byte) {
	o := orders.New(n)
	if refused {
		o.Cents = -o.Cents
	}
	return o.Key(), o.JSON()
}

const createAccounts = `CREATE TABLE accounts (id text PRIMARY KEY, balance numeric(14, 2) NOT NULL CHECK (balance >= 0), memo text)`

// payment goes to one of 20,000 accounts at random.
func payment(n int64, _ bool) (key, value []byte) {
	r := rand.New(rand.NewPCG(uint64(n), 3))
	key = fmt.Appendf(nil, "acct-%d", r.IntN(20_000))
	return key, fmt.Appendf(nil, `{"id":%q,"balance":%d.%02d,"memo":"invoice %d"}`, key, r.IntN(500), r.IntN(100), n)
}

const createEvents = `CREATE TABLE events (id uuid PRIMARY KEY, at timestamptz NOT NULL, user_id bigint NOT NULL, kind text NOT NULL,
	url text, millis integer CHECK (millis >= 0), detail jsonb); CREATE INDEX ON events (user_id, at)`

// event has a random key, a second index and a document, and is about 400 bytes.
func event(n int64, refused bool) (key, value []byte) {
	r := rand.New(rand.NewPCG(uint64(n), 4))
	key = fmt.Appendf(nil, "%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
	millis := 1 + r.IntN(5000)
	if refused {
		millis = -millis
	}
	return key, fmt.Appendf(nil, `{"id":%q,"at":%q,"user_id":%d,"kind":%q,"url":"https://shop.example/items/%d?ref=%x","millis":%d,`+
		`"detail":{"agent":"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/%d.0","session":"%016x","screen":[%d,%d],"tags":["a%d","b%d"]}}`,
		key, orders.New(n).CreatedAt.Format("2006-01-02T15:04:05.000Z"), r.IntN(1_000_000), []string{"view", "click", "buy"}[r.IntN(3)],
		r.IntN(100_000), r.Uint64(), millis, 100+r.IntN(30), r.Uint64(), 800+r.IntN(2000), 600+r.IntN(1000), r.IntN(50), r.IntN(50))
}

// poisoned returns the nth record, and whether it is bad. Of the bad share, half are malformed and half refused.
func (t table) poisoned(n int64, share float64) (key, value []byte, bad bool) {
	roll := rand.New(rand.NewPCG(uint64(n), 5)).Float64()
	bad = roll < share
	refused := roll < share/2
	key, value = t.record(n, refused)
	if bad && !refused {
		value = value[:len(value)*2/3]
	}
	return key, value, bad
}
