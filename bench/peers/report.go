package main

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"
)

// A result is a contestant's median speed on a workload, and what its last run left.
type result struct {
	Workload   string `json:"workload"`
	Contestant string `json:"contestant"`
	Tried      string `json:"tried,omitempty"`
	Records    int64  `json:"records"`
	// Rate is in records a second, and Ratio is cordon's over this one. A run with a fault has neither.
	Rate  float64 `json:"rate,omitempty"`
	Ratio float64 `json:"ratio,omitempty"`
	// GaveUp is set if it stopped for good before the end. It then has no rate.
	GaveUp bool    `json:"gave_up,omitempty"`
	Got    outcome `json:"got"`
	Want   outcome `json:"want"`
}

func report(results []result, jsonPath string) error {
	unlessZero := func(format string, value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "workload\t\trecords/s\tcordon's lead\tgood records\trows\tdoubled\tsum is off by\tbad records\tset aside\t")
	for _, r := range results {
		note := r.Tried
		if r.GaveUp {
			note = "gave up " + note
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%d\t%d\t%d\t%.2f\t%d\t%d\t%s\n", r.Workload, r.Contestant, unlessZero("%.0f", r.Rate), unlessZero("%.2f", r.Ratio),
			r.Want.Rows, r.Got.Rows, r.Got.Doubled, float64(r.Got.Cents-r.Want.Cents)/100, r.Want.SetAside, r.Got.SetAside, note)
	}
	if err := out.Flush(); err != nil || jsonPath == "" {
		return err
	}
	encoded, err := json.Marshal(results)
	if err != nil {
		return err
	}
	return os.WriteFile(jsonPath, encoded, 0o644)
}
