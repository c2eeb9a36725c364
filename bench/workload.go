package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A workload is a stream, the table that it goes to, and how it is measured.
type workload struct {
	name   string
	stream *stream
	// flags are upsert's, unless they are set.
	flags []string
	rule  rule
	// dialect is the one that the command line chose, unless it is set.
	dialect *dialect
	// method is drain, unless it is set.
	method func(*lab, context.Context, *trial) (result, error)
	// twin names the workload that this one is compared with. It comes earlier in the list.
	twin string
	// own is set if the limit is this stream's, and not that of clean orders.
	own bool
	// onlyOn is the one database that the method works on.
	onlyOn *dialect
	// once is set if it takes too long to be run in every round. untimed is set if its speed says nothing.
	once, untimed bool
}

var (
	upserts = []string{"--semantics=upsert"}
	deltas  = []string{"--semantics=delta", "--delta-columns=amount"}
	states  = []string{"--semantics=state-machine", "--state-column=status", "--initial-states=new", "--transitions=new:paid,paid:shipped,shipped:new"}

	clean       = ordersOf("clean", poisoned(0))
	orphans     = ordersOf("orphans", orphaned)
	evenDeltas  = ordersOf("deltas", delta(0))
	partitioned = &stream{name: "partitions", shape: plain, record: poisoned(0), partitions: 256}
)

func ordersOf(name string, record recordFunc) *stream {
	return &stream{name: name, shape: plain, record: record}
}

var workloads = []workload{
	{name: "clean", stream: clean},
	{name: "append", stream: clean, flags: []string{"--semantics=append"}, twin: "clean"},
	avro.workload(),
	protobuf.workload(),
	{name: "poison-1", stream: ordersOf("poison-1", poisoned(0.01)), twin: "clean"},
	{name: "poison-10", stream: ordersOf("poison-10", poisoned(0.10)), twin: "clean"},
	{name: "updates", stream: ordersOf("updates", rewritten), twin: "clean"},
	{name: "deltas", stream: evenDeltas, flags: deltas, twin: "clean"},
	{name: "hot-deltas", stream: ordersOf("hot-deltas", delta(0.5)), flags: deltas, twin: "clean"},
	{name: "states", stream: ordersOf("states", moves(0)), flags: states, twin: "clean"},
	{name: "hot-states", stream: ordersOf("hot-states", moves(0.5)), flags: states, twin: "clean"},
	{name: "partitions", stream: partitioned, twin: "clean"},
	{name: "proxy", stream: clean, method: behind(0), twin: "clean", onlyOn: postgres},
	{name: "delay", stream: clean, method: behind(5 * time.Millisecond), twin: "proxy", onlyOn: postgres},
	{name: "latency", stream: ordersOf("latency", poisoned(0)), method: (*lab).latency, twin: "clean"},

	{name: "trigger", stream: clean, rule: trigger},
	{name: "poison-trigger", stream: orphans, rule: trigger, twin: "trigger"},
	{name: "unique", stream: ordersOf("unique", duplicated(0)), rule: unique},
	{name: "poison-unique", stream: ordersOf("duplicates", duplicated(0.01)), rule: unique, twin: "unique"},
	{name: "reference", stream: clean, rule: reference},
	{name: "poison-reference", stream: orphans, rule: reference, twin: "reference"},

	{name: "quarantined", stream: ordersOf("quarantined", poisoned(0)), method: (*lab).besideLetters, twin: "clean", onlyOn: postgres},
	{name: "replay-keys", stream: clean, method: (*lab).replay, twin: "clean", onlyOn: postgres},
	{name: "replay-chains", stream: evenDeltas, flags: deltas, method: (*lab).replay, twin: "deltas", onlyOn: postgres},

	{name: "wide", stream: &stream{name: "wide", shape: wide, record: shaped(wide), scale: 0.2}, own: true},
	{name: "large", stream: &stream{name: "large", shape: large, record: shaped(large), scale: 0.04}, own: true},
	{name: "topics", stream: &stream{name: "topics", shape: plain, record: poisoned(0), topics: 40}, own: true},
	{name: "sqlite", stream: clean, dialect: sqlite},
	{name: "mariadb", stream: clean, dialect: mysql},

	{name: "backlog", stream: &stream{name: "backlog", shape: plain, record: poisoned(0), scale: 10}, twin: "clean", once: true},
	{name: "start", stream: &stream{name: "start", shape: plain, record: poisoned(0), scale: 0.0001}, untimed: true},
	{name: "idle", stream: clean, method: (*lab).idle, once: true, untimed: true},
	{name: "idle-partitions", stream: partitioned, method: (*lab).idle, once: true, untimed: true},
}

// choose returns the named workloads and their twins, or all that the database can run, with their defaults filled in.
func choose(names []string, d *dialect) (chosen []workload, _ error) {
	for _, name := range names {
		if !slices.ContainsFunc(workloads, func(w workload) bool { return w.name == name }) {
			return nil, fmt.Errorf("there is no workload %q; bench/workload.go lists them", name)
		}
	}
	all := len(names) == 0
	for _, w := range slices.Backward(workloads) {
		w.dialect = cmp.Or(w.dialect, d)
		runs := cmp.Or(w.onlyOn, d) == d && (w.rule == "" || d.rules[w.rule] != "")
		named := slices.Contains(names, w.name)
		if named && !runs {
			return nil, fmt.Errorf("the workload %s does not run on %s; leave it out", w.name, d.name)
		}
		// Only the run on PostgreSQL also takes in the other databases.
		byDefault := runs && (w.dialect == d || d == postgres)
		wanted := named || all && byDefault
		if !wanted {
			continue
		}
		if w.flags == nil {
			w.flags = upserts
		}
		if w.method == nil {
			w.method = (*lab).drain
		}
		chosen = append(chosen, w)
		names = append(names, w.twin)
	}
	slices.Reverse(chosen)
	return chosen, nil
}

func (w workload) limit() limit {
	if w.own {
		return limit{w.dialect, w.stream}
	}
	return limit{w.dialect, clean}
}
