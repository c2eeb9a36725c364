package engine

import (
	"context"
	"fmt"
	"maps"

	"cordon/policy"
	"cordon/sinks"
)

// A jobStep is what a plan does to a job. It is zero for live records and retries.
type jobStep struct {
	job *job
	// part is the job's progress once the plan is committed.
	part sinks.Part
	// handOver gives the next letter of a vacated key to the job, rather than to the retry timer.
	handOver bool
	// turns are those that are handed over and, once the plan is finished, all of the job's.
	turns []int64
	// taken is how many of the job's turns the plan may have used.
	taken int
}

// startStep returns a plan for a step that writes no record.
func (s *session) startStep(j *job) *plan {
	p := s.startPlan(nil)
	p.stepOf(j)
	return p
}

func (p *plan) stepOf(j *job) {
	p.job, p.part = j, j.Part
	p.part.Waiting = ""
	p.part.Outcomes = map[string]int64{}
	p.part.Causes = map[string]int64{}
	maps.Copy(p.part.Outcomes, j.Part.Outcomes)
	maps.Copy(p.part.Causes, j.Part.Causes)
}

func (p *plan) count(outcome policy.Outcome) { p.part.Outcomes[outcome]++ }

// refuse counts work that is not done, and why.
func (p *plan) refuse(why string) {
	p.count(policy.Refused)
	p.because(why)
}

// because counts a reason for failing. It must hold no payload.
func (p *plan) because(cause string) {
	const mostCauses = 20
	if _, known := p.part.Causes[cause]; !known && len(p.part.Causes) >= mostCauses {
		cause = "others"
	}
	p.part.Causes[cause]++
}

// byJob returns a letter as changed by the plan's job.
func (p *plan) byJob(l policy.Letter) policy.Letter {
	l.Job = p.job.Job.ID
	return l
}

// nextItems returns a job's next items. If there are none, it finishes the job.
func (s *session) nextItems(ctx context.Context, j *job, most int) ([]sinks.Item, error) {
	readCtx, cancel := s.bounded(ctx)
	defer cancel()
	items, err := j.Part.NextItems(readCtx, s.Sink, most)
	if err != nil || len(items) > 0 {
		return items, err
	}
	return nil, s.finishJob(ctx, s.startStep(j))
}

func (s *session) nextSeqs(ctx context.Context, j *job, most int, backward bool) ([]int64, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	return j.Part.NextSeqs(ctx, s.Sink, most, backward)
}

func seqsOf(items []sinks.Item) []int64 {
	seqs := make([]int64, len(items))
	for i, item := range items {
		seqs[i] = item.Seq
	}
	return seqs
}

// finishJob commits a job's last step. The items are dropped first, and without the fence,
// so the ledger must already show that no owner will need them.
func (s *session) finishJob(ctx context.Context, p *plan) error {
	dropCtx, cancel := s.bounded(ctx)
	defer cancel()
	if err := p.part.DropItems(dropCtx, s.Sink); err != nil {
		return err
	}
	p.part.FinishedAt = p.now
	s.letters = nil
	err := s.commitPlan(ctx, p)
	if err == nil {
		s.Log.Info(fmt.Sprintf("%s finished its part of job %d (%s)", s.id, p.job.Job.ID, p.job.Job.Kind), "outcomes", p.part.Outcomes)
	}
	return err
}

// refuseJob finishes the partition's part of a job without doing it.
func (s *session) refuseJob(ctx context.Context, j *job, why string) error {
	p := s.startStep(j)
	p.refuse(why)
	return s.finishJob(ctx, p)
}
