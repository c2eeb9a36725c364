package alert

import (
	"context"
	"maps"
	"slices"
	"time"

	"cordon/internal/depth"
	"cordon/policy"
	"cordon/sinks"
)

const (
	// A spike is the failures of one window, against the mean of a history.
	window  = time.Minute
	history = time.Hour
	// mostKinds bounds the arrivals that one query keeps apart. The rest are only counted.
	mostKinds = 20
)

// arrivals are the records that have failed lately. They are read from the ledger, each
// letter once, so a new speaker has the same history as the last.
type arrivals struct {
	// read is each partition's last seq that has been taken in.
	read map[sinks.Partition]int64
	// recent is the window, and earlier the counts before it, by the minute.
	recent  []arrival
	earlier map[time.Time]int64
	// old has the releases of letters from before the window.
	old map[release]time.Time
}

// An arrival is records that failed alike.
type arrival struct {
	at              time.Time
	count           int64
	cause           string
	version, schema release
}

func newArrivals() *arrivals {
	return &arrivals{read: map[sinks.Partition]int64{}, earlier: map[time.Time]int64{}, old: map[release]time.Time{}}
}

// catchUp makes no query for a partition that has no new letter.
func (a *arrivals) catchUp(ctx context.Context, sink sinks.Querier, positions []sinks.Position, now time.Time) error {
	a.age(now)
	for _, p := range positions {
		if _, known := a.read[p.Partition]; !known {
			seq, err := lastSeqBefore(ctx, sink, p, now.Add(-history))
			if err != nil {
				return err
			}
			a.read[p.Partition] = seq
		}
		for a.read[p.Partition] < p.Letters {
			last := min(a.read[p.Partition]+depth.ChunkSize, p.Letters)
			if err := a.take(ctx, sink, p.Partition, last, now); err != nil {
				return err
			}
			a.read[p.Partition] = last
		}
		a.read[p.Partition] = p.Letters // which is less in a database that was restored
	}
	return nil
}

// lastSeqBefore searches by halves, since seqs are in the order of time and times have no index.
func lastSeqBefore(ctx context.Context, sink sinks.Querier, p sinks.Position, t time.Time) (int64, error) {
	low, high := int64(0), p.Letters
	for probe := high; low < high; probe = (low + high + 1) / 2 {
		query := p.Where("AND seq <= $4 ORDER BY seq DESC LIMIT 1", probe).Prepend("SELECT created_at FROM cordon_letters ")
		var made time.Time
		if err := sink.Query(ctx, query, func(row sinks.Scanner) error { return row.Scan(&made) }); err != nil {
			return 0, err
		}
		if made.Before(t) {
			low = probe
		} else {
			high = probe - 1
		}
	}
	return low, nil
}

// take leaves out held letters, which have not failed, and missing references, which may just be early.
func (a *arrivals) take(ctx context.Context, sink sinks.Querier, id sinks.Partition, last int64, now time.Time) error {
	query := id.Where("AND seq > $4 AND seq <= $5 AND class <> $6", a.read[id], last, string(policy.MissingReference))
	since := query.Param(now.Add(-window))
	query = query.Prepend("SELECT CASE WHEN created_at >= " + since + " THEN 1 ELSE 0 END, " + depth.CauseColumns +
		", COALESCE(cordon_version, ''), COALESCE(schema_id, ''), count(*) FROM cordon_letters ").Append(" GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 7 DESC")
	rest, before := arrival{at: now}, int64(0)
	var taken []arrival
	err := sink.Query(ctx, query, func(row sinks.Scanner) error {
		var recent int64
		var f policy.Failure
		one := arrival{at: now, schema: release{Topic: id.Topic}}
		err := row.Scan(&recent, &f.Class, &f.Code, &f.Subject, &one.version.Version, &one.schema.SchemaID, &one.count)
		switch one.cause = depth.Cause(f); {
		case recent == 0:
			before += one.count
			a.noteOld(one, now.Add(-history))
		case len(taken) < mostKinds:
			taken = append(taken, one)
		default:
			rest.count += one.count
		}
		return err
	})
	if err == nil {
		a.recent = append(append(a.recent, taken...), rest)
		a.earlier[now.Truncate(time.Minute)] += before
	}
	return err
}

func (a *arrivals) noteOld(one arrival, at time.Time) {
	for _, r := range []release{one.version, one.schema} {
		if _, known := a.old[r]; !known && r.known() && len(a.old) < mostRemembered {
			a.old[r] = at
		}
	}
}

func (a *arrivals) age(now time.Time) {
	a.recent = slices.DeleteFunc(a.recent, func(one arrival) bool {
		aged := now.Sub(one.at) >= window
		if aged {
			a.earlier[one.at.Truncate(time.Minute)] += one.count
			a.noteOld(one, one.at)
		}
		return aged
	})
	maps.DeleteFunc(a.earlier, func(minute time.Time, _ int64) bool { return now.Sub(minute) > history })
}

// usual returns the mean of a window.
func (a *arrivals) usual() float64 {
	var total int64
	for _, count := range a.earlier {
		total += count
	}
	return float64(total) / float64(history/window)
}
