package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"cordon/internal/admin"
	"cordon/internal/ops"
	"cordon/internal/term"
	"cordon/sinks"
)

// A signer is the flags of every command that leaves an audit entry.
type signer struct {
	operator
	Reason string `placeholder:"TEXT" help:"Why, for the audit log. Keep personal data out of it."`
	Actor  string `env:"CORDON_ACTOR" placeholder:"NAME" help:"Who, for the audit log. Default: USER@HOST."`
}

func (s *signer) signature() ops.Signature {
	name := "unknown"
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	host, _ := os.Hostname()
	return ops.Signature{Actor: cmp.Or(s.Actor, name+"@"+host), Reason: s.Reason}
}

// A changer is the flags of every command that makes a job.
type changer struct {
	signer
	Yes bool `short:"y" help:"Do not ask."`

	// whySlow is said if the preview takes a while. A refusal comes sooner, and so without it.
	whySlow string
}

// selector is the flags and arguments that choose letters for a change.
type selector struct {
	IDs    []string   `arg:"" optional:"" name:"id" help:"Ids of letters."`
	All    bool       `help:"Every letter that the command takes."`
	Filter ops.Filter `embed:""`
}

func (s *selector) request(r ops.Request) ops.Request {
	r.Filter, r.All = s.Filter, s.All
	r.Filter.IDs = s.IDs
	return r
}

// partitions is the flags that choose partitions for a change.
type partitions struct {
	Topic     []string `placeholder:"NAME" help:"Only this topic's partitions."`
	Partition []string `placeholder:"N" help:"Only these partitions."`
}

func (p *partitions) filter() ops.Filter { return ops.Filter{Topic: p.Topic, Partition: p.Partition} }

// A report is what a change prints as JSON.
type report struct {
	Effects []string `json:"effects"`
	// LeftOut counts what was named and not dealt with.
	LeftOut int64     `json:"left_out,omitempty"`
	Jobs    []ops.Job `json:"jobs"`

	touched int64
}

// show prints a receipt's effects after a prefix, and adds it to the report.
func (r *report) show(prefix string, receipt ops.Receipt) {
	for _, effect := range receipt.Effects {
		fmt.Fprintln(os.Stderr, term.Safe(prefix+effect))
	}
	r.Effects = append(r.Effects, receipt.Effects...)
	r.LeftOut += receipt.LeftOut
	r.touched += receipt.Count
}

// change shows what some requests would touch, asks, submits them, and perhaps waits for their jobs.
func (c *changer) change(ctx context.Context, wait bool, requests ...ops.Request) error {
	for i := range requests {
		requests[i].Signature = c.signature()
	}
	r := report{Effects: []string{}, Jobs: []ops.Job{}}
	var ids []int64
	var err error
	if c.Yes && len(requests) == 1 && requests[0].Kind == sinks.Replay {
		// With nobody to ask, a preview would only go through the letters once more.
		ids, err = c.submitUnasked(ctx, &r, requests[0])
	} else {
		ids, err = c.previewAndSubmit(ctx, &r, requests)
	}
	if err != nil {
		return err
	}
	if r.touched == 0 {
		fmt.Fprintln(os.Stderr, "There is nothing to do.")
		// A filter may well match no letter, but some of the states are expected to.
		return c.conclude(r, len(requests[0].States) > 0)
	}
	return c.follow(ctx, r, ids, wait)
}

func (c *changer) submitUnasked(ctx context.Context, r *report, request ops.Request) (ids []int64, err error) {
	receipt, err := post[ops.Receipt](ctx, &c.operator, "jobs", request)
	if errors.Is(err, admin.ErrUnavailable) {
		return nil, mayBeStored(err)
	}
	if err != nil {
		return nil, err
	}
	r.show("", receipt)
	return receipt.Jobs, nil
}

func (c *changer) previewAndSubmit(ctx context.Context, r *report, requests []ops.Request) (ids []int64, err error) {
	if err := c.preview(ctx, r, requests); err != nil || r.touched == 0 {
		return nil, err
	}
	if !c.Yes && !requests[0].DryRun {
		if err := term.Confirm("Go ahead?"); err != nil {
			return nil, err
		}
	}
	for _, request := range requests {
		receipt, err := post[ops.Receipt](ctx, &c.operator, "jobs", request)
		if errors.Is(err, admin.ErrUnavailable) || err != nil && len(ids) > 0 {
			return nil, mayBeStored(err)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, receipt.Jobs...)
	}
	return ids, nil
}

// preview shows what each request would touch, and limits it to that, however many letters come meanwhile.
func (c *changer) preview(ctx context.Context, r *report, requests []ops.Request) error {
	if c.whySlow != "" {
		defer time.AfterFunc(time.Second, func() { fmt.Fprintln(os.Stderr, c.whySlow) }).Stop()
	}
	for i, request := range requests {
		request.Preview = true
		preview, err := post[ops.Receipt](ctx, &c.operator, "jobs", request)
		if err != nil && len(requests) > 1 {
			return fmt.Errorf("in piece %d of the input: %w", i+1, err)
		}
		if err != nil {
			return err
		}
		piece := ""
		if len(requests) > 1 {
			piece = fmt.Sprintf("Piece %d of %d: ", i+1, len(requests))
		}
		r.show(piece, preview)
		requests[i].MaxID = preview.MaxID
		requests[i].Shown = preview.Count
	}
	return nil
}

func mayBeStored(err error) error {
	return fmt.Errorf("%w; cordon jobs shows whether any of it was stored", err)
}
