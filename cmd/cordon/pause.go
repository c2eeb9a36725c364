package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type pauseCommand struct {
	changer
	partitions
}

func (c *pauseCommand) Run(ctx context.Context) error {
	return c.change(ctx, true, ops.Request{Kind: sinks.Pause, Filter: c.filter()})
}
