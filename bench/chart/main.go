// Command chart draws the README's bar chart, from the JSON that bench and bench/peers write.
package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"cordon/internal/term"
)

type options struct {
	Loads []byte `required:"" type:"filecontent" placeholder:"FILE" help:"What bench --json wrote."`
	Peers []byte `type:"filecontent" placeholder:"FILE" help:"What bench/peers --json wrote."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Description("Prints an SVG image.")).FatalIfErrorf(draw(os.Stdout, o))
}

// A row is a bar, or a heading if it has no rate.
type row struct {
	Label, Note string
	Rate        float64
	Ours        bool
}

// A caption is what a workload is called in the chart.
type caption struct{ workload, text string }

// The workloads that are drawn, if they were measured.
var (
	againstPeers = []caption{{"clean", "Upserts into PostgreSQL, records/s"}, {"poison-1", "The same with 1% bad records"}}
	againstLimit = []caption{{"clean", "upserts"}, {"append", "appends"}, {"deltas", "deltas"}, {"states", "state changes"},
		{"poison-1", "1% bad records"}, {"poison-10", "10% bad records"}, {"topics", "40 topics"}, {"partitions", "256 partitions"},
		{"wide", "60 columns"}, {"large", "20 KB records"}, {"mariadb", "MariaDB"}, {"sqlite", "SQLite"}}
)

func peerRows(data []byte) (rows []row, _ error) {
	var results []struct {
		Workload, Contestant, Tried string
		Rate                        float64
	}
	if err := json.Unmarshal(data, &results); err != nil {
		return nil, fmt.Errorf("--peers is not from bench/peers --json: %w", err)
	}
	for _, shown := range againstPeers {
		var bars []row
		for _, r := range results {
			if r.Workload == shown.workload && r.Tried == "" && r.Rate > 0 {
				bars = append(bars, row{Label: r.Contestant, Rate: r.Rate, Ours: r.Contestant == "cordon"})
			}
		}
		rows = append(rows, headed(shown.text, bars)...)
	}
	return rows, nil
}

func loadRows(data []byte) ([]row, error) {
	var figures map[string]map[string]float64
	if err := json.Unmarshal(data, &figures); err != nil {
		return nil, fmt.Errorf("--loads is not from bench --json: %w", err)
	}
	var bars []row
	for _, shown := range againstLimit {
		if f := figures[shown.workload]; f["records/s"] > 0 {
			bars = append(bars, row{Label: shown.text, Rate: f["records/s"], Note: fmt.Sprintf("%.2f", f["of limit"]), Ours: true})
		}
	}
	if len(bars) == 0 {
		return nil, fmt.Errorf("--loads has none of the workloads that are drawn; run %s at least", againstLimit[0].workload)
	}
	return headed("cordon's records/s, and their share of what the database takes alone", bars), nil
}

func headed(heading string, bars []row) []row {
	if len(bars) == 0 {
		return nil
	}
	return append([]row{{Label: heading}}, bars...)
}

//go:embed chart.svg.tmpl
var layout string

// draw gives all bars one scale, which starts at zero.
func draw(out io.Writer, o options) error {
	const rowHeight, longestBar = 24, 440
	var peers []row
	rows, err := loadRows(o.Loads)
	if err == nil && len(o.Peers) > 0 {
		peers, err = peerRows(o.Peers)
	}
	if err != nil {
		return err
	}
	rows = slices.Concat(peers, rows)
	var fastest float64
	for _, r := range rows {
		fastest = max(fastest, r.Rate)
	}
	return template.Must(template.New("chart").Funcs(template.FuncMap{
		"top":    func(row int) int { return 12 + row*rowHeight },
		"length": func(rate float64) string { return fmt.Sprintf("%.1f", longestBar*rate/fastest) },
		"count":  term.Count,
	}).Parse(layout)).Execute(out, rows)
}
