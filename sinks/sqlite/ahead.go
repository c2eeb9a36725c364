package sqlite

import (
	"context"
	"sync"

	"cordon/sinks"
)

// A lot is the bindings of some statements, which are handed over together.
type lot struct {
	bindings [16]binding
	// records is how many each has, up to the last that is in use.
	records []int
}

var lots = sync.Pool{New: func() any { return new(lot) }}

// lotsAhead keeps the writer busy while the other core does something else for a few milliseconds.
const lotsAhead = 8

// writeAhead writes blindly what another goroutine binds, which leaves the one writer to SQLite alone.
// It returns how many records it has written. It leaves the rest at a delete, or at a statement that is refused.
func (w *writer) writeAhead(ctx context.Context, some []int32) (written int, err error) {
	binderCtx, stop := context.WithCancel(ctx)
	bound := make(chan *lot, lotsAhead)
	own := w.binding
	go bindLots(binderCtx, w.rows, some, bound)
	statementCtx := context.WithoutCancel(ctx)
	for l := range bound {
		for i := 0; err == nil && i < len(l.records); i++ {
			w.binding = &l.bindings[i]
			if err = w.execBlindly(statementCtx); err == nil {
				written += l.records[i]
			} else {
				stop()
			}
		}
		lots.Put(l)
	}
	stop()
	w.binding = own
	if err != nil && w.mayRetry(statementCtx, err) {
		return written, nil
	}
	return written, err
}

func bindLots(ctx context.Context, rows *sinks.Rows, some []int32, bound chan<- *lot) {
	defer close(bound)
	more := func() bool { return len(some) > 0 && rows.Ops[some[0]] == sinks.Write }
	for more() && ctx.Err() == nil {
		l, _ := lots.Get().(*lot)
		l.records = l.records[:0]
		for more() && len(l.records) < len(l.bindings) {
			b := &l.bindings[len(l.records)]
			b.Target, b.rows = rows.Target, rows
			n := b.bindRun(some)
			l.records = append(l.records, n)
			some = some[n:]
		}
		bound <- l
	}
}
