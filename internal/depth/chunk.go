package depth

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"cordon/policy"
	"cordon/sinks"
)

const (
	// ChunkSize is how many seqs one query may cover.
	ChunkSize = 20_000
	// mostGroups bounds a chunk where every letter has a made-up field of its own. The rest lose their subjects.
	mostGroups = 100
)

// A chunk is the open letters among ChunkSize seqs. Its Keys counts a key once for each letter that is not held.
type chunk struct {
	Depth
	open   int64
	sample []uint64
}

func chunkOf(seq int64) int64 { return (seq - 1) / ChunkSize }

// countChunk leaves out the letters after lastSeq.
func countChunk(ctx context.Context, sink sinks.Querier, id sinks.Partition, number, lastSeq int64) (*chunk, error) {
	where := id.Where("AND seq > $4 AND seq <= $5 AND closed_at IS NULL", number*ChunkSize, min((number+1)*ChunkSize, lastSeq))
	c := &chunk{Depth: Depth{Letters: map[Group]int64{}}}
	oldest := int64(math.MaxInt64)
	groups := where.Prepend("SELECT status, " + CauseColumns + ", count(*), count(CASE WHEN status <> 'held' THEN key_id END), min(seq) FROM cordon_letters ").
		Append(" GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 7")
	err := sink.Query(ctx, groups, func(row sinks.Scanner) error {
		var status policy.Status
		var f policy.Failure
		var letters, heads, first int64
		err := row.Scan(&status, &f.Class, &f.Code, &f.Subject, &letters, &heads, &first)
		if len(c.Letters) >= mostGroups && f.Class == policy.UnknownField {
			f.Subject = ""
		}
		c.Letters[Group{status, f.Class, Cause(f)}] += letters
		c.open += letters
		c.Keys += heads
		if first < oldest {
			oldest, c.OldestCause = first, Cause(f)
		}
		return err
	})
	if err != nil || c.open == 0 {
		return c, err
	}
	made := id.Where("AND seq = $4", oldest).Prepend("SELECT created_at FROM cordon_letters ")
	if err := sink.Query(ctx, made, func(row sinks.Scanner) error { return row.Scan(&c.Oldest) }); err != nil {
		return c, err
	}
	// An id's first byte is a tag, and the rest is a hash.
	query := where.Prepend("SELECT DISTINCT substr(key_id, 2, 8) FROM cordon_letters ").Append(" AND key_id IS NOT NULL ORDER BY 1 LIMIT " + strconv.Itoa(sampleSize))
	return c, sink.Query(ctx, query, func(row sinks.Scanner) error {
		var hash []byte
		err := row.Scan(&hash)
		if len(hash) == 8 {
			c.sample = append(c.sample, binary.BigEndian.Uint64(hash))
		}
		return err
	})
}
