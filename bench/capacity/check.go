package main

import (
	"context"
	"fmt"

	"cordon/internal/term"
)

// check profiles a table on its clean topic, and then goes through its cases in rounds.
func (l *lab) check(ctx context.Context, t table) (all []comparison, err error) {
	topics := map[float64]topic{}
	for _, s := range append([]setting{{}}, t.cases...) {
		if _, filled := topics[s.poison]; !filled {
			if topics[s.poison], err = l.fill(ctx, t, s.poison); err != nil {
				return nil, err
			}
		}
	}
	if _, err := l.runToEnd(ctx, "bench", t, topics[0].name, "--duration", l.Profile.String()); err != nil {
		return nil, err
	}
	for round := range l.Rounds {
		found, err := l.round(ctx, t, topics)
		if err != nil {
			return nil, err
		}
		if round == 0 {
			all = found
			continue
		}
		for i := range all {
			all[i].measured = append(all[i].measured, found[i].measured...)
		}
	}
	return all, nil
}

// round measures each of a table's cases once. Its topics are by their share of poison.
func (l *lab) round(ctx context.Context, t table, topics map[float64]topic) (found []comparison, _ error) {
	for _, s := range t.cases {
		figures, err := l.backlog(ctx, t, topics[s.poison], s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s, err)
		}
		found = append(found, figures...)
	}
	if t.outage > 0 {
		figure, err := l.catchUp(ctx, t)
		if err != nil {
			return nil, fmt.Errorf("the outage: %w", err)
		}
		found = append(found, figure)
	}
	return found, nil
}

// backlog times cordon from its start to its exit at the topic's end.
func (l *lab) backlog(ctx context.Context, t table, from topic, s setting) ([]comparison, error) {
	// At this rate, a day's growth is that of the topic's records.
	plan, err := l.plan(ctx, append(s.flags(), fmt.Sprintf("--rate=%d/day", from.records), fmt.Sprintf("--poison=%g%%", 100*s.poison))...)
	if err != nil {
		return nil, err
	}
	cost, err := l.runToEnd(ctx, "run", t, from.name, append(s.flags(), "--until-end")...)
	if err != nil {
		return nil, err
	}
	var applied, letters, ledger int64
	const sql = `SELECT sum(records_applied), (SELECT count(*) FROM cordon_letters), pg_total_relation_size('cordon_letters') FROM cordon_positions`
	if err := l.query(ctx, sql, &applied, &letters, &ledger); err != nil {
		return nil, err
	}
	if letters != from.bad || applied+letters != from.records {
		return nil, fmt.Errorf("%d records were applied and %d are letters, but the topic has %+v", applied, letters, from)
	}
	all := []comparison{
		{t.name, s.String(), "records/s", term.Count, plan.Capacity, []float64{float64(from.records) / cost.Took.Seconds()}},
		{t.name, s.String(), "memory", term.Size, plan.Memory, []float64{float64(cost.PeakBytes)}},
	}
	if s.poison > 0 {
		all = append(all, comparison{t.name, s.String(), "ledger growth", term.Size, plan.Growth.LedgerPerDay, []float64{float64(ledger)}})
	}
	return all, nil
}
