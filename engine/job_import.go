package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"cordon/policy"
	"cordon/sinks"
)

// An Import is a record from another tool's dead-letter topic. As JSON it is the payload of an import's item.
type Import struct {
	// Record has the offset that it had in the original topic.
	Record sinks.Record
	// Exception, Message and Stack are what the other tool said.
	Exception, Message, Stack string
}

// Item returns the import as an item. Its seq follows from the offset, so letters are made in
// log order. With the lowest offset as the part's Offset, the part says for good what range it has covered.
func (i *Import) Item() (sinks.Item, error) {
	payload, err := json.Marshal(i)
	return sinks.Item{Seq: i.Record.Offset + 1, Payload: payload}, err
}

// FirstRead returns the lowest offset that the pipeline has read or is to read.
// Only a record below it may be imported: any other takes effect by being read.
func FirstRead(ctx context.Context, sink sinks.Querier, position sinks.Position) (int64, error) {
	seeks, err := partsOf(ctx, sink, position.Partition, sinks.Seek)
	first := position.First
	for _, seek := range seeks {
		if seek.Outcomes[policy.Done] > 0 {
			first = min(first, seek.Offset)
		}
	}
	return first, err
}

// partsOf returns a partition's parts in all the jobs of a kind that there have been.
func partsOf(ctx context.Context, sink sinks.Querier, id sinks.Partition, kind sinks.JobKind) ([]sinks.Part, error) {
	assignments, err := sinks.Assignments(ctx, sink, id.Pipeline, fmt.Sprintf("kind = '%s' AND source_partition = %d", kind, id.Number))
	var parts []sinks.Part
	for _, a := range assignments {
		if a.Part.Topic == id.Topic {
			parts = append(parts, a.Part)
		}
	}
	return parts, err
}

// importLetters makes letters of records that another tool gave up on. That
// tool went on with their keys, so they are overtaken.
func (s *session) importLetters(ctx context.Context, j *job) error {
	alone := j.Part.LastSeq < j.Part.Horizon
	items, err := s.nextItems(ctx, j, payloadsAtOnce)
	switch {
	case len(items) == 0:
		return err
	case alone:
		items = items[:1]
		// Or a record that kills would do so on each try, until its letter had room.
		if halt := s.census.reserve(s.position, int64(len(items[0].Payload))); halt != nil {
			return halt
		}
	case s.diedDecoding(j):
		// One of these records may have killed the last owner, so up to Horizon each is decoded alone.
		p := s.startStep(j)
		p.part.Horizon = items[len(items)-1].Seq
		return s.commitPlan(ctx, p)
	}
	b, imports := new(batch), make([]Import, len(items))
	for i, item := range items {
		if err := json.Unmarshal(item.Payload, &imports[i]); err != nil {
			return s.refuseJob(ctx, j, "the job's records are damaged in the ledger; import again")
		}
		b.Records = append(b.Records, imports[i].Record)
	}
	past, err := s.importPast(ctx, b.Records)
	if err != nil {
		return err
	}
	if err := s.decodeImports(ctx, j, b); err != nil {
		return err
	}
	p := s.startStep(j)
	for i := range int32(len(items)) {
		switch offset := imports[i].Record.Offset; {
		case slices.Contains(past.stored, offset):
			p.count(policy.Unchanged)
		case offset >= past.firstRead:
			p.refuse("a seek has made the pipeline read the original")
		case past.pruned && slices.Contains(past.covered, offset):
			p.refuse("an earlier import covered the offset and some of its letters have been pruned, so the record may have been applied")
		default:
			p.importLetter(b, i, &imports[i])
		}
		if p.halt != nil {
			break
		}
		p.part.LastSeq = items[i].Seq
	}
	return s.commitPlan(ctx, p)
}

func (s *session) decodeImports(ctx context.Context, j *job, b *batch) error {
	if s.diedDecoding(j) {
		s.decoder.Refuse(&b.Batch, policy.DiedOf(1))
		return nil
	}
	return s.decodeUnderMark(ctx, j, b)
}

// An importPast is what the ledger knows of some offsets that are to be imported.
type importPast struct {
	firstRead int64
	// covered are within the range of an earlier import, and stored are those of them that have a letter.
	covered, stored []int64
	// pruned is set if a covered offset may have had a letter that is gone.
	pruned bool
}

func (s *session) importPast(ctx context.Context, records []sinks.Record) (past importPast, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	if past.firstRead, err = FirstRead(ctx, s.Sink, s.position); err != nil {
		return past, err
	}
	earlier, err := partsOf(ctx, s.Sink, s.id, sinks.Import)
	for _, record := range records {
		if slices.ContainsFunc(earlier, func(p sinks.Part) bool { return p.Offset <= record.Offset && record.Offset < p.LastSeq }) {
			past.covered = append(past.covered, record.Offset)
		}
	}
	// Offsets have no index, so the letters are searched only if they must be.
	if err != nil || len(past.covered) == 0 {
		return past, err
	}
	query := s.id.Where("AND source_offset IN " + sinks.NumberList(past.covered)).Prepend("SELECT source_offset FROM cordon_letters ")
	if past.stored, err = sinks.Numbers(ctx, s.Sink, query); err != nil {
		return past, err
	}
	if s.position.Pruned == 0 || len(past.stored) == len(past.covered) {
		return past, nil
	}
	query = s.id.Where("AND source_offset < $4", past.firstRead).Prepend("SELECT count(*) FROM cordon_letters ")
	kept, err := sinks.Numbers(ctx, s.Sink, query)
	past.pruned = err == nil && kept[0] < s.position.Imported
	return past, err
}

func (p *plan) importLetter(b *batch, i int32, from *Import) {
	l := p.newLetter(&from.Record, b.writeOf(i, b.Identify(i)).Footprint)
	if p.halt = p.session.census.reserve(p.position, l.Size); p.halt != nil {
		return
	}
	failure := policy.Failure{Class: policy.Operator, Code: "imported", Subject: from.Exception, Message: from.Message, Stack: from.Stack}
	if fault := b.Faults[i]; fault != nil && fault.Lethal() {
		failure = fault.Failure
	}
	l.Overtaken = true
	row := p.addLetter(&from.Record, p.byJob(p.failed(l, failure)), &failure)
	row.SchemaID = b.SchemaID(i)
	p.diverted = p.diverted[:0] // it is in a dead-letter topic already
	p.position.Imported++
	p.count(policy.Imported)
}
