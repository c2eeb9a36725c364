package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

// A selection is the letters that a request's filter matches, in sum.
type selection struct {
	*draft
	byStatus  map[policy.Status]int64
	overtaken int64
	// passedOver counts the letters that only their status keeps out, but for held ones.
	passedOver map[policy.Status]int64
}

// selectLetters drafts a job on the letters that match a filter and have a status it can work on.
func (s *Service) selectLetters(ctx context.Context, r Request, usual, allowed []policy.Status) (selection, error) {
	sel := selection{draft: &draft{summary: r.Filter.describe()}, byStatus: map[policy.Status]int64{}, passedOver: map[policy.Status]int64{}}
	if len(r.Filter.Values()) == 0 && !r.All {
		return sel, Refusef("say which letters: by id, by a filter, or with --all")
	}
	byDefault := len(r.Filter.IDs)+len(r.Filter.Status) == 0
	where, err := s.candidates(ctx, r, usual, allowed)
	if err != nil {
		return sel, err
	}
	query := where.Prepend("SELECT source_topic, source_partition, status, overtaken, count(*), min(seq), max(seq), max(id) FROM cordon_letters ").
		Append(" GROUP BY 1, 2, 3, 4 ORDER BY 1, 2")
	err = s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var topic string
		var number int32
		var status policy.Status
		var overtaken bool
		var found span
		var last int64
		err := row.Scan(&topic, &number, &status, &overtaken, &found.count, &found.first, &found.last, &last)
		if byDefault && !slices.Contains(usual, status) {
			sel.passedOver[status] += found.count
			return err
		}
		sel.addSpan(topic, number, found)
		sel.byStatus[status] += found.count
		sel.MaxID = max(sel.MaxID, last)
		if overtaken {
			sel.overtaken += found.count
		}
		return err
	})
	if byDefault {
		where = and(where, statusIn(usual...))
	}
	sel.frozen = new(and(where, fmt.Sprint("id <= ", sel.MaxID)))
	sel.summary = fmt.Sprintf("%d letter(s): %s", sel.Count, sel.summary)
	if named := int64(len(slices.Compact(slices.Sorted(slices.Values(r.Filter.IDs))))); sel.Count < named {
		sel.LeftOut = named - sel.Count
		sel.say("%d of the ids are left out: %s takes only letters that exist, match the filters and are %s.", sel.LeftOut, r.Kind, orList(allowed))
	}
	return sel, err
}

// candidates selects the letters that a job can work on, and those that the operator is told it passes over.
func (s *Service) candidates(ctx context.Context, r Request, usual, allowed []policy.Status) (sinks.Query, error) {
	where, err := s.where(ctx, r.Filter, append(slices.Clone(usual), policy.Parked, policy.Retrying))
	if err != nil {
		return where, err
	}
	// No instance would ever take a topic that the pipeline no longer reads.
	topics := []string{"NULL"}
	for _, route := range s.Engine.Topics() {
		topics = append(topics, where.Param(route.Topic))
	}
	where = and(where, statusIn(allowed...)+" AND source_topic IN ("+strings.Join(topics, ", ")+")")
	if r.MaxID > 0 {
		where = and(where, fmt.Sprint("id <= ", r.MaxID))
	}
	return where, nil
}

func orList(statuses []policy.Status) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(statuses), "[]"), " ", ", ")
	if last := strings.LastIndex(list, ", "); last >= 0 {
		return list[:last] + " or " + list[last+2:]
	}
	return list
}

func (sel selection) String() string {
	var counts []string
	for _, status := range allStatuses {
		if n := sel.byStatus[status]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	if len(counts) == 0 {
		return "no letters"
	}
	return fmt.Sprintf("%d letter(s) in %d partition(s) (%s)", sel.Count, len(sel.parts), strings.Join(counts, ", "))
}
