package main

import (
	"context"
	"os"

	"cordon/internal/term"
	"cordon/sinks"
)

type auditCommand struct{ pager }

func (c *auditCommand) Run(ctx context.Context) error {
	_, err := show(ctx, &c.operator, "audit", c.query(), func(entries []sinks.AuditEntry) error {
		table := term.NewTable(os.Stdout, "ID", "WHEN", "WHO", "ACTION", "JOB", "WHAT", "WHY")
		for _, e := range entries {
			table.Row(number(e.ID), term.Time(e.At), e.Actor, e.Action, number(e.JobID), term.Clip(e.Summary, 80), e.Reason)
		}
		return table.Flush()
	})
	return err
}
