package policy

import "slices"

// StreakLimit is how many keys in a row must fail alike to be an outage.
const StreakLimit = 100

// A Streak counts the keys that have failed alike, for reasons unknown, since
// a row was last written. It is a plain value, so a copy can be tried and dropped.
type Streak struct {
	code    string
	keys    [StreakLimit]ID
	count   int
	tripped bool
}

// TrippedStreak is the streak of a partition that was halted for one.
func TrippedStreak() Streak { return Streak{tripped: true} }

// Tripped reports whether the streak is an outage that no write has ended yet.
func (s *Streak) Tripped() bool { return s.tripped }

// Written ends the streak.
func (s *Streak) Written() { s.count, s.tripped = 0, false }

// Failed notes a failure and reports whether it is an outage, not the record's fault.
func (s *Streak) Failed(key ID, f Failure) bool {
	if f.Kind != Unknown && f.Kind != Blocked {
		return false
	}
	if s.tripped {
		return true
	}
	if f.Code != s.code {
		s.code, s.count = f.Code, 0
	}
	if !key.Known() || !slices.Contains(s.keys[:s.count], key) {
		s.keys[s.count] = key
		s.count++
	}
	s.tripped = s.count == StreakLimit
	return s.tripped
}
