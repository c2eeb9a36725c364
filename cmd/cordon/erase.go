package main

import (
	"context"

	"cordon/internal/ops"
	"cordon/sinks"
)

type eraseCommand struct {
	changer
	IDs    []string   `arg:"" optional:"" name:"id" help:"Ids of letters, for those without a key."`
	Filter ops.Filter `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context) error {
	c.Filter.IDs = c.IDs
	return c.change(ctx, true, ops.Request{Kind: sinks.Erase, Filter: c.Filter})
}
