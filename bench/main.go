// Command bench times the built daemon beside the database's own limit, on a
// real broker and real databases that it starts itself. Every run's rows and
// letters are checked. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"cordon/internal/testenv"
)

type options struct {
	Workloads  []string `arg:"" optional:"" help:"Workloads to run, with those that they are compared with. Default: all."`
	Records    int      `default:"1000000" help:"Records in each run. Some workloads take a multiple or a share of it."`
	Rounds     int      `default:"3" help:"Paired runs to take the median of."`
	Partitions int32    `default:"4" help:"Partitions of each topic."`
	MySQL      bool     `name:"mysql" xor:"database" help:"Write to MariaDB, or to the mysqld that TEST_MYSQLD names, in place of PostgreSQL."`
	SQLite     bool     `name:"sqlite" xor:"database" help:"Write to SQLite in place of PostgreSQL."`
	Flags      []string `name:"flag" sep:"none" help:"A flag to add to cordon run."`
	Binary     string   `name:"cordon" type:"existingfile" help:"The binary to measure. Default: one built from this tree."`
	JSON       string   `name:"json" placeholder:"FILE" help:"Also write the figures there."`
	Verbose    bool     `help:"Show the daemon's log."`
}

func (o options) Validate() error {
	if min(o.Records, o.Rounds, int(o.Partitions)) < 1 {
		return errors.New("--records, --rounds and --partitions must be at least 1")
	}
	return nil
}

func (o options) dialect() *dialect {
	switch {
	case o.MySQL:
		return mysql
	case o.SQLite:
		return sqlite
	}
	return postgres
}

func main() {
	var o options
	parser := kong.Parse(&o)
	chosen, err := choose(o.Workloads, o.dialect())
	parser.FatalIfErrorf(err)
	err = testenv.RunLab(testenv.LabOptions{Cordon: o.Binary}, func(ctx context.Context, base *testenv.Lab) error {
		return newLab(base, o).run(ctx, chosen)
	})
	parser.FatalIfErrorf(err)
}

// run reports what it has measured even if a later run fails.
func (l *lab) run(ctx context.Context, chosen []workload) (err error) {
	var all samples
	for round := 1; err == nil && round <= l.Rounds; round++ {
		err = l.round(ctx, round, chosen, &all)
	}
	return errors.Join(err, all.report(l.JSON))
}

// round times each limit just before the first workload that has it, so that a ratio compares runs that met the same machine.
func (l *lab) round(ctx context.Context, round int, chosen []workload, all *samples) (err error) {
	for _, w := range chosen {
		if w.once && round > 1 {
			continue
		}
		alone := w.limit().String()
		if !w.untimed && all.count(alone) < round {
			if l.latest[alone], err = l.measureLimit(ctx, w.limit()); err != nil {
				return fmt.Errorf("%s: %w", alone, err)
			}
			all.add(alone, l.latest[alone].row(result{}, result{}))
		}
		if l.latest[w.name], err = l.measure(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r := l.latest[w.name]
		if w.untimed {
			r.records = 0
		}
		all.add(w.name, r.row(l.latest[alone], l.latest[w.twin]))
	}
	return nil
}
