package console

import (
	"cmp"
	"maps"
	"slices"

	"cordon/internal/ops"
	"cordon/policy"
)

// A group is some partitions in sum.
type group struct {
	Name       string
	Partitions []ops.PartitionStatus
	// Halted leaves out those that an operator has paused.
	Halted, Paused, Unowned int
	// Acceptable counts the halts that an operator can overrule.
	Acceptable int
	Lag, Open  int64
	// LagUnknown is set if the broker did not answer for one of them.
	LagUnknown bool
}

func (g *group) add(p ops.PartitionStatus) {
	g.Partitions = append(g.Partitions, p)
	g.Open += p.OpenLetters
	switch stateOf(p) {
	case "halted":
		g.Halted++
	case "paused":
		g.Paused++
	case "unowned":
		g.Unowned++
	}
	if p.HaltReason.Acceptable() {
		g.Acceptable++
	}
	if p.Lag == nil {
		g.LagUnknown = true
	} else {
		g.Lag += *p.Lag
	}
}

// Still counts the partitions that are halted or paused.
func (g *group) Still() int { return g.Halted + g.Paused }

// TroubleFirst returns the partitions, beginning with those that do not run.
func (g *group) TroubleFirst() []ops.PartitionStatus {
	rank := func(p ops.PartitionStatus) int { return slices.Index(states, stateOf(p)) }
	return slices.SortedStableFunc(slices.Values(g.Partitions), func(a, b ops.PartitionStatus) int { return rank(a) - rank(b) })
}

// states are the words for how a partition stands, the worst first.
var states = []string{"halted", "paused", "unowned", "running"}

func stateOf(p ops.PartitionStatus) string {
	switch {
	case p.HaltReason == policy.HaltPaused:
		return "paused"
	case p.HaltReason != "":
		return "halted"
	case p.Instance == "":
		return "unowned"
	}
	return "running"
}

// health sums up partitions, so that hundreds take no more room than a few.
type health struct {
	*visit
	// LedgerError is set if the ledger cannot be read.
	LedgerError string
	All         *group
	// Topics has the worst first, and Listed those of them to show.
	Topics, Listed []*group
	// Halts has a group for each reason.
	Halts []*group
}

// InBanner reports whether a halt's message is shown above the partitions already.
func (h health) InBanner(message string) bool {
	return slices.ContainsFunc(h.Halts, func(g *group) bool { return g.Partitions[0].HaltMessage == message })
}

func healthOf(v *visit, status ops.Status) health {
	h := health{visit: v, LedgerError: status.LedgerError, All: new(group)}
	topics := map[string]*group{}
	halts := map[string]*group{}
	addTo := func(groups map[string]*group, name string, p ops.PartitionStatus) {
		if groups[name] == nil {
			groups[name] = &group{Name: name}
		}
		groups[name].add(p)
	}
	for _, p := range status.Partitions {
		h.All.add(p)
		addTo(topics, p.Topic, p)
		if p.HaltReason != "" {
			addTo(halts, string(p.HaltReason), p)
		}
	}
	worstFirst := func(a, b *group) int {
		return cmp.Or(b.Halted-a.Halted, b.Paused-a.Paused, b.Unowned-a.Unowned, cmp.Compare(b.Open, a.Open), cmp.Compare(a.Name, b.Name))
	}
	h.Topics = slices.SortedFunc(maps.Values(topics), worstFirst)
	h.Halts = slices.SortedFunc(maps.Values(halts), worstFirst)
	h.Listed = h.Topics
	return h
}
