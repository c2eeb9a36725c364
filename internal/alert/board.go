package alert

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// An entry is an alert on the board. Its exported fields are its detail in the ledger.
type entry struct {
	Finding
	// Usual is, for a spike, the failures a minute before it began.
	Usual float64 `json:"usual,omitempty"`
	// Told has the receivers that have taken the alert as it is now, firing or resolved.
	Told []string `json:"told,omitempty"`

	id                   string
	kind                 Kind
	raisedAt, resolvedAt time.Time
	// foundAt is when a check last found the trouble.
	foundAt time.Time
	// unsaved is set if the ledger's row is behind.
	unsaved bool
}

func (e *entry) firing() bool { return e.resolvedAt.IsZero() }

// remembered reports whether the entry is there only to keep a cause from being new.
func (e *entry) remembered() bool { return e.Summary == "" }

// A board has the alerts that are firing, or whose end is still to be told.
// An entry is replaced when its status changes, so a courier can tell whether what it has delivered still holds.
type board struct {
	mu      sync.Mutex
	entries map[string]*entry
	// changed is closed, and replaced, whenever there may be more to deliver.
	changed chan struct{}
}

func newBoard() *board { return &board{entries: map[string]*entry{}, changed: make(chan struct{})} }

func (b *board) put(e entry) {
	e.unsaved = true
	b.entries[e.id] = &e
	b.announce()
}

func (b *board) announce() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// A survey is what a check has found.
type survey struct {
	now time.Time
	// before is the board as it was.
	before map[string]entry
	found  map[string]entry
	// judged has the kinds that the check could tell about. The others stay as they are.
	judged []Kind
}

func (b *board) survey() *survey {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &survey{now: time.Now(), before: map[string]entry{}, found: map[string]entry{}}
	for id, e := range b.entries {
		s.before[id] = *e
	}
	return s
}

func (s *survey) judge(kinds ...Kind) { s.judged = append(s.judged, kinds...) }

// idOf takes which to tell apart the alerts of a kind that has several.
func idOf(kind Kind, which string) string {
	if which == "" {
		return string(kind)
	}
	return string(kind) + "/" + which
}

func (s *survey) find(kind Kind, which string, f Finding) {
	s.found[idOf(kind, which)] = entry{id: idOf(kind, which), kind: kind, Finding: f}
}

func (s *survey) firing(kind Kind, which string) bool {
	e, ok := s.before[idOf(kind, which)]
	return ok && e.firing()
}

// post raises what a survey has found, and resolves what has not been found for so long.
func (b *board) post(s *survey, settle time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, found := range s.found {
		if e := b.entries[id]; e == nil || !e.firing() {
			found.raisedAt = s.now
			b.put(found)
		}
	}
	for id, e := range b.entries {
		_, found := s.found[id]
		switch judged := slices.Contains(s.judged, e.kind); {
		case found:
			e.foundAt = s.now
		case judged && e.firing() && s.now.Sub(e.foundAt) >= settle:
			b.put(entry{id: id, kind: e.kind, Finding: e.Finding, raisedAt: e.raisedAt, resolvedAt: s.now})
		}
	}
}

// replace takes the stored alerts in place of its own, but for that of an outage, which is never stored.
func (b *board) replace(stored []entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.entries, func(_ string, e *entry) bool { return e.kind != Database })
	for _, e := range stored {
		if b.entries[e.id] == nil {
			b.entries[e.id] = &e
		}
	}
	b.announce()
}

// owed returns what a receiver has yet to be told, oldest first, and a channel that is closed when that may have grown.
func (b *board) owed(receiver string) ([]*entry, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var owed []*entry
	for _, id := range slices.Sorted(maps.Keys(b.entries)) {
		if e := b.entries[id]; !e.remembered() && !slices.Contains(e.Told, receiver) {
			owed = append(owed, e)
		}
	}
	slices.SortStableFunc(owed, func(a, b *entry) int { return a.raisedAt.Compare(b.raisedAt) })
	return owed, b.changed
}

func (b *board) told(e *entry, receiver string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e.Told = append(slices.Clip(e.Told), receiver)
	e.unsaved = true
}
