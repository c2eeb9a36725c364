package engine

import (
	"context"
	"errors"
	"fmt"

	"cordon/policy"
	"cordon/sinks"
)

// skip makes a letter of the next record, whatever the limits say.
func (s *session) skip(ctx context.Context, j *job) error {
	if s.position.Next != j.Part.Offset {
		return s.refuseJob(ctx, j, fmt.Sprintf("%s is no longer at offset %d; see cordon status", s.id, j.Part.Offset))
	}
	if s.reader != nil {
		return errRestart // the next session comes here before it reads
	}
	log, err := s.logNow(ctx)
	if err != nil {
		return err
	}
	s.brokerLog = log
	if err := s.checkLog(); err != nil {
		return s.refuseJob(ctx, j, err.Error()+"; use cordon seek")
	}
	reader := s.Source.Read(s.position)
	defer reader.Close()
	records, err := s.readThroughRecord(ctx, reader)
	if err != nil && ctx.Err() != nil {
		return err
	} else if err != nil {
		return s.refuseJob(ctx, j, "the record cannot be read: "+err.Error())
	}
	b := new(batch)
	b.Records = records[len(records)-1:]
	failure, err := s.decodeSkipped(ctx, j, b)
	if err != nil {
		return err
	}
	if err := s.findResends(ctx, b); err != nil {
		return err
	}
	p := s.startStep(j)
	for i := range records {
		p.pass(&records[i])
	}
	p.skipRecord(b, failure)
	return s.control(ctx, p.finish())
}

// readThroughRecord returns the next record, after the transaction markers that come before it.
func (s *session) readThroughRecord(ctx context.Context, reader Reader) (records []sinks.Record, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	for len(records) == 0 || records[len(records)-1].Marker {
		next, err := reader.Next(ctx, nil, 1, maxBatchBytes)
		if err != nil {
			return nil, err
		}
		records = append(records, next...)
	}
	return records, nil
}

// decodeSkipped returns the failure that a skipped record's letter gets. Without its row,
// a replay could overwrite newer state, and without its event, double a resend.
// But a record that cannot be decoded must be skipped all the same.
func (s *session) decodeSkipped(ctx context.Context, j *job, b *batch) (policy.Failure, error) {
	failure := policy.Skipped(j.Job.Reason)
	if s.diedDecoding(j) {
		failure = policy.DiedOf(1)
	} else {
		err := s.decodeUnderMark(ctx, j, b)
		halt, halted := errors.AsType[*Halt](err)
		if !halted || halt.Reason != policy.HaltRegistry {
			return failure, err
		}
		failure.Subject = "unread"
	}
	s.decoder.Refuse(&b.Batch, failure)
	return failure, nil
}

// skipRecord makes a letter of a batch's only record. A resend gets none, since its replay would count twice.
func (p *plan) skipRecord(b *batch, failure policy.Failure) {
	if b.novelty(0) == resend {
		p.position.Skipped++
		return
	}
	l := p.newLetter(&b.Records[0], b.writeOf(0, b.Identify(0)).Footprint)
	row := p.addLetter(&b.Records[0], p.byJob(p.failed(l, failure)), &failure)
	row.SchemaID = b.SchemaID(0)
	if b.novelty(0).remembered() {
		p.remember(b, 0, 1)
	}
}
