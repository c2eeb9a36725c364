package main

import (
	"context"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// pollEvery is the pause between looks at the ledger, and so about what a latency is overstated by.
const pollEvery = 2 * time.Millisecond

// A sighting is when a position was first seen.
type sighting struct {
	next int64
	at   time.Time
}

// sightings has each partition's, in order.
type sightings map[int32][]sighting

// watchPositions follows the ledger until it accounts for so many records.
func watchPositions(ctx context.Context, p *place, records int) (sightings, error) {
	seen := sightings{}
	for {
		read, err := seen.look(ctx, p)
		if err != nil || read >= int64(records) {
			return seen, err
		}
		time.Sleep(pollEvery)
	}
}

// look notes the positions that have moved, and returns the sum of all.
func (seen sightings) look(ctx context.Context, p *place) (read int64, _ error) {
	rows, err := p.QueryContext(ctx, "SELECT source_partition, next_offset FROM cordon_positions")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var partition int32
		s := sighting{at: time.Now()}
		if err := rows.Scan(&partition, &s.next); err != nil {
			return 0, err
		}
		before := seen[partition]
		if len(before) == 0 || before[len(before)-1].next < s.next {
			seen[partition] = append(before, s)
		}
		read += s.next
	}
	return read, rows.Err()
}

// past returns when a position beyond the record was first seen.
func (seen sightings) past(record *kgo.Record) time.Time {
	own := seen[record.Partition]
	first := sort.Search(len(own), func(i int) bool { return own[i].next > record.Offset })
	return own[first].at
}
