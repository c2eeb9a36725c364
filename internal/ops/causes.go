package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"cordon/policy"
	"cordon/sinks"
)

// A Cause is the letters that failed alike.
type Cause struct {
	Cause   string `json:"cause"`
	Letters int64  `json:"letters"`
	KeyCount
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Example is the id of the latest, and Message what it says.
	Example int64  `json:"example"`
	Message string `json:"message"`

	failure policy.Failure
	first   int64
}

// MostCauses bounds the answer where every letter has a cause of its own, as with made-up field names.
const MostCauses = 100

const (
	causeColumns = "class, code, subject"
	noCause      = "NULL, NULL, NULL"
)

// scanCause reads a row that begins with causeColumns.
func scanCause(row sinks.Scanner, rest ...any) (policy.Failure, error) {
	var class, code, subject []byte
	err := row.Scan(append([]any{&class, &code, &subject}, rest...)...)
	return policy.Failure{Class: policy.Class(class), Code: string(code), Subject: string(subject)}, err
}

func (s *Service) countsByCause(ctx context.Context, query sinks.Query) (map[policy.Failure]int64, error) {
	counts := map[policy.Failure]int64{}
	return counts, s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var count int64
		failure, err := scanCause(row, &count)
		counts[failure] += count
		return err
	})
}

// A Survey is the letters that a filter selects, in sum. It counts no keys.
type Survey struct {
	Tally
	// Causes are the commonest, in that order.
	Causes []Cause
	// First is the lowest id.
	First int64
}

// Survey sums up letters, by default the open ones. It reads them once, since that takes a database half a second a million.
func (s *Service) Survey(ctx context.Context, f Filter) (Survey, error) {
	where, err := s.where(ctx, f, openStatuses)
	if err != nil {
		return Survey{}, err
	}
	return s.survey(ctx, where)
}

func (s *Service) survey(ctx context.Context, where sinks.Query) (Survey, error) {
	v := Survey{Tally: Tally{Letters: map[policy.Status]int64{}}, Causes: []Cause{}}
	var oldest int64
	query := where.Prepend("SELECT " + causeColumns + ", status, count(*), min(id), max(id) FROM cordon_letters ").Append(" GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 1, 2, 3")
	err := s.sink().Query(ctx, query, func(row sinks.Scanner) (err error) {
		var status policy.Status
		var c Cause
		c.failure, err = scanCause(row, &status, &c.Letters, &c.first, &c.Example)
		v.Letters[status] += c.Letters
		v.First = min(cmp.Or(v.First, c.first), c.first)
		if status.Open() {
			oldest = min(cmp.Or(oldest, c.first), c.first)
		}
		v.add(c)
		return err
	})
	if err != nil {
		return v, err
	}
	slices.SortStableFunc(v.Causes, func(a, b Cause) int { return cmp.Compare(b.Letters, a.Letters) })
	ids := []int64{oldest}
	for _, c := range v.Causes {
		ids = append(ids, c.first, c.Example)
	}
	seen, err := s.sightings(ctx, ids)
	v.OldestOpen = seen[oldest].at
	for i := range v.Causes {
		c := &v.Causes[i]
		c.FirstSeen = seen[c.first].at
		c.LastSeen = seen[c.Example].at
		c.Message = seen[c.Example].message
	}
	return v, err
}

// add takes in a cause's letters of one status.
func (v *Survey) add(part Cause) {
	if i := slices.IndexFunc(v.Causes, func(c Cause) bool { return c.failure == part.failure }); i >= 0 {
		c := &v.Causes[i]
		c.Letters += part.Letters
		c.first = min(c.first, part.first)
		c.Example = max(c.Example, part.Example)
	} else if part.failure.Class != "" && len(v.Causes) < MostCauses {
		part.Cause = part.failure.Cause()
		v.Causes = append(v.Causes, part)
	}
}

// Causes returns the commonest causes, by default among the open letters.
func (s *Service) Causes(ctx context.Context, f Filter) ([]Cause, error) {
	survey, err := s.Failed(ctx, f)
	return survey.Causes, err
}

// Failed is a Survey of only the letters that have a cause, with each cause's keys.
func (s *Service) Failed(ctx context.Context, f Filter) (Survey, error) {
	where, err := s.where(ctx, f, openStatuses)
	if err != nil {
		return Survey{}, err
	}
	where = and(where, "class IS NOT NULL")
	survey, err := s.survey(ctx, where)
	if err != nil {
		return survey, err
	}
	return survey, s.countKeys(ctx, where, survey.Causes)
}

// countKeys is a query of its own, since with it the database would count the letters on one core.
func (s *Service) countKeys(ctx context.Context, where sinks.Query, causes []Cause) error {
	estimates, err := s.sampleKeys(ctx, where, causeColumns)
	exact := and(where, "key_id IS NOT NULL")
	var terms []string
	for i := range causes {
		c := &causes[i]
		if keys, many := estimates[c.failure]; many {
			c.KeyCount = KeyCount{min(keys, c.Letters), true}
			continue
		}
		// In the words of the ledger's index, so that a small cause beside a huge one costs no second scan.
		subject := " IS NULL"
		if c.failure.Subject != "" {
			subject = " = " + strings.Replace(sinks.IndexedSubject, "subject", exact.Param(c.failure.Subject), 1)
		}
		terms = append(terms, "class = "+exact.Param(string(c.failure.Class))+" AND code = "+exact.Param(c.failure.Code)+" AND "+sinks.IndexedSubject+subject)
	}
	if err != nil || len(terms) == 0 {
		return err
	}
	byKey := exact.Prepend("SELECT " + causeColumns + ", key_id FROM cordon_letters ").Append(" AND (" + strings.Join(terms, " OR ") + ") GROUP BY 1, 2, 3, 4, source_topic")
	counts, err := s.countsByCause(ctx, byKey.Prepend("SELECT "+causeColumns+", count(*) FROM (").Append(") by_key GROUP BY 1, 2, 3"))
	for i := range causes {
		if c := &causes[i]; !c.Estimated {
			c.Keys = counts[c.failure]
		}
	}
	return err
}
