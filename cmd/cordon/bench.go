package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"cordon/engine"
	"cordon/internal/capacity"
	"cordon/internal/check"
	"cordon/internal/config"
	"cordon/internal/scratch"
	"cordon/internal/sweep"
	"cordon/internal/term"
	"cordon/sinks"
)

// defaultProfile is where bench saves, and plan looks.
const defaultProfile = "cordon-profile.json"

type benchCommand struct {
	Sampling       sampling        `embed:"" set:"sample=20000"`
	Only           string          `placeholder:"TOPIC" help:"Which topic to measure, where the flags read several."`
	Duration       config.Duration `default:"1m" placeholder:"D" help:"How long to keep the database at full load, from 1s to 1h. Default: ${default}. Each setting gets one batch a connection at least, however long that takes."`
	BatchSizes     []int           `default:"200,1000" placeholder:"N" help:"Batch sizes to try besides --batch-size. Default: ${default}."`
	Connections    []int           `default:"1,2,8" placeholder:"N" help:"Counts of connections to try besides --max-connections. Default: ${default}. A plan never counts on more than were tried."`
	Rows           *amount         `placeholder:"N" help:"How many stored rows the records keep updating, such as 100k, or 0 if they bring new ones. Default: as the sample suggests."`
	Profile        string          `default:"${profile}" placeholder:"FILE" help:"Where to save the profile, for cordon plan. Default: ${default}."`
	AllowPublished bool            `help:"Run although PostgreSQL publishes all tables. Its subscribers are then sent the scratch rows, and may stop at them."`
	JSON           bool            `help:"Print JSON."`

	Flags config.Flags `embed:""`
}

func (c *benchCommand) Run(ctx context.Context, command *kong.Context) error {
	if err := c.checkOwnFlags(); err != nil {
		return err
	}
	runs, records, err := c.Sampling.load(command, &c.Flags)
	if err != nil {
		return err
	}
	flags, options, err := c.choose(runs)
	if err != nil {
		return err
	}
	if err := limitMemory([]*config.Run{flags}, options.Config.Log); err != nil {
		return err
	}
	options.Ballast = len(ballast)
	if records != nil {
		options.Sample = [][]sinks.Record{records}
	}
	profile, err := c.measure(ctx, flags, options)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return errors.New("interrupted; nothing is left in the database, and no profile was saved")
	}
	if err != nil {
		return flags.Locate(err)
	}
	profile.Cordon = version
	return c.conclude(profile)
}

// conclude prints the profile even if it cannot be saved, since it took long to measure.
func (c *benchCommand) conclude(profile *capacity.Profile) error {
	text, saveErr := json.MarshalIndent(profile, "", "  ")
	if saveErr == nil {
		saveErr = os.WriteFile(c.Profile, append(text, '\n'), 0o644)
	}
	if c.JSON {
		return cmp.Or(printJSON(profile), saveErr)
	}
	if err := cmp.Or(printProfile(profile), saveErr); err != nil {
		return err
	}
	fmt.Printf("\nSaved %s. Next: cordon plan --profile %[1]s --rate N\n", term.Safe(c.Profile))
	return nil
}

func (c *benchCommand) checkOwnFlags() error {
	const mostTried = 8
	switch duration := time.Duration(c.Duration); {
	case duration < time.Second || duration > time.Hour:
		return fmt.Errorf("--duration is %s; it must be from 1s to 1h", duration)
	case len(c.BatchSizes) > mostTried || slices.ContainsFunc(c.BatchSizes, func(n int) bool { return n < 1 || n > config.MaxBatchSize }):
		return fmt.Errorf("--batch-sizes takes up to %d sizes, each from 1 to %d", mostTried, config.MaxBatchSize)
	case len(c.Connections) > mostTried || slices.ContainsFunc(c.Connections, func(n int) bool { return n < 1 || n > capacity.MaxConnections }):
		return fmt.Errorf("--connections takes up to %d counts, each from 1 to %d", mostTried, capacity.MaxConnections)
	}
	return checkWritable("--profile", c.Profile)
}

// checkWritable finds out before the work is done. It leaves the file as it was.
func checkWritable(flag, path string) error {
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", flag, err)
	}
	if missing != nil {
		defer os.Remove(path)
	}
	return file.Close()
}

// choose finds the one topic to measure, and its pipeline.
func (c *benchCommand) choose(runs []*config.Run) (*config.Run, sweep.Options, error) {
	topic := cmp.Or(c.Only, runs[0].Topic)
	if c.Only == "" && (topic == "" || len(runs) > 1 || len(runs[0].Routes()) > 1) {
		return nil, sweep.Options{}, errors.New("the flags read several topics, and a profile is of one; name it with --only")
	}
	for _, flags := range runs {
		settings, err := flags.Engine(formats)
		if err != nil {
			return nil, sweep.Options{}, err
		}
		if route := settings.Match(topic); route != nil {
			return flags, c.options(flags, settings, route), nil
		}
	}
	return nil, sweep.Options{}, fmt.Errorf("--only is %s, which the other flags do not read; correct it", topic)
}

func (c *benchCommand) options(flags *config.Run, settings engine.Config, route *engine.Route) sweep.Options {
	settings.Log = hclog.NewNullLogger()
	settings.Version = version
	o := sweep.Options{Config: settings, Route: *route, MaxConnections: flags.MaxConnections,
		BatchSizes: c.BatchSizes, Connections: c.Connections, Duration: time.Duration(c.Duration)}
	if c.Rows != nil {
		o.Rows = new(int64(*c.Rows))
	}
	return o
}

func (c *benchCommand) measure(ctx context.Context, flags *config.Run, o sweep.Options) (_ *capacity.Profile, err error) {
	o.BufferBytes = int64(flags.MaxBufferBytes)
	if o.Sample == nil {
		source, err := openSource(&flags.Pipeline, o.Config.Log)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		o.Kafka = source
		if o.Sample, err = check.Latest(ctx, source, o.Route.Topic, c.Sampling.Sample); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot take a sample from Kafka: %w", err))
		}
		if len(o.Sample) == 0 {
			return nil, fmt.Errorf("topic %s has no records to measure with; produce some, or give --records", o.Route.Topic)
		}
	}
	return c.sweepScratch(ctx, flags, o)
}

// sweepScratch makes the scratch table, measures in it, and removes it.
func (c *benchCommand) sweepScratch(ctx context.Context, flags *config.Run, o sweep.Options) (*capacity.Profile, error) {
	access, err := flags.Access()
	if err != nil {
		return nil, err
	}
	if o.Space, err = scratch.Make(ctx, scratch.Options{Access: access, Open: openDatabase, Table: o.Route.Table, AllowPublished: c.AllowPublished}); err != nil {
		return nil, err
	}
	if o.Space.Recovered {
		fmt.Fprintf(os.Stderr, "Removed what an earlier run had left in %s.\n", term.Safe(o.Space.Where))
	}
	fmt.Fprintf(os.Stderr, "Measuring at full load for %s, in %s. Ctrl-C stops, and removes it.\n", o.Duration, term.Safe(o.Space.Where))
	var progress term.Progress
	o.Progress = func(spent time.Duration, doing string) { progress.ShowTime(spent, o.Duration, doing) }
	profile, err := sweep.Run(ctx, o)
	progress.Clear()
	err = cmp.Or(ctx.Err(), err)
	if ctx.Err() != nil {
		return nil, cmp.Or(o.Space.Remove(), err)
	}
	return profile, errors.Join(err, o.Space.Remove())
}
