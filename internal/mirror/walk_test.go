package mirror

import (
	"testing"
	"time"
)

func TestWalkIsDueOnlyWithCause(t *testing.T) {
	var w walk
	now := time.Now()
	expect := func(why string, stamp int64, at time.Time, due bool, after int64) {
		t.Helper()
		if got := w.due(stamp, at); got != due || w.after != after {
			t.Fatalf("%s: due is %t after seq %d, want %t after %d", why, got, w.after, due, after)
		}
	}
	expect("a new partition", 1, now, true, 0)
	w.after = 500
	expect("a change during the walk", 3, now, true, 500)
	w.walking = false
	expect("the walk may have missed that change", 3, now, true, 0)
	w.walking = false
	expect("idle", 3, now.Add(time.Hour), false, 0)
	w.refuse(7)
	expect("a refusal is recent", 3, now, false, 0)
	expect("a refusal is old", 3, now.Add(time.Hour), true, 0)
	if w.refused[7] {
		t.Error("the refused letter is still passed over")
	}
}
