package engine

import (
	"context"
	"slices"
	"time"

	"cordon/engine/decode"
	"cordon/sinks"
)

// describe reads a route's table as it is now.
func (e *Engine) describe(ctx context.Context, r *route) (*sinks.Target, error) {
	table, err := r.definition.Ask(ctx, func() (*sinks.Table, error) { return e.Sink.Describe(ctx, r.Table) })
	if sinks.IsNoTable(err) {
		r.table.Store(nil)
	}
	if err != nil {
		return nil, err
	}
	r.table.Store(table)
	r.describedAt.Store(new(time.Now()))
	return e.bind(r, table)
}

// recently is how old a definition may be for a first look at a table. A session
// keeps its own for far longer, and every transaction checks it.
const recently = 5 * time.Second

// describeOnce is describe, unless that has just been done.
func (e *Engine) describeOnce(ctx context.Context, r *route) (*sinks.Target, error) {
	if at, table := r.describedAt.Load(), r.table.Load(); at != nil && table != nil && time.Since(*at) < recently {
		return e.bind(r, table)
	}
	return e.describe(ctx, r)
}

func (e *Engine) bind(r *route, table *sinks.Table) (*sinks.Target, error) {
	for _, other := range e.sharing(r) {
		if err := r.MayShare(&other.Route, table.Name); err != nil {
			return nil, err
		}
	}
	return sinks.Bind(table, r.Meaning)
}

// sharing returns the other routes into a route's table.
func (e *Engine) sharing(r *route) []*route {
	return e.neighbours(r, func(own, other *sinks.Table) bool { return own.Name == other.Name })
}

// neighbours returns the other routes whose table is related to a route's.
func (e *Engine) neighbours(r *route, related func(own, other *sinks.Table) bool) []*route {
	own := r.table.Load()
	return slices.DeleteFunc(e.routes.all(), func(other *route) bool {
		table := other.table.Load()
		return other == r || own == nil || table == nil || !related(own, table)
	})
}

// MayShare returns a Mistake if a route needs an order that two topics into one table do not have.
func (r *Route) MayShare(other *Route, table string) error {
	if !r.Meaning.Semantics.NeedsOneTopic() || r.Meaning.VersionColumn != "" {
		return nil
	}
	return sinks.Mistakef("topics %s and %s both go to table %s, with no order between them; add --version-column, or give each its own table",
		r.Topic, other.Topic, table)
}

// Target describes the table of one of Topics. Its Mistakes are those that Run would find.
func (e *Engine) Target(ctx context.Context, topic string) (*sinks.Target, error) {
	r := e.routes.of(topic)
	target, err := e.describeOnce(ctx, r)
	if err == nil {
		_, err = decode.New(target, r.Decoding)
	}
	return target, err
}
