package ops

import (
	"context"
	"slices"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

const (
	// mostLookedUp is how many letters' keys are found through the index, and not by a pass over all letters.
	mostLookedUp = 200
	// mostQuicklyGrouped is how many open letters a database groups by key in a quarter of a second.
	mostQuicklyGrouped = 150_000
)

// heldCount is the held letters of a selection's keys.
type heldCount struct {
	byPart    []int64
	total     int64
	uncounted bool
}

func (h *heldCount) add(part int, letters int64) {
	h.byPart[part] = letters
	h.total += letters
}

// takesEveryHead reports whether all other open letters must be held behind a selection's.
func (s *Service) takesEveryHead(ctx context.Context, r Request, sel selection) (bool, error) {
	if len(r.Filter.Values())+len(sel.passedOver) > 0 || r.MaxID > 0 {
		return false, nil
	}
	// The keys that a replay has begun have no head.
	replays, err := s.unfinishedReplays(ctx)
	return len(replays) == 0, err
}

// heldBehind counts in the cheapest way that the selection allows.
func (s *Service) heldBehind(ctx context.Context, r Request, sel selection, positions []sinks.Position) (heldCount, error) {
	held := heldCount{byPart: make([]int64, len(sel.parts))}
	var open int64
	for _, p := range positions {
		open += p.Open.Letters
	}
	if sel.Count == 0 || sel.Count == open && sel.byStatus[policy.Held] == 0 {
		return held, nil
	}
	if sel.Count <= mostLookedUp {
		return s.countHeld(ctx, sel)
	}
	everyHead, err := s.takesEveryHead(ctx, r, sel)
	switch {
	case err != nil:
	case everyHead:
		for _, p := range positions {
			if i := sel.partOf(p.Topic, p.Number); i >= 0 {
				held.add(i, max(0, p.Open.Letters-sel.spans[i].count))
			}
		}
	case r.Preview && r.Quick && open > mostQuicklyGrouped:
		held.uncounted = true
	default:
		return s.countHeld(ctx, sel)
	}
	return held, err
}

// countHeld asks the ledger.
func (s *Service) countHeld(ctx context.Context, sel selection) (held heldCount, err error) {
	held.byPart = make([]int64, len(sel.parts))
	query := sinks.Query{Args: slices.Clone(sel.frozen.Args)}
	var keys string
	if sel.Count <= mostLookedUp {
		if keys, err = s.keysAmong(ctx, &query, *sel.frozen); err != nil {
			return held, err
		}
	}
	// One pass, and no join: right after a flood the database's statistics are of an empty table, and it would nest two loops.
	query.SQL = `SELECT source_topic, source_partition, sum(held) FROM (
		SELECT source_topic, source_partition, count(CASE WHEN status = 'held' THEN 1 END) AS held FROM cordon_letters
		WHERE pipeline = $1 AND closed_at IS NULL` + keys + ` GROUP BY source_topic, source_partition, key_id
		HAVING count(CASE WHEN ` + strings.TrimPrefix(sel.frozen.SQL, "WHERE ") + ` THEN 1 END) > 0) by_key GROUP BY 1, 2`
	err = s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var found sinks.Part
		err := row.Scan(&found.Topic, &found.Number, &found.Expected)
		if i := sel.partOf(found.Topic, found.Number); i >= 0 {
			held.add(i, found.Expected)
		}
		return err
	})
	return held, err
}

// keysAmong returns a further condition for q: the keys of the letters that where selects.
func (s *Service) keysAmong(ctx context.Context, q *sinks.Query, where sinks.Query) (string, error) {
	params := []string{"NULL"}
	err := s.sink().Query(ctx, where.Prepend("SELECT key_id FROM cordon_letters "), func(row sinks.Scanner) error {
		var key []byte
		err := row.Scan(&key)
		params = append(params, q.Param(key))
		return err
	})
	return " AND key_id IN (" + strings.Join(params, ", ") + ")", err
}
