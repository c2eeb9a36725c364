package engine

import (
	"slices"

	"cordon/policy"
	"cordon/sinks"
)

// A held letter that is first in line has its turn. If a replay has got its key
// so far, it is among that job's turns, and otherwise it is released to the
// retry timer. So no held letter is ever stored without something that will
// take it. Turns are not stored, since they can be found again.

// recoverTurns gives the held letters that are first in line to a replay that has begun.
func (s *session) recoverTurns() error {
	// Which job began a key is not known, so one that is not paused is preferred, and then one that forces nothing.
	var heir *job
	for _, j := range s.jobs {
		j.turns = nil
		if j.Job.Kind != sinks.Replay || j.Job.Options.DryRun || j.Part.LastSeq == 0 {
			continue
		}
		paused := j.Job.State == sinks.Paused
		if heir == nil || heir.Job.State == sinks.Paused && !paused || !paused && heir.Job.Options.Force {
			heir = j
		}
	}
	if heir != nil {
		defer s.quarantine.Discard()
		p := s.startPlan(nil)
		heir.turns = slices.DeleteFunc(s.quarantine.Firsts(policy.Queue), func(seq int64) bool { return !p.hasTurn(seq) })
	}
	err := s.quarantine.Err()
	s.turnsKnown = err == nil
	return blame(policy.HaltState, err)
}

func (p *plan) hasTurn(seq int64) bool {
	l, open := p.session.quarantine.Letter(seq)
	return open && l.Status == policy.Held && p.firstInLine(l)
}

// replayHas reports whether a letter is among some job's turns.
func (s *session) replayHas(seq int64) bool {
	return slices.ContainsFunc(s.jobs, func(j *job) bool { _, found := slices.BinarySearch(j.turns, seq); return found })
}

// passTurns replaces the job's first so many turns with those that the plan leaves.
func (p *plan) passTurns(taken int) {
	turns := p.job.turns
	taken = min(taken, len(turns))
	for _, seq := range turns[:taken] {
		if p.hasTurn(seq) {
			p.turns = append(p.turns, seq)
		}
	}
	slices.Sort(p.turns)
	merged, rest := make([]int64, 0, len(p.turns)+len(turns)-taken), turns[taken:]
	for _, seq := range p.turns {
		n, _ := slices.BinarySearch(rest, seq)
		merged = append(append(merged, rest[:n]...), seq)
		rest = rest[n:]
	}
	p.turns = slices.Compact(append(merged, rest...))
	p.part.KeysBegun = int64(len(p.turns))
}

// dropLostTurns passes over the turns that a discard has taken away.
func (s *session) dropLostTurns(j *job) {
	p := s.startPlan(nil)
	for len(j.turns) > 0 && !p.hasTurn(j.turns[0]) {
		j.turns = j.turns[1:]
	}
}
