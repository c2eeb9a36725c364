package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"

	"github.com/alecthomas/kong"

	"cordon/internal/ops"
	"cordon/internal/term"
)

type jobsCommand struct {
	List   jobsListCommand `cmd:"" default:"withargs" help:"List the latest jobs."`
	Wait   jobsWaitCommand `cmd:"" help:"Wait for a job's end, and exit 2 if it left anything to look at."`
	Pause  steerCommand    `cmd:"" help:"Pause a replay."`
	Resume steerCommand    `cmd:"" help:"Let a paused replay go on."`
	Cancel steerCommand    `cmd:"" help:"End a job. What it has done stays done."`
}

// A pager is the flags of a list that shows the newest first.
type pager struct {
	operator
	Limit  int   `default:"20" placeholder:"N" help:"Rows on the page, up to 1000. Default: ${default}."`
	Before int64 `placeholder:"ID" help:"Start before this row."`
}

func (p *pager) query() url.Values {
	query := url.Values{"limit": {number(p.Limit)}}
	if p.Before != 0 {
		query.Set("before", number(p.Before))
	}
	return query
}

type jobsListCommand struct{ pager }

func (c *jobsListCommand) Run(ctx context.Context) error {
	_, err := show(ctx, &c.operator, "jobs", c.query(), func(jobs []ops.Job) error {
		table := term.NewTable(os.Stdout, "JOB", "KIND", "STATE", "ASKED", "BY", "WHAT", "OUTCOMES")
		for _, j := range jobs {
			state := j.State
			if len(j.Pending) > 0 {
				state += fmt.Sprintf(", %d of %d", j.Done, max(j.Done, j.Expected))
			}
			outcomes := counts(j.Outcomes)
			if note := cmp.Or(j.Note, waitingFor(j)); note != "" {
				outcomes += " (" + note + ")"
			}
			table.Row(number(j.ID), string(j.Kind), state, term.Time(j.CreatedAt), j.Actor, term.Clip(j.Summary, 60), outcomes)
		}
		return table.Flush()
	})
	return err
}

type jobsWaitCommand struct {
	operator
	ID int64 `arg:"" help:"The job's id."`
}

func (c *jobsWaitCommand) Run(ctx context.Context) error {
	return c.follow(ctx, report{Effects: []string{}}, []int64{c.ID}, true)
}

type steerCommand struct {
	signer
	ID int64 `arg:"" help:"The job's id."`
}

func (c *steerCommand) Run(ctx context.Context, command *kong.Context) error {
	if _, err := post[ops.Job](ctx, &c.operator, "jobs/"+number(c.ID)+"/"+command.Selected().Name, c.signature()); err != nil {
		return err
	}
	return c.follow(ctx, report{Effects: []string{}}, []int64{c.ID}, false)
}
