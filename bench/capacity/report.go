package main

import (
	"fmt"
	"math"
	"slices"

	"cordon/bench/stats"
)

// tolerance is how far off a prediction may be.
const tolerance = 0.2

// A comparison is one figure of one case, with what each round has measured.
type comparison struct {
	table, name, figure string
	spell               func(float64) string
	predicted           float64
	measured            []float64
}

// report prints a table in Markdown, and fails if a prediction is too far off.
func report(all []comparison) error {
	misses := 0
	fmt.Println("\n| table | case | figure | predicted | measured | its range | error |\n| --- | --- | --- | --- | --- | --- | --- |")
	for _, c := range all {
		median := stats.Median(c.measured)
		off := c.predicted/median - 1
		fmt.Printf("| `%s` | %s | %s | %s | %s | %s to %s | %+.0f%% |\n", c.table, c.name, c.figure, c.spell(c.predicted), c.spell(median),
			c.spell(slices.Min(c.measured)), c.spell(slices.Max(c.measured)), 100*off)
		if math.Abs(off) > tolerance {
			misses++
		}
	}
	if misses > 0 {
		return fmt.Errorf("%d of %d predictions are off by more than %.0f%%", misses, len(all), 100*tolerance)
	}
	fmt.Printf("\nAll %d predictions are within %.0f%%.\n", len(all), 100*tolerance)
	return nil
}
