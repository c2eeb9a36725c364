package main

import (
	"context"
	"errors"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"cordon/internal/check"
	"cordon/internal/config"
)

type checkCommand struct {
	Sampling  sampling `embed:"" set:"sample=1000"`
	TestAlert bool     `help:"Send a test alert to each receiver."`
	JSON      bool     `help:"Print JSON."`

	Flags config.Flags `embed:""`
}

func (c *checkCommand) Run(ctx context.Context, command *kong.Context) error {
	runs, records, err := c.Sampling.load(command, &c.Flags)
	if err != nil {
		return err
	}
	options := check.Options{Sample: c.Sampling.Sample, Records: records}
	var reports []*check.Report
	for _, flags := range runs {
		report, err := c.check(ctx, flags, options)
		if err != nil {
			return flags.Locate(err)
		}
		reports = append(reports, report)
	}
	return c.conclude(reports)
}

func (c *checkCommand) check(ctx context.Context, flags *config.Run, options check.Options) (*check.Report, error) {
	settings, err := flags.Engine(formats)
	if err != nil {
		return nil, err
	}
	settings.Log = hclog.NewNullLogger()
	if settings.Sink, err = openSink(&flags.Database); err != nil {
		return nil, err
	}
	defer closeSink(settings.Sink)
	if options.Records == nil {
		source, err := openSource(&flags.Pipeline, settings.Log)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		settings.Source = source
	}
	report, err := check.Run(ctx, settings, options)
	if err != nil || !c.TestAlert {
		return report, err
	}
	results := sendTestAlerts(ctx, flags)
	if len(results) == 0 {
		report.Note(check.Failed, "alerts", "no flag names a receiver to send a test alert to")
	}
	for _, result := range results {
		if result.Err != nil {
			report.Note(check.Failed, result.Receiver, "the test alert was not taken: %v", result.Err)
		} else {
			report.Note(check.Fine, result.Receiver, "has taken the test alert")
		}
	}
	return report, nil
}

func (c *checkCommand) print(reports []*check.Report) error {
	if c.JSON {
		return printJSON(reports)
	}
	for _, report := range reports {
		if err := printCheck(report, len(reports) > 1, c.Sampling.Records != ""); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkCommand) conclude(reports []*check.Report) error {
	has := func(level check.Level) bool {
		return slices.ContainsFunc(reports, func(r *check.Report) bool { return r.Has(level) })
	}
	switch err := c.print(reports); {
	case err != nil:
		return err
	case has(check.Failed):
		return errors.New("cordon run would not work with these flags; see the lines that say failed")
	case has(check.Attention):
		return errAttention
	}
	return nil
}
