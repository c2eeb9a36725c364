package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"cordon/bench/stats"
)

// columns are the figures that most workloads have. The others follow them by name.
var columns = []string{"records/s", "of limit", "of twin", "cordon µs", "database µs", "broker µs", "peak MiB"}

// row returns a result's figures. Those in µs are CPU time for each record.
func (r result) row(limit, twin result) []figure {
	var row []figure
	add := func(name string, known bool, value float64) {
		if known {
			row = append(row, figure{name, value})
		}
	}
	if r.records > 0 {
		each := func(cpu time.Duration) float64 { return cpu.Seconds() * 1e6 / float64(r.records) }
		add("records/s", true, r.rate())
		add("of limit", limit.records > 0, r.rate()/limit.rate())
		add("of twin", twin.records > 0, r.rate()/twin.rate())
		add("cordon µs", r.CPU > 0, each(r.CPU))
		add("database µs", r.servers.database > 0, each(r.servers.database))
		add("broker µs", r.servers.broker > 0, each(r.servers.broker))
	}
	add("peak MiB", r.PeakBytes > 0, peakMiB(r.Cost))
	return append(row, r.figures...)
}

// samples has each workload's figures from every round, in the order of their first runs.
type samples struct {
	names  []string
	rounds map[string][][]figure
}

func (s *samples) count(name string) int { return len(s.rounds[name]) }

func (s *samples) add(name string, row []figure) {
	if s.rounds == nil {
		s.rounds = map[string][][]figure{}
	}
	if s.count(name) == 0 {
		s.names = append(s.names, name)
	}
	s.rounds[name] = append(s.rounds[name], row)
	fmt.Fprintf(os.Stderr, "round %d: %s: %s\n", s.count(name), name, describe(row))
}

// medians returns that of each of a workload's figures.
func (s *samples) medians(name string) (row []figure) {
	values := map[string][]float64{}
	for _, f := range slices.Concat(s.rounds[name]...) {
		if values[f.name] == nil {
			row = append(row, f)
		}
		values[f.name] = append(values[f.name], f.value)
	}
	for i, f := range row {
		row[i].value = stats.Median(values[f.name])
	}
	return row
}

// report prints the medians as a table, and writes them to a file as JSON if one is named.
func (s *samples) report(path string) error {
	byName := map[string]map[string]float64{}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "workload\t%s\t\n", strings.Join(columns, "\t"))
	for _, name := range s.names {
		byName[name] = map[string]float64{}
		cells := make([]string, len(columns))
		var others []figure
		for _, f := range s.medians(name) {
			byName[name][f.name] = f.value
			if i := slices.Index(columns, f.name); i >= 0 {
				cells[i] = f.text()
			} else {
				others = append(others, f)
			}
		}
		fmt.Fprintf(out, "%s\t%s\t%s\n", name, strings.Join(cells, "\t"), describe(others))
	}
	if err := out.Flush(); err != nil || path == "" {
		return err
	}
	encoded, err := json.MarshalIndent(byName, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(encoded, '\n'), 0o644)
}

func describe(row []figure) string {
	var parts []string
	for _, f := range row {
		parts = append(parts, f.name+" "+f.text())
	}
	return strings.Join(parts, "; ")
}

func (f figure) text() string {
	if f.value >= 100 {
		return strconv.FormatFloat(f.value, 'f', 0, 64)
	}
	return strconv.FormatFloat(f.value, 'f', 2, 64)
}
