package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"cordon/internal/access"
	"cordon/internal/admin"
	"cordon/internal/config"
	"cordon/internal/console"
	"cordon/internal/demo"
	secrets "cordon/internal/secret"
)

type demoCommand struct {
	Fast    bool   `help:"Do not pause between the steps."`
	Console bool   `help:"Then leave some letters open, and serve the console until Ctrl-C."`
	Admin   string `placeholder:"HOST:PORT" help:"With --console: where to serve it. Default: a free port on loopback, which other hosts cannot reach."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	pause := 1500 * time.Millisecond
	if c.Fast {
		pause = 0
	}
	var p *pipeline
	var encore func() error
	if c.Console {
		encore = func() error { return c.serveConsole(ctx, p) }
	} else if c.Admin != "" {
		return errors.New("--admin applies only with --console; add that, or remove it")
	}
	err := demo.Run(ctx, os.Stdout, pause, func(args []string) (_ demo.Pipeline, err error) {
		// The user's CORDON_ variables are for their own pipeline, and must not reach this one.
		var flags config.Run
		if _, err := kong.Must(&flags).Parse(args); err != nil {
			return nil, err
		}
		p, err = openPipeline(&flags, hclog.NewNullLogger())
		return p, err
	}, encore)
	if ctx.Err() != nil {
		return nil // Ctrl-C is how a demo ends
	}
	return err
}

func (c *demoCommand) serveConsole(ctx context.Context, p *pipeline) error {
	token := rand.Text()
	server, err := serve([]*pipeline{p}, admin.Config{Addr: cmp.Or(c.Admin, "127.0.0.1:0"), Tokens: access.Tokens{Admin: secrets.New(token)}, Log: hclog.NewNullLogger()})
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Printf("\nOpen %s%s and sign in with any name and the token %s\nCtrl-C ends the demo, and leaves nothing behind.\n", server.URL(), console.Path, token)
	<-ctx.Done()
	return nil
}
