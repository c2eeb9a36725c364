package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cordon/sinks"
)

// decodingMark and an instance's name are what a job waits for while that instance decodes
// records that may kill it: lethal letters, and those that are skipped or imported. If the
// next owner finds the mark, it gives up a replay or an edit, and a skip or an import does without decoding.
const decodingMark = "a record that may kill the process is being decoded by "

// diedDecoding reports whether an earlier owner has left its mark on a job.
func (s *session) diedDecoding(j *job) bool {
	instance, marked := strings.CutPrefix(j.Part.Waiting, decodingMark)
	return marked && instance != s.Instance
}

// diedOfLetter reports whether a job must be given up, since it cannot do without decoding.
func (s *session) diedOfLetter(j *job) bool {
	return s.diedDecoding(j) && j.Job.Kind != sinks.Skip && j.Job.Kind != sinks.Import
}

// decodeUnderMark waits for the schemas first, so that a kill during an outage convicts nothing.
func (s *session) decodeUnderMark(ctx context.Context, j *job, b *batch) error {
	if err := s.fetchSchemas(ctx, s.decoder, b); err != nil {
		return err
	}
	p := s.startStep(j)
	p.part.Waiting = decodingMark + s.Instance
	if err := s.commitPlan(ctx, p); err != nil {
		return err
	}
	err := s.decode(ctx, s.decoder, b)
	// Also on the way out, or the next owner would take a stop for a death.
	return cmp.Or(s.commitPlan(context.WithoutCancel(ctx), s.startStep(j)), err)
}

// decodeForJob is decodeLetters, under the mark if one of them calls for that.
func (s *session) decodeForJob(ctx context.Context, j *job, letters []sinks.Letter, t task) (*batch, error) {
	if !slices.ContainsFunc(letters, func(l sinks.Letter) bool { return l.Failure.MayKill() }) {
		return s.decodeLetters(ctx, letters, t)
	}
	b := batchOf(letters, t)
	return b, s.decodeUnderMark(ctx, j, b)
}
