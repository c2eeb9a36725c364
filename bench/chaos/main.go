// Command chaos runs three instances of the built daemon on a real broker and a
// real database, and breaks one of them every few seconds while letters are
// repaired and replayed. Then package checker judges the tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"cordon/internal/testenv"
)

type options struct {
	Time     time.Duration `default:"5m" help:"How long faults go on."`
	Seed     uint64        `default:"1" help:"Decides the records, and which fault comes when."`
	Rate     int           `default:"300" help:"Records a second."`
	Database string        `default:"postgres" enum:"postgres,mariadb" help:"postgres or mariadb."`
	Cordon   string        `type:"existingfile" help:"The binary to try, such as one with a planted bug. Default: one built from this tree."`
}

func (o options) Validate() error {
	if o.Rate < 1 || o.Time <= 0 {
		return errors.New("--rate and --time must be above 0")
	}
	return nil
}

// warmUp passes without faults, so that the first measurement is of instances that have done all their kinds of work.
const warmUp = 15 * time.Second

func main() {
	var o options
	parser := kong.Parse(&o)
	log.SetFlags(log.Ltime)
	parser.FatalIfErrorf(testenv.RunLab(testenv.LabOptions{Cordon: o.Cordon, BrokerProxies: instanceCount}, o.run))
}

func (o options) run(ctx context.Context, lab *testenv.Lab) error {
	c, err := openCluster(ctx, lab, o.Database)
	if err != nil {
		return err
	}
	err = o.try(ctx, c)
	if err == nil || ctx.Err() != nil {
		return err
	}
	dir, keepErr := c.keepLogs()
	return errors.Join(err, keepErr, fmt.Errorf("the instances' logs are in %s", dir))
}

// try puts the cluster through the faults, and returns all that has gone wrong.
func (o options) try(ctx context.Context, c *cluster) error {
	load := newTraffic(o.Seed, o.Rate)
	if err := c.feed(ctx, load, warmUp); err != nil {
		return err
	}
	watch, err := newLeakWatch(ctx, c)
	if err != nil {
		return err
	}
	faults := newInjector(c)
	err = c.feed(ctx, load, o.Time,
		func(ctx context.Context) error { return faults.run(ctx, schedule(o.Seed, o.Time)) },
		func(ctx context.Context) error { return watch.follow(ctx, load, o.Time) })
	fmt.Printf("%s on %s with seed %d\n\n%s\n", o.Time, o.Database, o.Seed, faults.tally())
	if err != nil {
		return err
	}
	return errors.Join(c.judge(ctx, load.sent.Load()), watch.judge(ctx))
}

// feed produces for a while, beside some tasks and the operator. It returns once all is applied.
func (c *cluster) feed(ctx context.Context, load *traffic, length time.Duration, tasks ...func(context.Context) error) error {
	repairing, stopRepairs := context.WithCancel(ctx)
	var operator errgroup.Group
	operator.Go(func() error { return c.repairLetters(repairing) })

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return load.produce(groupCtx, c.Kafka.Addr(), length) })
	for _, task := range tasks {
		group.Go(func() error { return task(groupCtx) })
	}
	err := group.Wait()
	if err == nil {
		err = c.drain(ctx, load.sent.Load())
	}
	stopRepairs()
	return errors.Join(err, operator.Wait())
}
