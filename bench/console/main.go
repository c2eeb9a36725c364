// Command console times each page of the console on a real PostgreSQL ledger, which it fills with SQL.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5"

	"cordon/internal/testenv"
)

//go:embed letters.sql
var insertLetters string

type options struct {
	Letters    int64 `default:"1000000" help:"Letters in the ledger."`
	Partitions int32 `default:"48" help:"Partitions that they are spread over."`
	Rounds     int   `default:"5" help:"Loads of each page to take the median of."`
	Stay       bool  `help:"Stay up afterwards, to be looked at."`
}

func main() {
	var o options
	parser := kong.Parse(&o)
	parser.FatalIfErrorf(testenv.RunLab(testenv.LabOptions{}, o.run))
}

func (o options) run(ctx context.Context, lab *testenv.Lab) error {
	postgres, err := lab.StartPostgres()
	if err != nil {
		return err
	}
	admin, err := testenv.FreeAddr()
	if err != nil {
		return err
	}
	if err := testenv.CreateTopic(ctx, lab.Kafka.Addr(), "payments", o.Partitions, nil); err != nil {
		return err
	}
	sink := postgres.URL("postgres")
	run := []string{"run", "--brokers", lab.Kafka.Addr(), "--topic=payments", "--group=payments", "--owner=payments-oncall", "--sink", sink,
		"--table=accounts", "--semantics=delta", "--delta-columns=balance", "--state-dir", filepath.Join(lab.Dir, "state"), "--admin", admin}
	if err := o.fill(ctx, lab, sink, run); err != nil {
		return err
	}
	if _, err := lab.Start("cordon", lab.Cordon(ctx, run...)); err != nil {
		return err
	}
	if err := lab.AwaitLoaded(ctx, admin); err != nil {
		return err
	}
	err = timePages(admin, lab.Token, o.Rounds)
	if o.Stay {
		fmt.Printf("The console is at http://%s/console/, and its token is %s. Ctrl-C ends it.\n", admin, lab.Token)
		<-ctx.Done()
	}
	return err
}

// countLetters brings the positions up to date. Their new stamps make the next start read the letters.
const countLetters = `UPDATE cordon_positions p SET stamp = stamp + 1, letters_made = $1, open_letters = letters, open_bytes = 190 * letters
	FROM (SELECT source_partition, count(*) AS letters FROM cordon_letters WHERE closed_at IS NULL GROUP BY 1) l
	WHERE l.source_partition = p.source_partition`

// fill has a run of cordon make the ledger, and then loads that.
func (o options) fill(ctx context.Context, lab *testenv.Lab, sink string, run []string) error {
	db, err := pgx.Connect(ctx, sink)
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, "CREATE TABLE accounts (id text PRIMARY KEY, balance integer NOT NULL, memo text)"); err != nil {
		return err
	}
	if _, err := lab.Output(ctx, nil, append(run, "--until-end")...); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, insertLetters, o.Letters, o.Partitions); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, countLetters, o.Letters); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, "VACUUM ANALYZE"); err != nil {
		return err
	}
	_, err = db.Exec(ctx, "CHECKPOINT")
	return err
}
