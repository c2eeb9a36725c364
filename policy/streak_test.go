package policy

import (
	"strconv"
	"testing"
)

func TestStreak(t *testing.T) {
	key := func(n int) ID { return KeyID([]byte(strconv.Itoa(n))) }
	alike := Failure{Kind: Unknown, Code: "P0001"}
	for _, c := range []struct {
		name   string
		then   func(s *Streak) bool
		outage bool
	}{
		{"one more key", func(s *Streak) bool { return s.Failed(key(-1), alike) }, true},
		{"a record without a key", func(s *Streak) bool { return s.Failed(ID{}, alike) }, true},
		{"blocked", func(s *Streak) bool { return s.Failed(key(-1), Failure{Kind: Blocked, Code: alike.Code}) }, true},
		{"the same key again", func(s *Streak) bool { return s.Failed(key(0), alike) }, false},
		{"another code", func(s *Streak) bool { return s.Failed(key(-1), Failure{Kind: Unknown, Code: "P0002"}) }, false},
		{"early", func(s *Streak) bool { return s.Failed(key(-1), Failure{Kind: Early, Code: alike.Code}) }, false},
		{"a write between", func(s *Streak) bool { s.Written(); return s.Failed(key(-1), alike) }, false},
		{"a bad record between", func(s *Streak) bool { return !s.Failed(key(-2), Failure{}) && s.Failed(key(-1), alike) }, true},
	} {
		var s Streak
		for n := range StreakLimit - 1 {
			if s.Failed(key(n), alike) {
				t.Fatalf("%d keys are an outage", n+1)
			}
		}
		if got := c.then(&s); got != c.outage || s.Tripped() != c.outage {
			t.Errorf("%s: outage is %v", c.name, got)
		}
	}
}

func TestOnlyAWriteEndsATrippedStreak(t *testing.T) {
	s := TrippedStreak()
	if s.Failed(ID{}, Failure{}) || !s.Failed(ID{}, Failure{Kind: Unknown, Code: "any"}) {
		t.Error("while it lasts, just the unknown errors are the outage's")
	}
	if s.Written(); s.Tripped() || s.Failed(ID{}, Failure{Kind: Unknown}) {
		t.Error("it outlasts a write")
	}
}
