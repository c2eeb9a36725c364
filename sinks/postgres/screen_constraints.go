package postgres

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"cordon/policy"
	"cordon/sinks"
)

// addConstraints tests the constraints, in order, as far as their columns are known.
func (sc *screen) addConstraints() {
	for i := range sc.Constraints {
		c := &sc.Constraints[i]
		all := func(is func(column int) bool) bool {
			return !slices.ContainsFunc(c.Columns, func(column int) bool { return !is(column) })
		}
		foreseen := all(func(column int) bool { return !sc.unforeseeable(column) })
		numbered := all(func(column int) bool { return sc.absent(column) && sc.Columns[column].Counted() })
		unset := all(func(column int) bool { return sc.absent(column) && sc.Columns[column].Default == "" })
		given := all(func(column int) bool { return sc.coverage(column) == inAll && !sc.Adds[column] })
		switch {
		case c.Name == sc.KeyName && (sc.Semantics != policy.Append || numbered): // it cannot fail
		case !c.Plain || !foreseen:
			return
		case unset && c.Terms == nil: // nor can this
		case len(sc.Key) == 0 && c.Parent == "":
			return
		case c.Terms != nil:
			sc.addUniqueTerms(c)
			return // a row that passes may yet have a rival in the batch, and fail on that first
		case !given:
			return
		case c.Parent == "":
			sc.addUnique(c, sc.rivalStays(sc.equal(c.Columns, nil)))
		default:
			sc.addForeignKey(c)
		}
	}
}

// equal compares some of the screened row's columns with those of table x.
func (sc *screen) equal(columns []int, names []string) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		terms[i] = "x." + sc.name(column)
		if names != nil {
			terms[i] = "x." + sinks.Quote(names[i])
		}
		terms[i] += " = r." + sc.name(column)
	}
	sc.look(columns...)
	return strings.Join(terms, " AND ")
}

// rivalStays says whether the other stored row that meets a condition is one that the batch leaves alone. It is NULL if there is none.
func (sc *screen) rivalStays(where string) string {
	if sc.Semantics != policy.Append {
		where += " AND NOT (" + sc.equal(sc.Key, nil) + ")"
	}
	keys := make([]string, len(sc.Key))
	for i, column := range sc.Key {
		keys[i] = "x." + sc.name(column)
	}
	// As a value, and not in EXISTS, the planner cannot turn it into a hash of the whole table.
	return fmt.Sprintf("(SELECT (%s) NOT IN (TABLE cordon_touched) FROM %s x WHERE %s)", strings.Join(keys, ", "), sc.SQLName, where)
}

func (sc *screen) addUnique(c *sinks.Constraint, fails string) {
	sc.tests = append(sc.tests, test{fails: fails, orUnsure: true, failure: violation(sc.Table, c), after: slices.Clone(sc.uniques)})
	sc.uniques = append(sc.uniques, c)
}

// addUniqueTerms works the terms out first, since beside the stored rows their bare names mean those.
func (sc *screen) addUniqueTerms(c *sinks.Constraint) {
	own, same := make([]string, len(c.Terms)), "("+c.Where+")"
	for i, term := range c.Terms {
		own[i] = fmt.Sprintf("%s AS cordon_term%d", term, i)
		same += fmt.Sprintf(" AND (%s) %s cordon_term%d", term, c.Equals[i], i)
	}
	sc.look(c.Columns...)
	sc.addUnique(c, fmt.Sprintf("CASE WHEN %s THEN (SELECT %s FROM (SELECT %s) own) END", c.Where, sc.rivalStays(same), strings.Join(own, ", ")))
}

func (sc *screen) addForeignKey(c *sinks.Constraint) {
	var terms []string
	for _, column := range c.Columns {
		terms = append(terms, "r."+sc.name(column)+" IS NOT NULL")
	}
	terms = append(terms, fmt.Sprintf("(SELECT true FROM %s x WHERE %s LIMIT 1) IS NULL", c.Parent, sc.equal(c.Columns, c.ParentColumns)))
	// The server's own check sees rows that a policy hides, and is not made for a value that stays as it is.
	sure := fmt.Sprintf("NOT row_security_active(%s::text) AND current_setting('session_replication_role') <> 'replica'", literal(c.Parent))
	if sc.Semantics != policy.Append {
		sure += fmt.Sprintf(" AND (SELECT true FROM %s x WHERE %s AND %s) IS NULL", sc.SQLName, sc.equal(sc.Key, nil), sc.equal(c.Columns, nil))
	}
	fails := fmt.Sprintf("CASE WHEN %s THEN %s END", strings.Join(terms, " AND "), sure)
	sc.tests = append(sc.tests, test{fails: fails, orUnsure: true, failure: violation(sc.Table, c), after: sc.uniques})
}

// rivals knows which records share a unique value with another, and so might fail on that first.
type rivals struct {
	change *sinks.Change
	counts map[*sinks.Constraint]map[string]int
}

func (r *rivals) have(row int32, c *sinks.Constraint) bool {
	rows := r.change.Rows
	value := func(row int32) (text []byte, known bool) {
		for _, column := range c.Columns {
			if rows.Presence(row, column) != sinks.Present {
				return nil, false
			}
			text = rows.AppendCanonical(text, row, column)
		}
		return text, true
	}
	if r.counts[c] == nil {
		r.counts[c] = make(map[string]int, len(r.change.Apply))
		for _, other := range r.change.Apply {
			if text, known := value(other); known {
				r.counts[c][string(text)]++
			} else if rows.Ops[other] == sinks.Write && slices.ContainsFunc(c.Columns, func(column int) bool { return rows.Presence(other, column) == sinks.Absent }) {
				r.counts[c][""]++ // its stored row or a default may make it anything
			}
		}
	}
	text, known := value(row)
	return known && r.counts[c][string(text)]+r.counts[c][""] > 1
}

// suspects are the tables whose unique constraints or foreign keys have failed lately.
type suspects struct{ failedAt sync.Map }

func (s *suspects) add(t *sinks.Table) { s.failedAt.Store(t.SQLName, time.Now()) }

func (s *suspects) has(t *sinks.Table) bool {
	value, _ := s.failedAt.Load(t.SQLName)
	at, _ := value.(time.Time)
	return time.Since(at) < time.Minute
}
