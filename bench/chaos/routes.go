package main

import (
	"fmt"

	"cordon/bench/chaos/checker"
)

// The histories show every write. The other tables have no trigger or sequence, so they get cordon's fastest statements.
var routes = []checker.Route{
	{Name: "entries", Semantics: checker.Append, History: "entries"},
	{Name: "balances", Semantics: checker.Delta},
	{Name: "profiles", Semantics: checker.Upsert},
	{Name: "prices", Semantics: checker.Upsert, History: "prices_writes"},
	{Name: "settings", Semantics: checker.Patch},
	{Name: "orders", Semantics: checker.StateMachine},
	{Name: "parcels", Semantics: checker.StateMachine, History: "parcels_writes"},
}

// states form a ring, so a move is illegal if the one before it was lost, or if it comes again after the next.
var states = []string{"new", "paid", "shipped"}

var routeSettings = map[checker.Semantics]string{
	checker.Delta:        ", delta-columns: [amount, times]",
	checker.Upsert:       ", key-column: id",
	checker.StateMachine: `, state-column: state, initial-states: [new], transitions: ["new:paid", "paid:shipped", "shipped:new"]`,
}

// configHead has short waits, which let partitions move, and make progress, between one fault and the next.
const configHead = `group: chaos
session-timeout: 3s
write-timeout: 10s
max-backoff: 1s
routes:
`

// config returns the instances' --config.
func config() string {
	text := configHead
	for _, route := range routes {
		text += fmt.Sprintf("  - {topic: %s, table: %[1]s, semantics: %s%s}\n", route.Name, route.Semantics, routeSettings[route.Semantics])
	}
	return text
}
