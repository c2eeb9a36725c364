package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type seekCommand struct {
	changer
	partitions
	All   bool   `help:"Every partition."`
	To    string `required:"" placeholder:"WHERE" help:"An offset, earliest, latest, a time, or so long ago, such as 2h."`
	Force bool   `help:"Go back even though deltas or appends then count twice."`
}

func (c *seekCommand) Run(ctx context.Context) error {
	return c.change(ctx, true, ops.Request{Kind: sinks.Seek, Filter: c.filter(), All: c.All, To: c.To, JobOptions: sinks.JobOptions{Force: c.Force}})
}
