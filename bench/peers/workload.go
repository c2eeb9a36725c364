package main

import (
	"context"
	"time"

	"cordon/bench/orders"
	"cordon/internal/testenv"
)

type workload struct {
	name, createTable string
	appends           bool
	// poison is the share of bad records.
	poison float64
	// fault, if there is one, strikes so many times, at even steps through the records.
	strikes int64
	fault   func(context.Context, *lab, contestant, run) error
}

// Without a unique key, a record that is written twice shows.
const withoutKey = orders.CreateTable + "; ALTER TABLE orders DROP CONSTRAINT orders_pkey; CREATE INDEX ON orders (id)"

var workloads = []workload{
	{name: "clean", createTable: orders.CreateTable},
	{name: "append", createTable: orders.CreateTable, appends: true},
	{name: "poison-1", createTable: orders.CreateTable, poison: 0.01},
	{name: "outage", createTable: orders.CreateTable, strikes: 1, fault: outage},
	{name: "kill", createTable: withoutKey, appends: true, strikes: 3, fault: kill},
}

func outage(ctx context.Context, l *lab, _ contestant, _ run) error {
	if err := l.postgres.Crash(); err != nil {
		return err
	}
	if !testenv.Sleep(ctx, 15*time.Second) {
		return ctx.Err()
	}
	return l.postgres.Start()
}

func kill(ctx context.Context, _ *lab, c contestant, r run) error {
	if err := c.kill(); err != nil {
		return err
	}
	return c.start(ctx, r)
}
