package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cordon/engine/decode"
	"cordon/policy"
	"cordon/sinks"
)

// prepare finds the sample's good records, how to stretch them, and how to spoil them.
func (b *bench) prepare(ctx context.Context) error {
	sink, err := b.Space.Open(2)
	if err != nil {
		return err
	}
	defer sink.Close()
	// A statement that Ctrl-C left running could make a table after the space has been removed.
	whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if err := sink.Prepare(whole); err != nil {
		return err
	}
	if err := b.keepGoodRecords(ctx, sink); err != nil {
		return err
	}
	if err := b.findSpoiler(ctx, sink); err != nil {
		return err
	}
	b.describeRecords()
	return b.warmUp(ctx, sink)
}

func (b *bench) newDecoder(ctx context.Context, sink sinks.Sink) (*decode.Decoder, error) {
	table, err := sink.Describe(ctx, b.Space.Table)
	if err != nil {
		return nil, err
	}
	table.Name = b.Space.Original.Name // for a flag's error to name
	target, err := sinks.Bind(table, b.Route.Meaning)
	if err != nil {
		return nil, err
	}
	return decode.New(target, b.Route.Decoding)
}

// keepGoodRecords drops those that do not decode, and then those that the database refuses.
func (b *bench) keepGoodRecords(ctx context.Context, sink sinks.Sink) error {
	decoder, err := b.newDecoder(ctx, sink)
	if err != nil {
		return err
	}
	all := interleave(b.Sample)
	v := sieve{decoder: decoder, sampled: len(all)}
	if v.sample, err = decodeSample(ctx, decoder, all); err != nil {
		return err
	}
	if b.stretcher, err = v.drop(ctx, v.faults(), b.Space.Unique); err != nil {
		return err
	}
	refused, err := b.try(ctx, sink, b.stream(1), len(v.Records))
	if err != nil {
		return err
	}
	if b.stretcher, err = v.drop(ctx, refused, b.Space.Unique); err != nil {
		return err
	}
	if len(v.bad) > 0 {
		b.caveat("%d of the %d sampled records are bad, most for %s, and were left out.", len(v.bad), v.sampled, commonest(v.bad))
	}
	return nil
}

// A sieve has what is left of a sample, and why the rest was dropped.
type sieve struct {
	*sample
	decoder *decode.Decoder
	sampled int
	bad     []policy.Failure
}

// drop takes out some records, and returns a stretcher of the others.
func (v *sieve) drop(ctx context.Context, failed map[int32]policy.Failure, unique [][]string) (_ *stretcher, err error) {
	v.bad = slices.AppendSeq(v.bad, maps.Values(failed))
	if len(v.bad)*2 > v.sampled {
		return nil, fmt.Errorf("%d of the %d sampled records would be set aside, most for %s; cordon check says more", len(v.bad), v.sampled, commonest(v.bad))
	}
	if v.sample, err = decodeSample(ctx, v.decoder, v.without(failed)); err != nil {
		return nil, err
	}
	if len(v.writes) == 0 {
		return nil, errors.New("none of the sampled records writes a row, so there is nothing to measure; raise --sample, or give --records")
	}
	return newStretcher(v.sample, unique)
}

// try writes the start of a stream, and returns the failures by offset.
func (b *bench) try(ctx context.Context, sink sinks.Sink, s *stream, records int) (map[int32]policy.Failure, error) {
	// Small batches, since each refusal may cost one.
	if _, err := b.run(ctx, sink, &source{stream: s, each: int64(records)}, 500, "trying the sample"); err != nil {
		return nil, err
	}
	return failures(ctx, sink)
}

// findSpoiler tries each guess once, and keeps the first that a constraint refuses.
func (b *bench) findSpoiler(ctx context.Context, sink sinks.Sink) error {
	s := b.stream(1)
	s.poison, s.spoilers = 0.5, b.stretcher.spoilers()
	// The odd offsets are the bad ones, and the first of them is malformed.
	failed, err := b.try(ctx, sink, s, 2*(1+len(s.spoilers)))
	for i, spoil := range s.spoilers {
		if failed[int32(2*i+3)].Class == policy.Constraint {
			b.spoilers = []spoiler{spoil}
			return err
		}
	}
	b.caveat("No value was found that a constraint refuses, so all poison was malformed. What only the database refuses costs more.")
	return err
}

func (b *bench) describeRecords() {
	r := &b.profile.Records
	*r = b.stretcher.describe()
	switch key := b.stretcher.key; {
	case b.Route.Meaning.Semantics == policy.Append:
	case b.Rows != nil:
		r.Rows, r.Keys = *b.Rows, *b.Rows
	case r.Rows > 0:
		b.caveat("The sample keeps coming back to about %d rows, so every record updated one. --rows overrules that.", r.Rows)
	case key.supply < plenty:
		r.Rows = key.supply / 2
	default:
		b.caveat("Rows were new, but for the sample's own repeats. If records mostly update stored rows, give --rows: updates cost more.")
	}
}

// warmUp has the database and the process touch what they need, and stores the rows that will be updated.
func (b *bench) warmUp(ctx context.Context, sink sinks.Sink) error {
	x, wanted := b.stretcher, b.profile.Records.Rows
	from := &source{stream: b.stream(1), time: b.Duration / 50, shadow: b.shadow}
	if wanted > 0 {
		from.stream.opening = true
		from.each = min(wanted, x.key.supply/2)
		from.time = b.Duration / 5
	}
	t, err := b.run(ctx, sink, from, b.Config.BatchSize, "warming up")
	b.profile.Records.LargestBatch = from.maxBytes/max(1, int(b.profile.Records.Bytes)) + 1
	if wanted > 0 {
		b.rows = t.records
	}
	if err == nil && b.rows < b.profile.Records.Rows {
		b.caveat("The updates went to %d rows, as no more could be stored in a fifth of --duration, or fit the key.", b.rows)
	}
	return err
}
