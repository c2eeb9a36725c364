package ops

import (
	"cmp"
	"context"
	"time"

	"cordon/sinks"
)

// DefaultMargin allows for clocks that differ, and for the time between a change at the source and its record.
const DefaultMargin = "10s"

// longestWait bounds how long a request stays open for its margin to pass.
const longestWait = 5 * time.Minute

// A doubt is the span of timestamps whose records a state may or may not
// include. Taking one as included could lose it, and as not could double it.
type doubt struct {
	from, until time.Time
	margin      time.Duration
}

func doubtOf(r Request) (doubt, error) {
	margin, err := ParseDuration(cmp.Or(r.Margin, DefaultMargin))
	last := r.AsOf
	if r.ReadUntil.After(last) {
		last = r.ReadUntil
	}
	// Kafka's timestamps are whole milliseconds.
	d := doubt{r.AsOf.Add(-margin).Truncate(time.Millisecond), last.Add(margin).Truncate(time.Millisecond), margin}
	switch {
	case err != nil:
		return d, Refusef("--margin: %v", err)
	case r.AsOf.IsZero():
		return d, Refusef("say with --as-of when the state was taken; it must include exactly the records from before then")
	case time.Until(last) > max(margin, time.Second):
		return d, Refusef("the state's time is %s ahead of this instance's clock; correct --as-of or the clocks", time.Until(last).Round(time.Second))
	case time.Until(d.until) > longestWait:
		return d, Refusef("records within --margin of the state's time may come until %s; try again then, with --as-of", d.until.UTC().Format(time.RFC3339))
	}
	return d, nil
}

// await returns once every record in doubt has been produced. One that came later would be applied on top.
func (d doubt) await(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(d.until)):
		return nil
	}
}

// contradicts reports whether a record's timestamp belies its side of a part's
// cut: producers' clocks disagree, or the log no longer has the record.
func (d doubt) contradicts(part *sinks.Part, offset int64, at time.Time) bool {
	return offset < part.Cut.Included && !at.Before(d.from) || offset >= part.Cut.Excluded && at.Before(d.until)
}

// offsetAt returns the least and the most that the first offset at or after a
// time can be. They differ only if a producer's open transaction hides the log's end.
func (s *Service) offsetAt(ctx context.Context, part *sinks.Part, t time.Time) (least, most int64, err error) {
	id := sinks.Partition{Topic: part.Topic, Number: part.Number}
	// The end is taken first, or a record that came in between would count as earlier.
	log, err := s.Engine.Source.Log(ctx, id)
	if err != nil {
		return 0, 0, err
	}
	offset, err := s.Engine.Source.OffsetAt(ctx, id, t)
	if offset < 0 {
		return log.Stable, log.End, err
	}
	return offset, offset, err
}
