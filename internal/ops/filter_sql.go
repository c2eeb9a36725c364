package ops

import (
	"context"
	"strings"

	"cordon/policy"
	"cordon/sinks"
)

// maxFilterValues keeps a query within every database's limits. Ids are not counted.
const maxFilterValues = 200

// where returns the filter as a WHERE clause. If it names neither ids nor statuses, it selects the usual ones.
func (s *Service) where(ctx context.Context, f Filter, usual []policy.Status) (sinks.Query, error) {
	q := &sinks.Query{}
	terms := []string{"pipeline = " + q.Param(s.Engine.Pipeline)}
	var ids []int64
	for _, typed := range f.IDs {
		id, err := parseID(typed)
		if err != nil {
			return *q, err
		}
		ids = append(ids, id)
	}
	if len(ids) > 0 {
		terms = append(terms, "id IN "+sinks.NumberList(ids))
	} else if len(f.Status) == 0 {
		terms = append(terms, statusIn(usual...))
	}
	keys, err := s.keySearch(ctx, f)
	if err != nil {
		return *q, err
	}
	for _, c := range s.criteria(ctx, q, f, keys) {
		if len(c.values) == 0 {
			continue
		}
		term, err := c.anyOf()
		if err != nil {
			return *q, err
		}
		terms = append(terms, term)
	}
	q.SQL = "WHERE " + strings.Join(terms, " AND ")
	return *q, nil
}

// A criterion is one of a filter's fields, and how each of its values is said in SQL.
type criterion struct {
	values []string
	term   func(typed string) (string, error)
}

// criteria returns all of a filter's but its ids. Their terms add parameters to q.
func (s *Service) criteria(ctx context.Context, q *sinks.Query, f Filter, keys keySearch) []criterion {
	equals := func(column string) func(string) (string, error) {
		return func(typed string) (string, error) { return column + " = " + q.Param(sinks.Storable(typed)), nil }
	}
	made := func(comparison string) func(string) (string, error) {
		return func(typed string) (string, error) {
			t, err := ParseTime(typed)
			return "created_at " + comparison + " " + q.Param(t), err
		}
	}
	return []criterion{
		{f.Since, made(">=")},
		{f.Until, made("<")},
		{f.Status, statusTerm},
		{f.Class, func(typed string) (string, error) { return causeTerm(q, typed) }},
		{f.Cause, func(typed string) (string, error) { return causeTerm(q, typed) }},
		{f.Key, func(typed string) (string, error) { return s.keyTerm(ctx, q, typed, keys) }},
		{f.KeyOf, func(typed string) (string, error) { return s.keyOfTerm(ctx, q, typed) }},
		{f.Topic, equals("source_topic")},
		{f.Partition, func(typed string) (string, error) {
			n, err := parsePartition(typed)
			return "source_partition = " + q.Param(n), err
		}},
		{f.SchemaID, equals("schema_id")},
		{f.Version, equals("cordon_version")},
	}
}

// anyOf returns the condition that a letter has one of the values.
func (c criterion) anyOf() (string, error) {
	if len(c.values) > maxFilterValues {
		return "", Refusef("a filter takes at most %d values", maxFilterValues)
	}
	var choices []string
	for _, typed := range c.values {
		term, err := c.term(typed)
		if err != nil {
			return "", err
		}
		choices = append(choices, term)
	}
	return "(" + strings.Join(choices, " OR ") + ")", nil
}

// and returns a clause with one more condition. The original is left as it was.
func and(where sinks.Query, condition string) sinks.Query {
	return where.Append(" AND " + condition)
}

func statusIn(statuses ...policy.Status) string {
	words := make([]string, len(statuses))
	for i, status := range statuses {
		words[i] = "'" + string(status) + "'"
	}
	return "status IN (" + strings.Join(words, ", ") + ")"
}

func statusTerm(typed string) (string, error) {
	status, err := word("status", typed, append([]policy.Status{"open", "closed", "all"}, allStatuses...))
	if group, ok := map[policy.Status][]policy.Status{"open": openStatuses, "closed": closedStatuses, "all": allStatuses}[status]; ok {
		return statusIn(group...), nil
	}
	return statusIn(status), err
}

func causeTerm(q *sinks.Query, typed string) (string, error) {
	parts := strings.SplitN(sinks.Storable(typed), "/", 3)
	class, err := word("class", parts[0], policy.Classes)
	term := "class = " + q.Param(string(class))
	if len(parts) > 1 {
		term += " AND lower(code) = " + q.Param(strings.ToLower(parts[1]))
	}
	if len(parts) > 2 {
		term += " AND subject = " + q.Param(parts[2])
	}
	return term, err
}
