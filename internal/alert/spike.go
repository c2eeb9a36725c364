package alert

import (
	"context"
	"fmt"
	"maps"

	"cordon/internal/depth"
	"cordon/sinks"
)

// A spike is at least so many failures in a window, and so many times the usual.
const leastSpike, spikeFactor = 20, 5

func (w *Watcher) checkSpike(ctx context.Context, s *survey, positions []sinks.Position) error {
	a := w.speaker.arrivals
	if cut, err := unfinished(ctx, func(ctx context.Context) error { return a.catchUp(ctx, w.Sink, positions, s.now) }); cut {
		return err
	}
	s.judge(Spike)
	var count int64
	causes := map[string]int64{}
	releases := map[release]int64{}
	for _, one := range a.recent {
		count += one.count
		causes[one.cause] += one.count
		releases[one.version] += one.count
		releases[one.schema] += one.count
	}
	usual := a.usual()
	if s.firing(Spike, "") {
		usual = s.before[string(Spike)].Usual // or a spike that lasts would become the usual
	}
	if count < leastSpike || float64(count) < spikeFactor*usual {
		return nil
	}
	cause := depth.Commonest(causes)
	spike := entry{id: string(Spike), kind: Spike, Usual: usual, Finding: Finding{Cause: cause, Count: count, Command: causesCommand + " --since 5m",
		Summary: fmt.Sprintf("A spike: %d records failed in the last minute, against %.1f a minute in the hour before. The commonest cause is %s.", count, usual, cause)}}
	var err error
	if !s.firing(Spike, "") {
		maps.DeleteFunc(releases, func(r release, letters int64) bool { return !r.known() || 2*letters <= count })
		err = step(ctx, func(ctx context.Context) error {
			blame, err := w.blame(ctx, releases, s.now)
			spike.Summary += blame
			return err
		})
	}
	s.found[spike.id] = spike
	return err
}
