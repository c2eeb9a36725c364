package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"cordon/bench/chaos/checker"
)

// judge prints the checker's verdict on each route, and has cordon verify its ledger.
func (c *cluster) judge(ctx context.Context, sent int64) (wrong error) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "route\trecords\tpoisoned\tlost\tdoubled\treordered\tcorrupt\twrongly diverted")
	var judged int64
	for _, route := range routes {
		v, err := checker.Check(ctx, c.Kafka.Addr(), c.db, route)
		if err != nil {
			return err
		}
		judged += int64(v.Records)
		fmt.Fprintf(out, "%s (%s)\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n",
			route.Name, route.Semantics, v.Records, v.Poisoned, v.Lost, v.Doubled, v.Reordered, v.Corrupt, v.Diverted)
		if !v.Holds() {
			wrong = errors.Join(wrong, fmt.Errorf("%s: %q", route.Name, v.Examples))
		}
	}
	if judged != sent {
		wrong = errors.Join(wrong, fmt.Errorf("%d records were sent, but the topics have %d", sent, judged))
	}
	var replays, replayed int
	err := c.db.QueryRowContext(ctx, `SELECT count(*), (SELECT count(*) FROM cordon_letters WHERE status = 'applied')
		FROM cordon_jobs WHERE kind = 'replay'`).Scan(&replays, &replayed)
	fmt.Fprintf(out, "\n%d records. %d replays applied %d letters.\n\n", judged, replays, replayed)
	return errors.Join(wrong, err, out.Flush(), c.verify(ctx))
}

// verify tries again, since a pool may still have connections that a fault has broken. A wrong ledger stays wrong.
func (c *cluster) verify(ctx context.Context) (err error) {
	for range 5 {
		if _, err = c.command(ctx, c.instances[0], nil, "verify"); err == nil {
			return nil
		}
	}
	return err
}
