package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type skipCommand struct {
	changer
	partitions
	Offset string `placeholder:"N" help:"Refuse unless the partition is at this offset."`
}

func (c *skipCommand) Run(ctx context.Context) error {
	return c.change(ctx, true, ops.Request{Kind: sinks.Skip, Filter: c.filter(), To: c.Offset})
}
