package sweep

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"cordon/internal/capacity"
	"cordon/internal/scratch"
	"cordon/sinks"
)

// A trial is a setting, and what each round has measured of it.
type trial struct {
	capacity.Point
	rounds []tally
}

// trials are in order of connections, so that a round opens each pool once.
func (b *bench) trials() (all []*trial) {
	sorted := func(others []int, own int) []int {
		return slices.Compact(slices.Sorted(slices.Values(append(others, own))))
	}
	for _, connections := range sorted(b.Connections, b.MaxConnections) {
		for _, size := range sorted(b.BatchSizes, b.Config.BatchSize) {
			all = append(all, &trial{Point: capacity.Point{BatchSize: size, Connections: connections}})
		}
		for _, share := range []float64{0.001, 0.01, 0.1} {
			if connections == b.MaxConnections {
				all = append(all, &trial{Point: capacity.Point{BatchSize: b.Config.BatchSize, Connections: connections, Poison: share}})
			}
		}
	}
	return all
}

// sweep goes through the trials in rounds, so that a slow spell of the database does not fall on one alone.
// The first round is always finished.
func (b *bench) sweep(ctx context.Context) error {
	trials := b.trials()
	end := b.started.Add(b.Duration)
	rounds := min(5, max(1, int(time.Until(end)/time.Second)/len(trials)))
	runs := rounds * len(trials)
	current := pool{space: b.Space}
	defer current.close()
	// overhead is what the runs so far have taken beyond their time.
	var overhead time.Duration
	for done := range runs {
		if done >= len(trials) && !time.Now().Before(end) {
			break
		}
		t := trials[done%len(trials)]
		sink, err := current.open(t.Connections)
		if err != nil {
			return err
		}
		began := time.Now()
		share := time.Until(end) / time.Duration(runs-done)
		share = max(share/4, share-overhead/time.Duration(max(1, done)), time.Millisecond)
		if err := b.measure(ctx, sink, t, share); err != nil {
			return err
		}
		overhead += time.Since(began) - share
	}
	b.conclude(trials)
	return nil
}

// A pool keeps a sink open for as long as trials ask for the same count of connections.
type pool struct {
	space       *scratch.Space
	sink        sinks.Sink
	connections int
}

func (p *pool) open(connections int) (sinks.Sink, error) {
	if connections == p.connections {
		return p.sink, nil
	}
	p.close()
	sink, err := p.space.Open(connections)
	if err == nil {
		p.sink, p.connections = sink, connections
	}
	return sink, err
}

func (p *pool) close() {
	if p.sink != nil {
		p.sink.Close()
	}
	p.sink, p.connections = nil, 0
}

func (b *bench) measure(ctx context.Context, sink sinks.Sink, t *trial, share time.Duration) error {
	s := b.stream(t.Connections)
	s.poison, s.spoilers = t.Poison, b.spoilers
	doing := fmt.Sprintf("round %d: batches of %d on %d connection(s)", len(t.rounds)+1, t.BatchSize, t.Connections)
	if t.Poison > 0 {
		doing += fmt.Sprintf(" with %g%% poison", 100*t.Poison)
	}
	result, err := b.run(ctx, sink, &source{stream: s, time: share, shadow: b.shadow}, t.BatchSize, doing)
	t.rounds = append(t.rounds, result)
	if err != nil {
		return err
	}
	const tolerated = 0.02
	if float64(result.letters) > (t.Poison+tolerated)*float64(result.records)+1 {
		failed, err := failures(ctx, sink)
		if err == nil {
			err = fmt.Errorf("the table refuses %d of %d rows that were made from the sample, most for %s, so their speed would say nothing; "+
				"measure on a copy without that constraint", result.letters, result.records, commonest(slices.Collect(maps.Values(failed))))
		}
		return err
	}
	if len(t.rounds) == 1 && t.Poison >= 0.1 {
		return b.weigh(ctx, sink, result.letters)
	}
	return nil
}

// weigh follows the run that makes the most letters. If they are too few to outweigh a table's first pages, it makes more.
func (b *bench) weigh(ctx context.Context, sink sinks.Sink, letters int64) (err error) {
	const enoughBytes, overhead = 2 << 20, 1000
	if enough := enoughBytes/int64(overhead+b.profile.Records.Bytes) + 10; letters < enough {
		s := b.stream(1)
		s.poison = 0.5
		if _, err := b.run(ctx, sink, &source{stream: s, each: 2 * enough}, 500, "weighing letters"); err != nil {
			return err
		}
	}
	disk := &b.profile.Disk
	for table, bytes := range map[string]*float64{"cordon_letters": &disk.Letter, "cordon_seen": &disk.Event, b.Space.Table: &disk.Row} {
		if *bytes, err = b.Space.RowBytes(ctx, sink, table); err != nil {
			return fmt.Errorf("cannot read the size of %s: %w", table, err)
		}
		*bytes = math.Round(*bytes)
	}
	return nil
}

func (b *bench) conclude(trials []*trial) {
	b.profile.Records.Bytes = math.Round(b.profile.Records.Bytes)
	for _, t := range trials {
		rates, p := t.each(tally.rate), t.Point
		// A long backlog reaches the highest of the short ones' peaks.
		p.Rate = math.Ceil(median(rates))
		p.Memory = slices.Max(t.each(func(r tally) float64 { return r.memory }))
		p.CPU = math.Round(median(t.each(func(r tally) float64 { return float64(r.cpu) / float64(r.records) }))) / 1000
		p.Spread = math.Round(100*(rates[len(rates)-1]-rates[0])/p.Rate) / 100
		if b.shadow == nil { // the buffers that it would have filled, and the collector's slack
			p.Memory += 2 * float64(b.BufferBytes)
		}
		b.profile.Points = append(b.profile.Points, p)
	}
	if len(trials[len(trials)-1].rounds) < 3 {
		b.caveat("There was time for fewer than three rounds, so the figures are rough. Raise --duration.")
	}
}

// each returns a figure of each round, rising.
func (t *trial) each(figure func(tally) float64) (all []float64) {
	for _, round := range t.rounds {
		all = append(all, figure(round))
	}
	slices.Sort(all)
	return all
}

func median(sorted []float64) float64 { return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2 }
