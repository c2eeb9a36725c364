package engine

import (
	"context"

	"cordon/policy"
	"cordon/sinks"
)

// abandon ends a job that was cancelled. A key whose head it has applied is
// finished by the retry timer, since nothing else would ever free it.
func (s *session) abandon(ctx context.Context, j *job) error {
	p := s.startStep(j)
	if len(j.turns) > 0 {
		turns := j.turns[:min(s.BatchSize, len(j.turns))]
		for _, seq := range turns {
			if l, _ := s.quarantine.Letter(seq); p.hasTurn(seq) {
				p.setLetter(l, l.Released(p.now), nil)
			}
		}
		p.handOver = true
		p.taken = len(turns)
		p.part.Waiting = j.Part.Waiting
		return s.commitPlan(ctx, p.finish())
	}
	if s.diedOfLetter(j) {
		// The mark's instance may be alive. So before the items go, the fence
		// must show that it is not our successor, and the mark be no longer its own.
		p.part.Waiting = decodingMark + "an earlier owner"
		if err := s.commitPlan(ctx, p); err != nil {
			return err
		}
		p = s.startStep(j)
		p.refuse("the process died again of a letter of class crash, or of one that was skipped, so the rest of the partition was left; edit or discard that letter, and run the command again")
		if err := s.parkLethal(ctx, p); err != nil {
			return err
		}
	}
	return s.finishJob(ctx, p)
}

// parkLethal parks the suspects of a replay's last step, so that the next bulk replay passes over them.
func (s *session) parkLethal(ctx context.Context, p *plan) error {
	if job := p.job.Job; job.Kind != sinks.Replay || job.Options.DryRun {
		return nil
	}
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	seqs, err := p.part.NextSeqs(ctx, s.Sink, s.BatchSize, false)
	if err != nil {
		return err
	}
	letters, err := sinks.ReadStates(ctx, s.Sink, s.id, seqs)
	for _, stored := range letters {
		if l, open := s.quarantine.Letter(stored.Seq); open && stored.Failure.MayKill() {
			p.setLetter(l, p.byJob(l).With(policy.Parked), nil)
			p.count(string(policy.Parked))
		}
	}
	return err
}
