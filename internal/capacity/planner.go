package capacity

import (
	"cmp"
	"math"
)

// sustained is the share of a measured burst's rate that a long run keeps. A burst of a
// second meets an empty table, and few checkpoints or vacuums. docs/capacity-model.md has its source.
const sustained = 0.9

// planner holds what is settled before connections are chosen.
type planner struct {
	*Profile
	load    Load
	fixed   Setup
	letters float64
	// batch is how large batches get.
	batch float64
}

func (p *Profile) planner(load Load, fixed Setup) planner {
	fixed.Cores = cmp.Or(fixed.Cores, p.Cores)
	fixed.BatchSize = cmp.Or(fixed.BatchSize, p.bestBatch())
	if p.OneWriter {
		fixed.Instances, fixed.MaxConnections = 1, 1
	}
	partitionsEach := divideUp(cmp.Or(fixed.Partitions, p.Partitions, 1), max(1, fixed.Instances))
	return planner{Profile: p, load: load, fixed: fixed, letters: p.letters(load), batch: p.filled(fixed.BatchSize, partitionsEach)}
}

// deploy fills in the setup for so many writers at least, and returns how many it has.
func (m planner) deploy(writers int) (Setup, int) {
	s := m.fixed
	if s.Instances == 0 {
		// Instances for more than the database takes would stand idle.
		useful := min(m.load.needed(), m.rate(m.batch, m.saturation(m.batch)))
		forCPU := math.Ceil(useful * m.cpu(m.batch, m.letters) / float64(s.Cores))
		s.Instances = max(int(min(forCPU, float64(m.mostWriters()))), divideUp(writers, cmp.Or(s.MaxConnections, writers)))
	}
	writers = max(writers, s.Instances)
	s.Partitions = cmp.Or(s.Partitions, max(writers, m.Partitions))
	if s.MaxConnections > 0 {
		return s, min(s.Partitions, s.Instances*s.MaxConnections)
	}
	s.MaxConnections = divideUp(writers, s.Instances)
	return s, writers
}

func divideUp(n, by int) int { return (n + by - 1) / by }

// mostWriters is how many connections the fixed settings let write at once. A partition uses one at a time.
func (m planner) mostWriters() int {
	most := cmp.Or(m.fixed.Partitions, MaxConnections)
	return min(most, cmp.Or(m.fixed.Instances*m.fixed.MaxConnections, most))
}

// carried is the rate on so many writers, and what bounds it.
func (m planner) carried(writers int) (float64, Bottleneck) {
	slower := m.stretch(m.letters, seconds)
	if !m.Observed {
		slower /= sustained
	}
	rate := m.rate(m.batch, writers) / slower
	why := Database
	bound := func(most float64, by Bottleneck) {
		if most < rate {
			rate, why = most, by
		}
	}
	if share := m.Records.HottestKey; share > 0 {
		bound(m.rate(m.batch, 1)/slower/share, HotKey)
	}
	if cpu := m.cpu(m.batch, m.letters); cpu > 0 {
		bound(float64(cmp.Or(m.fixed.Instances, writers)*m.fixed.Cores)/cpu, CPU)
	}
	return rate, why
}

// ceiling returns the writers that carry the most.
func (m planner) ceiling() (writers int, rate float64, why Bottleneck) {
	saturation := m.saturation(m.batch)
	writers = min(saturation, m.mostWriters())
	rate, why = m.carried(writers)
	// An instance has a connection at least, so CPU may call for more than the database does.
	for m.fixed.Instances == 0 && why == CPU && writers < min(m.mostWriters(), MaxConnections) {
		writers++
		rate, why = m.carried(writers)
	}
	switch {
	case why != Database:
	case writers < saturation && writers == m.fixed.Partitions:
		why = Partitions
	case writers < saturation:
		why = Connections
	case !m.reachedLimit(m.batch):
		why = Unreached
	}
	return writers, rate, why
}

// step drains the backlog with what is left over from the records that keep coming.
func (m planner) step(writers, instances int) Step {
	m.fixed.Instances = instances
	step := Step{Connections: writers}
	peak := m.load.Peak()
	step.Capacity, _ = m.carried(writers)
	if step.Capacity > peak {
		step.CatchUp = new(peak * m.load.Outage.Seconds() / (step.Capacity - peak))
	}
	return step
}
