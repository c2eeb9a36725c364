// Package orders is the record that cordon's benchmarks are measured on: seven
// columns, about 190 bytes of JSON.
package orders

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// CreateTable makes the table that orders go to.
const CreateTable = `CREATE TABLE orders (
	id bigint PRIMARY KEY, customer_id integer NOT NULL, status text NOT NULL,
	amount numeric(12, 2) NOT NULL CHECK (amount >= 0), currency text NOT NULL,
	created_at timestamptz NOT NULL, note text)`

// An Order is one row.
type Order struct {
	ID               int64
	Customer         int32
	Status, Currency string
	Cents            int64
	CreatedAt        time.Time
	Note             string
}

var (
	statuses   = []string{"new", "paid", "shipped", "delivered"}
	currencies = []string{"EUR", "USD", "GBP", "JPY"}
	notes      = []string{"leave at the door", "ring the bell twice", "gift wrap, no receipt", "deliver after five"}
)

// New returns the order with an id. It is the same every time.
func New(id int64) Order {
	r := rand.New(rand.NewPCG(uint64(id), 1))
	return Order{
		ID: id, Customer: r.Int32N(1_000_000), Status: statuses[r.IntN(4)], Currency: currencies[r.IntN(4)], Cents: r.Int64N(100_000) + 1,
		CreatedAt: time.UnixMilli(1_700_000_000_000 + id*37).UTC(),
		Note:      fmt.Sprintf("%s; ref %016x-%016x", notes[r.IntN(4)], r.Uint64(), r.Uint64()),
	}
}

// Key returns the order's Kafka key.
func (o Order) Key() []byte { return fmt.Append(nil, o.ID) }

// JSON returns the order's Kafka value.
func (o Order) JSON() []byte {
	sign, cents := "", o.Cents
	if cents < 0 {
		sign, cents = "-", -cents
	}
	return fmt.Appendf(nil, `{"id":%d,"customer_id":%d,"status":%q,"amount":%s%d.%02d,"currency":%q,"created_at":%q,"note":%q}`,
		o.ID, o.Customer, o.Status, sign, cents/100, cents%100, o.Currency, o.CreatedAt.Format("2006-01-02T15:04:05.000Z"), o.Note)
}
