package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"cordon/policy"
	"cordon/sinks"
)

// A Job is a request and its progress, summed over its partitions.
type Job struct {
	ID      int64            `json:"id"`
	Kind    sinks.JobKind    `json:"kind"`
	Summary string           `json:"summary"`
	Options sinks.JobOptions `json:"options"`
	// State is running, paused, cancelled, stopped or done.
	State     string    `json:"state"`
	Note      string    `json:"note,omitempty"`
	Actor     string    `json:"actor"`
	Reason    string    `json:"reason,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// FinishedAt is set once every partition is through with it.
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// Done is the sum of Outcomes. Expected is about what it will come to.
	Done     int64            `json:"done"`
	Expected int64            `json:"expected"`
	Outcomes map[string]int64 `json:"outcomes"`
	Causes   map[string]int64 `json:"causes,omitempty"`
	// Pending are the partitions that have not finished, with what each is waiting for, if anything.
	Pending map[string]string `json:"pending,omitempty"`
}

// Clean reports whether the job ran to its end and left nothing to look at.
func (j *Job) Clean() bool {
	for outcome := range j.Outcomes {
		// Only a replay can be content with a letter that was applied before it got there.
		if policy.Unresolved(outcome) || outcome == policy.AlreadyClosed && j.Kind != sinks.Replay {
			return false
		}
	}
	return j.State == "done" && len(j.Causes) == 0
}

func (s *Service) jobs(ctx context.Context, condition string) ([]Job, error) {
	assignments, err := sinks.Assignments(ctx, s.sink(), s.Engine.Pipeline, condition)
	jobs := []Job{}
	for _, a := range assignments {
		if len(jobs) == 0 || jobs[len(jobs)-1].ID != a.Job.ID {
			jobs = append(jobs, Job{ID: a.Job.ID, Kind: a.Job.Kind, Summary: a.Job.Summary, Options: a.Job.Options, State: string(a.Job.State),
				Note: a.Job.Note, Actor: a.Job.Actor, Reason: a.Job.Reason, CreatedAt: a.Job.CreatedAt,
				Outcomes: map[string]int64{}, Causes: map[string]int64{}, Pending: map[string]string{}})
		}
		jobs[len(jobs)-1].add(a.Part)
	}
	for i := range jobs {
		if j := &jobs[i]; len(j.Pending) > 0 {
			j.FinishedAt = time.Time{}
		} else if j.State == string(sinks.Running) || j.State == string(sinks.Paused) {
			j.State = "done"
		}
	}
	return jobs, err
}

func (j *Job) add(p sinks.Part) {
	j.Expected += p.Expected
	for outcome, count := range p.Outcomes {
		j.Outcomes[outcome] += count
		j.Done += count
	}
	for cause, count := range p.Causes {
		j.Causes[cause] += count
	}
	if p.FinishedAt.After(j.FinishedAt) {
		j.FinishedAt = p.FinishedAt
	}
	if p.FinishedAt.IsZero() {
		if p.Waiting == "" && j.Kind == sinks.Reconcile && p.LastSeq == 0 {
			p.Waiting = fmt.Sprint("the partition must first reach offset ", p.Cut.Excluded)
		}
		j.Pending[sinks.Partition{Topic: p.Topic, Number: p.Number}.String()] = p.Waiting
	}
}

func (s *Service) unfinishedReplays(ctx context.Context) ([]sinks.Assignment, error) {
	return sinks.Assignments(ctx, s.sink(), s.Engine.Pipeline, sinks.Unfinished+" AND kind = 'replay'")
}

// Jobs returns up to so many jobs before an id, newest first.
func (s *Service) Jobs(ctx context.Context, before int64, most int) ([]Job, error) {
	ids, err := sinks.Numbers(ctx, s.sink(), sinks.Query{Args: []any{s.Engine.Pipeline, before},
		SQL: fmt.Sprint("SELECT id FROM cordon_jobs WHERE pipeline = $1 AND id < $2 ORDER BY id DESC LIMIT ", most)})
	if err != nil {
		return nil, err
	}
	jobs, err := s.jobs(ctx, "id IN "+sinks.NumberList(ids))
	slices.Reverse(jobs)
	return jobs, err
}

// Job returns one job.
func (s *Service) Job(ctx context.Context, id int64) (Job, error) {
	jobs, err := s.jobs(ctx, fmt.Sprint("id = ", id))
	if err != nil {
		return Job{}, err
	} else if len(jobs) == 0 {
		return Job{}, notFound("job", id)
	}
	return jobs[0], s.explainPending(ctx, jobs[0].Pending)
}

// explainPending names the partitions that cannot get to their jobs at all.
func (s *Service) explainPending(ctx context.Context, pending map[string]string) error {
	if len(pending) == 0 {
		return nil
	}
	positions, err := s.positions(ctx)
	for _, p := range positions {
		name := p.String()
		switch why, waits := pending[name]; {
		case !waits:
		case p.Owner == "":
			pending[name] = "no instance owns it"
		case p.Halt.Reason != "" && why != "":
			pending[name] = fmt.Sprintf("%s, and it is halted (%s)", why, p.Halt.Reason)
		case p.Halt.Reason == policy.HaltDatabase || p.Halt.Reason == policy.HaltBroker || p.Halt.Reason == policy.HaltState:
			pending[name] = "it is halted: " + p.Halt.Message
		}
	}
	return err
}

// Steer pauses, resumes or cancels a job.
func (s *Service) Steer(ctx context.Context, id int64, action string, by Signature) (Job, error) {
	if s.readOnly {
		return Job{}, ErrReadOnly
	}
	state, known := map[string]sinks.JobState{"pause": sinks.Paused, "resume": sinks.Running, "cancel": sinks.Cancelled}[action]
	job, err := s.Job(ctx, id)
	err = cmp.Or(err, by.check())
	switch {
	case err != nil:
		return job, err
	case !known:
		return job, Refusef("a job can be paused, resumed or cancelled, not %q", action)
	case job.State != string(sinks.Running) && job.State != string(sinks.Paused):
		return job, Refusef("job %d is %s already", id, job.State)
	case state != sinks.Cancelled && job.Kind != sinks.Replay:
		return job, Refusef("only a replay can be paused; cancel job %d instead", id)
	}
	err = s.sink().Transact(ctx, func(tx sinks.Querier) error {
		const update = "UPDATE cordon_jobs SET state = $1 WHERE id = $2 AND state IN ('running', 'paused')"
		if err := sinks.Exec(ctx, tx, sinks.Query{SQL: update, Args: []any{string(state), id}}); err != nil {
			return err
		}
		return s.audit(ctx, tx, by, action+" job", id, job.Summary)
	})
	if err != nil {
		return job, err
	}
	s.Engine.LookForJobs(ctx)
	return s.Job(ctx, id)
}
