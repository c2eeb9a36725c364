package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestMachine(t *testing.T) {
	m := Machine{Initial: []string{"new"}, Transitions: []Transition{{"new", "paid"}, {"paid", "sent"}}}
	moves := []Transition{{"new", "paid"}, {"paid", "sent"}, {"", "new"}}
	if got := m.Moves(); !slices.Equal(got, moves) {
		t.Errorf("the moves are %v", got)
	}
	states := []string{"", "new", "paid", "sent", "unheard of"}
	for _, from := range states {
		for _, to := range states {
			if want := from == to && from != "" || slices.Contains(moves, Transition{from, to}); m.Allows(from, to) != want {
				t.Errorf("%q to %q: want %v", from, to, want)
			}
		}
	}
	for from, flag := range map[string]string{"": "--initial-states", "new": "--transitions"} {
		if f := IllegalMove("status", from, "sent"); f.Kind != Permanent || f.Class != IllegalTransition || f.Subject != "status" || !strings.Contains(f.Message, flag) {
			t.Errorf("from %q: %+v", from, f)
		}
	}
}
