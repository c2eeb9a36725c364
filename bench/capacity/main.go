// Command capacity checks cordon plan against runs that it was not fitted on.
// For each table it takes a profile with cordon bench, asks cordon plan about
// other settings, and then runs cordon with those, on real Kafka and PostgreSQL.
package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"cordon/internal/testenv"
)

type options struct {
	Tables  []string      `arg:"" optional:"" enum:"orders,accounts,events" help:"Tables to check. Default: all."`
	Records int           `default:"1000000" help:"Records in a run of orders. The other tables have a share of that."`
	Rounds  int           `default:"3" help:"Runs of each case. The median counts."`
	Profile time.Duration `default:"1m" help:"The --duration of cordon bench."`
	Binary  string        `name:"cordon" type:"existingfile" help:"The binary to check. Default: one built from this tree."`
}

func main() {
	var o options
	parser := kong.Parse(&o)
	parser.FatalIfErrorf(testenv.RunLab(testenv.LabOptions{Cordon: o.Binary}, o.run))
}

func (o options) run(ctx context.Context, base *testenv.Lab) error {
	postgres, err := base.StartPostgres()
	if err != nil {
		return err
	}
	l := &lab{Lab: base, options: o, postgres: postgres}
	var all []comparison
	for _, t := range tables {
		if len(o.Tables) == 0 || slices.Contains(o.Tables, t.name) {
			found, err := l.check(ctx, t)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			all = append(all, found...)
		}
	}
	return report(all)
}
