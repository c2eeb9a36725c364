package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"cordon/engine"
	"cordon/engine/kafka"
	"cordon/internal/config"
	"cordon/internal/deadletter"
	"cordon/internal/mirror"
	"cordon/internal/ops"
	"cordon/state"
)

// A pipeline is an engine with the parts that it runs on.
type pipeline struct {
	*engine.Engine
	service *ops.Service
	source  *kafka.Source
	// mirror is nil without --dlq-topic.
	mirror  *mirror.Mirror
	closers []func()
	observers
}

// openPipeline opens a pipeline that has the state folder to itself.
func openPipeline(flags *config.Run, log hclog.Logger) (*pipeline, error) {
	store, err := state.Open(flags.StateDir, log)
	if err != nil {
		return nil, err
	}
	closeStore := func() { _ = store.Close() } // at worst it is rebuilt
	p, err := openPipelineOn(store, flags, log)
	if err != nil {
		closeStore()
		return nil, err
	}
	p.closers = slices.Insert(p.closers, 0, closeStore)
	return p, nil
}

func openPipelineOn(store *state.Store, flags *config.Run, log hclog.Logger) (_ *pipeline, err error) {
	settings, err := flags.Engine(formats)
	if err != nil {
		return nil, err
	}
	p := new(pipeline)
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	sink, err := openSink(&flags.Database)
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, func() { closeSink(sink) })
	source, err := openSource(&flags.Pipeline, log)
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, source.Close)
	settings.Instance = instanceName()
	settings.Version = version
	settings.Source, settings.Sink = source, sink
	settings.State, settings.Log = store, log
	p.Engine = engine.New(settings)
	p.source = source
	p.TidyAfter = 3 * time.Duration(flags.SessionTimeout)
	p.service = &ops.Service{Engine: p.Engine, Owner: flags.Owner, TriageWithin: time.Duration(flags.TriageWithin), DeadLetters: source.Scan}
	p.observe(flags)
	if style := deadletter.Style(flags.DLQHeaders); p.Outbox {
		p.mirror = &mirror.Mirror{Pipeline: p.Pipeline, Instance: p.Instance, Claimed: p.Claimed, Sink: sink,
			Topic: flags.DLQTopic, Style: style, Producer: source.Producer(style.KeepsPartition()), Log: log}
	}
	return p, nil
}

func openSource(flags *config.Pipeline, log hclog.Logger) (*kafka.Source, error) {
	c, err := flags.Kafka()
	if err != nil {
		return nil, err
	}
	c.Group = flags.Group
	c.DeadLetterTopic = flags.DLQTopic
	c.Log = log
	c.SessionTimeout = time.Duration(flags.SessionTimeout)
	c.RevokeTimeout = 2 * time.Duration(flags.WriteTimeout)
	c.MaxBufferBytes = int(flags.MaxBufferBytes)
	c.MaxDecompressedBytes = int(flags.MaxDecompressedBytes)
	return kafka.New(c)
}

// Run runs the engine, and beside it the alerts and any mirror.
func (p *pipeline) Run(ctx context.Context) error {
	defer p.startAlerts(ctx)()
	if p.mirror == nil {
		return p.Engine.Run(ctx)
	}
	return p.mirror.Beside(func() error { return p.Engine.Run(ctx) })
}

func (p *pipeline) Service() *ops.Service { return p.service }

func (p *pipeline) Close() {
	for _, closePart := range slices.Backward(p.closers) {
		closePart()
	}
}

// instanceName has a random part, since a container restarts with the same host name and process id.
func instanceName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:6]))
}
