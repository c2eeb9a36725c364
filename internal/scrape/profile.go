package scrape

import (
	"errors"
	"fmt"
	"math"

	"cordon/internal/capacity"
)

// Seen is an instance at the start and the end of a watch.
type Seen struct{ first, last *page }

// work is what an instance has done in some time.
type work struct {
	records, batches float64
	// writing is the seconds in transactions, over all partitions, and cpu those of the process.
	writing, cpu float64
}

func (p *page) work() work {
	w := work{records: p.sum("cordon_batch_records"), writing: p.sum("cordon_commit_duration_seconds"), cpu: p.sum("process_cpu_seconds_total")}
	for _, m := range p.series("cordon_batch_records") {
		w.batches += float64(m.GetHistogram().GetSampleCount())
	}
	return w
}

// watched is the work during the watch.
func (s *Seen) watched() work {
	a, b := s.first.work(), s.last.work()
	return work{b.records - a.records, b.batches - a.batches, b.writing - a.writing, b.cpu - a.cpu}
}

// Rate is the records a second during the watch.
func (s *Seen) Rate() float64 {
	if s.first == s.last {
		return 0
	}
	return s.watched().records / s.last.at.Sub(s.first.at).Seconds()
}

// Poison is the share of records that have been diverted since the instance started.
func (s *Seen) Poison() float64 {
	return min(1, s.last.sum("cordon_diverted_total")/max(1, s.last.work().records))
}

// backlogBatch is a mean batch that only a backlog brings about, since batches never wait to fill.
const backlogBatch = 1000

// proven returns the rate that some work shows the instance can carry. Under a
// backlog all its connections were busy. Otherwise one, at least, could have been.
func (w work) proven(writers int) float64 {
	if w.batches <= 0 || w.writing <= 0 {
		return 0
	}
	if w.records/w.batches < backlogBatch {
		writers = 1
	}
	return float64(writers) * w.records / w.writing
}

// Profile has one point: the most that the instance is known to carry, as it is set up.
func (s *Seen) Profile() (*capacity.Profile, error) {
	last := s.last
	partitions := len(last.series("cordon_partition_halted"))
	writers := max(1, min(partitions, int(min(last.sum("cordon_database_max_connections"), capacity.MaxConnections))))
	w, rate := last.work(), last.work().proven(writers)
	if now := max(s.Rate(), s.watched().proven(writers)); now > rate {
		w, rate = s.watched(), now
	}
	if rate == 0 {
		return nil, errors.New("the instance has written no record since it started, so its metrics prove nothing; use cordon bench")
	}
	batch := int(math.Ceil(min(w.records/w.batches, 1e9)))
	p := &capacity.Profile{Format: capacity.Format, Observed: true, Table: "pipeline " + last.pipeline, Partitions: partitions,
		Cores:    max(1, int(min(last.sum("go_sched_gomaxprocs_threads"), 1e6))),
		Records:  capacity.Records{Bytes: last.sum("cordon_letter_bytes") / max(1, last.sum("cordon_letters"))},
		Settings: capacity.Settings{BatchSize: batch},
		Points: []capacity.Point{{BatchSize: batch, Connections: writers, Rate: rate, CPU: 1e6 * max(0, w.cpu) / w.records,
			Memory: last.sum("process_resident_memory_bytes")}},
		Caveats: []string{"Metrics show what this one instance has carried, and not the database's limit. They leave out what more poison would cost, " +
			"keys that are held, and a letter's size beyond its record's. Memory is as it is now. cordon bench measures all of these."}}
	if batch < backlogBatch {
		p.Caveats = append(p.Caveats, fmt.Sprintf("Its batches had %d record(s) on average. They grow under a backlog, so it may well carry several times as much.", batch))
	}
	return p, p.Check()
}
