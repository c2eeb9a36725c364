package main

import (
	"bytes"

	"cordon/bench/orders"
)

// A recordFunc returns the nth record, counting from 1, and adds to what is expected.
type recordFunc func(n int64, want *outcome) (key, value []byte)

// shaped gives good rows with new keys.
func shaped(s *shape) recordFunc {
	return func(n int64, want *outcome) (key, value []byte) {
		order := orders.New(n)
		want.addRow(order.Cents)
		return order.Key(), s.json(order)
	}
}

// poisoned gives orders with new keys, of which a share are bad.
func poisoned(share float64) recordFunc {
	return func(n int64, want *outcome) (key, value []byte) {
		order, value, good := orders.Poisoned(n, share, orders.Order.JSON)
		if good {
			want.addRow(order.Cents)
		} else {
			want.letters++
		}
		return order.Key(), value
	}
}

// duplicated gives orders of which a share have the note of the row that uniqueNotes adds. Only the database can see that.
func duplicated(share float64) recordFunc {
	return func(n int64, want *outcome) (key, value []byte) {
		order := orders.New(n)
		if n == 1 {
			want.rows++
		}
		if orders.Chance(n) < share {
			order.Note = "taken"
			want.letters++
		} else {
			want.addRow(order.Cents)
		}
		return order.Key(), order.JSON()
	}
}

// orphaned gives orders of which 1% have a customer that does not exist.
func orphaned(n int64, want *outcome) (key, value []byte) {
	order := orders.New(n)
	if orders.Chance(n) < 0.01 {
		order.Customer = -1
		want.letters++
	} else {
		want.addRow(order.Cents)
	}
	return order.Key(), order.JSON()
}

// rewritten goes through the same orders again and again, too far apart to meet in a batch.
func rewritten(n int64, want *outcome) (key, value []byte) {
	const distinct = 100_000
	order := orders.New(n)
	order.ID = 1 + (n-1)%distinct
	if n > distinct {
		want.cents -= orders.New(n - distinct).Cents
	} else {
		want.rows++
	}
	want.cents += order.Cents
	return order.Key(), order.JSON()
}

const accounts = 10_000

// onAccount returns an order for an account at random, once each has been opened. The first account takes a share of them all.
func onAccount(n int64, hot float64, want *outcome) orders.Order {
	order := orders.New(n)
	if n > accounts {
		order.ID = 1 + int64(max(0, orders.Chance(n)-hot)/(1-hot)*accounts)
	} else {
		want.rows++
	}
	return order
}

func delta(hot float64) recordFunc {
	return func(n int64, want *outcome) (key, value []byte) {
		order := onAccount(n, hot, want)
		want.cents += order.Cents
		return order.Key(), order.JSON()
	}
}

// moves takes each account round its states.
func moves(hot float64) recordFunc {
	latest := map[int64]orders.Order{}
	next := map[string]string{"": "new", "new": "paid", "paid": "shipped", "shipped": "new"}
	return func(n int64, want *outcome) (key, value []byte) {
		order := onAccount(n, hot, want)
		before := latest[order.ID]
		order.Status = next[before.Status]
		want.cents += order.Cents - before.Cents
		latest[order.ID] = order
		return order.Key(), order.JSON()
	}
}

// mistyped gives letters that know their key, row and columns, which are the dearest to keep.
func mistyped(n int64, want *outcome) (key, value []byte) {
	order := orders.New(-n)
	want.letters++
	return order.Key(), bytes.Replace(order.JSON(), []byte(`"created_at":"`), []byte(`"created_at":"on `), 1)
}
