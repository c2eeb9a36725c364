package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type replayCommand struct {
	changer
	selector
	Rate   int  `default:"${replay_rate}" placeholder:"N" help:"Most records a second, for the whole pipeline. Default: ${default}. 0 is no limit, and competes with live records."`
	DryRun bool `help:"Try it against the database and roll it back. It waits, and does not ask."`
	Force  bool `help:"Also apply overtaken letters, over whatever was written since."`
	Wait   bool `help:"Wait for the end, and exit 2 if any letter was parked or left open."`
}

func (c *replayCommand) Run(ctx context.Context) error {
	options := sinks.JobOptions{Rate: c.Rate, DryRun: c.DryRun, Force: c.Force}
	return c.change(ctx, c.Wait || c.DryRun, c.request(ops.Request{Kind: sinks.Replay, JobOptions: options}))
}
