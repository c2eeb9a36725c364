package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"cordon/policy"
	"cordon/sinks"
)

// Counting a million distinct keys takes a database seconds. Key IDs are
// hashes, so a slice of their index is a fair sample of the keys, and where
// that shows very many, their number is estimated from it.
const (
	sampleOneIn = 64
	// enoughSampled gives an error of about 5%.
	enoughSampled = 400
)

// A KeyCount is a number of distinct keys. Those of two topics differ, even if they are spelt alike.
type KeyCount struct {
	Keys      int64 `json:"keys"`
	Estimated bool  `json:"keys_estimated,omitempty"`
}

// sampleKeys returns the estimated number of keys for each cause that has very many.
// The columns are causeColumns or, to count all keys as of one cause, noCause.
func (s *Service) sampleKeys(ctx context.Context, where sinks.Query, columns string) (map[policy.Failure]int64, error) {
	q := and(where, "")
	var ranges []string
	for _, id := range []policy.ID{policy.KeyID([]byte{0}), policy.RowID(nil)} {
		ranges = append(ranges, fmt.Sprintf("key_id >= %s AND key_id < %s", q.Param([]byte{id[0]}), q.Param([]byte{id[0], 256 / sampleOneIn})))
	}
	q = q.Prepend(fmt.Sprintf("SELECT %s, count(DISTINCT key_id) * %d FROM cordon_letters ", columns, sampleOneIn)).
		Append("(" + strings.Join(ranges, " OR ") + ") GROUP BY 1, 2, 3, source_topic")
	estimates, err := s.countsByCause(ctx, q)
	maps.DeleteFunc(estimates, func(_ policy.Failure, keys int64) bool { return keys < enoughSampled*sampleOneIn })
	return estimates, err
}

type sighting struct {
	at      time.Time
	message string
}

func (s *Service) sightings(ctx context.Context, ids []int64) (map[int64]sighting, error) {
	seen := map[int64]sighting{}
	query := sinks.Query{SQL: "SELECT id, created_at, COALESCE(message, '') FROM cordon_letters WHERE id IN " + sinks.NumberList(ids)}
	return seen, s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var id int64
		var one sighting
		err := row.Scan(&id, &one.at, &one.message)
		if s.readOnly {
			one.message = ""
		}
		seen[id] = sighting{one.at.UTC(), one.message}
		return err
	})
}

// A Tally is the pipeline's letters in sum.
type Tally struct {
	Letters map[policy.Status]int64 `json:"letters"`
	// KeyCount is the keys that have an open letter.
	KeyCount
	// OldestOpen is when the oldest open letter was made.
	OldestOpen time.Time `json:"oldest_open,omitzero"`
}

// isHead holds for a letter that stands for its key. A held one's key is counted by its head,
// unless a replay has taken that. Then the job counts it.
const isHead = "closed_at IS NULL AND status <> 'held'"

func (s *Service) tally(ctx context.Context) (Tally, error) {
	all := sinks.Query{SQL: "WHERE pipeline = $1", Args: []any{s.Engine.Pipeline}}
	estimates, err := s.sampleKeys(ctx, and(all, isHead), noCause)
	if err != nil {
		return Tally{}, err
	}
	estimate, many := estimates[policy.Failure{}]
	t, oldest, err := s.countLetters(ctx, all, !many)
	if err != nil {
		return t, err
	}
	if many {
		var open int64
		for _, status := range openStatuses {
			open += t.Letters[status]
		}
		t.KeyCount = KeyCount{min(open, estimate), true}
	}
	replays, err := s.unfinishedReplays(ctx)
	if err != nil {
		return t, err
	}
	for _, replay := range replays {
		t.Keys += replay.Part.KeysBegun
	}
	seen, err := s.sightings(ctx, []int64{oldest})
	t.OldestOpen = seen[oldest].at
	return t, err
}

// countLetters counts by status, and the heads' keys if asked to. It also returns the id of the oldest open letter.
func (s *Service) countLetters(ctx context.Context, where sinks.Query, withKeys bool) (t Tally, oldest int64, err error) {
	key := "NULL"
	if withKeys {
		key = "CASE WHEN " + isHead + " THEN key_id END"
	}
	query := where.Prepend("SELECT status, " + key + " AS k, source_topic, count(*), min(id) FROM cordon_letters ").Append(" GROUP BY 1, 2, 3")
	t.Letters = map[policy.Status]int64{}
	keys := map[[2]string]bool{}
	err = s.sink().Query(ctx, query, func(row sinks.Scanner) error {
		var status policy.Status
		var key []byte
		var topic string
		var count, first int64
		err := row.Scan(&status, &key, &topic, &count, &first)
		t.Letters[status] += count
		if status.Open() {
			oldest = min(cmp.Or(oldest, first), first)
		}
		if key != nil {
			keys[[2]string{topic, string(key)}] = true
		}
		return err
	})
	t.Keys = int64(len(keys))
	return t, oldest, err
}
