package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type discardCommand struct {
	changer
	selector
}

func (c *discardCommand) Run(ctx context.Context) error {
	return c.change(ctx, true, c.request(ops.Request{Kind: sinks.Discard}))
}
