package main

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cordon/bench/orders"
)

// A limit is a database alone, upserting the rows of a clean stream that are already encoded. It shares no code with cordon.
type limit struct {
	dialect *dialect
	stream  *stream
}

func (m limit) String() string { return m.dialect.name + " alone, " + m.stream.name }

type encodedStream struct {
	upserts []upsert
	want    outcome
}

// encode gives each table the rows that its topic has, and lets the tables take turns.
func (m limit) encode(records int) (*encodedStream, error) {
	var encoded encodedStream
	tables, s := m.stream.tables(), m.stream.shape
	pending := make([][][]cell, len(tables))
	for n := 1; n <= records; n++ {
		order, i := orders.New(int64(n)), n%len(tables)
		encoded.want.addRow(order.Cents)
		pending[i] = append(pending[i], s.row(order))
		lastOfTable := n+len(tables) > records
		if len(pending[i]) == s.batch || lastOfTable {
			u, err := m.dialect.encode(tables[i], s, pending[i])
			if err != nil {
				return nil, err
			}
			encoded.upserts = append(encoded.upserts, u)
			pending[i] = pending[i][:0]
		}
	}
	return &encoded, nil
}

func (l *lab) measureLimit(ctx context.Context, m limit) (r result, err error) {
	r.records = m.stream.size(l.Records)
	if l.encoded[m] == nil {
		if l.encoded[m], err = m.encode(r.records); err != nil {
			return r, err
		}
	}
	p, err := l.openPlace(ctx, m.dialect, l.newName())
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, p.drop(ctx)) }()
	if err := p.freshTables(ctx, m.stream, ""); err != nil {
		return r, err
	}
	runtime.GC() // encoding must not be paid for while the clock runs
	stop := l.meter(p)
	started := time.Now()
	err = p.write(ctx, l.encoded[m].upserts)
	r.Took = time.Since(started)
	r.servers = stop()
	if err != nil {
		return r, err
	}
	return r, p.check(ctx, m.stream, l.encoded[m].want, false)
}

func (p *place) write(ctx context.Context, upserts []upsert) error {
	var next atomic.Int64
	var writers errgroup.Group
	for range p.writers {
		writers.Go(func() error {
			conn, err := p.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			for i := next.Add(1); err == nil && i <= int64(len(upserts)); i = next.Add(1) {
				err = upserts[i-1](ctx, conn)
			}
			return err
		})
	}
	return writers.Wait()
}
