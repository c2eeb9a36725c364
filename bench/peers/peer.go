package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"cordon/internal/testenv"
)

// A peer is one JVM, which stays warm from run to run.
// It is timed from its first rows to its last, so its start and its first batch are free.
type peer struct {
	framework
	lab      *lab
	name     string
	encoding encoding
	// groupPrefix is what the framework puts before a run's group.
	groupPrefix string
	program     *testenv.Program
	warmed      map[string]bool
}

// A framework is Kafka Connect or Spring Kafka.
type framework interface {
	launch(context.Context, testenv.Java) (*testenv.Program, error)
	begin(context.Context, run) error
	end(context.Context, run) error
	// gaveUp returns why a part of the run has stopped for good, if one has.
	gaveUp(context.Context, run) (cause string, _ error)
}

func newPeer(l *lab, name string) *peer {
	p := &peer{framework: &spring{lab: l}, lab: l, name: name, encoding: plainJSON}
	if name == "Connect" {
		p.framework = &connect{lab: l}
		p.groupPrefix = "connect-"
		if l.Encoding == framedAvro.name {
			p.encoding = framedAvro
		}
	}
	return p
}

func (p *peer) String() string { return p.name }

func (p *peer) input(ctx context.Context, w workload) (*stream, error) {
	records := p.lab.Records
	if w.poison > 0 {
		records /= 5
	}
	return p.lab.stream(ctx, p.encoding, records, w.poison)
}

func (p *peer) cold(w workload) bool { return !p.warmed[w.name] }

func (p *peer) start(ctx context.Context, r run) (err error) {
	if p.program == nil {
		java := testenv.Java{Dir: filepath.Join(p.lab.Dir, p.name), Jars: []string{"peers", "jdbc"}, Flags: jvmFlags}
		if err := os.MkdirAll(java.Dir, 0o700); err != nil {
			return err
		}
		if p.program, err = p.launch(ctx, java); err != nil {
			return err
		}
		p.warmed = map[string]bool{}
	}
	p.warmed[r.name] = true
	return errors.Join(p.begin(ctx, r), p.alive())
}

func (p *peer) kill() error {
	if p.program == nil {
		return nil
	}
	program := p.program
	p.program = nil
	return program.Kill()
}

func (p *peer) alive() error {
	if p.program.Running() {
		return nil
	}
	return fmt.Errorf("the JVM has ended; make bench-peers fetches its jars. It said:\n%s", p.program.Output())
}

func (p *peer) finish(ctx context.Context, r run) (end ending, err error) {
	if r.fault == nil {
		if end.took, err = p.clock(ctx, r); err != nil {
			return end, err
		}
	}
	if end.gaveUp, err = p.settle(ctx, r); err != nil {
		return end, err
	}
	if err := p.end(ctx, r); err != nil {
		return end, err
	}
	offsets, err := p.lab.admin.ListEndOffsets(ctx, r.deadLetters())
	offsets.Each(func(o kadm.ListedOffset) { end.setAside += o.Offset })
	return end, errors.Join(err, offsets.Error())
}

// clock looks up only a few keys, so as not to slow what it measures.
func (p *peer) clock(ctx context.Context, r run) (time.Duration, error) {
	var first time.Time
	asked := time.Now()
	err := poll(ctx, func() (bool, error) {
		if time.Since(asked) > 3*time.Second {
			asked = time.Now()
			if cause, err := p.gaveUp(ctx, r); cause != "" || err != nil {
				return true, err
			}
		}
		var begun bool
		var ended int
		err := p.lab.db.QueryRowContext(ctx, "SELECT (SELECT min(id) FROM orders) IS NOT NULL, (SELECT count(*) FROM orders WHERE id = ANY($1))", r.lastIDs).Scan(&begun, &ended)
		if begun && first.IsZero() {
			first = time.Now()
		}
		return ended == len(r.lastIDs), errors.Join(err, p.alive())
	})
	return time.Since(first), err
}

// settle waits until the group has committed every record or, if the peer has given up, commits no more.
func (p *peer) settle(ctx context.Context, r run) (gaveUp bool, err error) {
	var reached int64
	moved := time.Now()
	err = poll(ctx, func() (bool, error) {
		offsets, err := p.lab.admin.FetchOffsets(ctx, p.groupPrefix+r.group)
		var committed int64
		offsets.Each(func(o kadm.OffsetResponse) { committed += o.At })
		if committed > reached {
			reached, moved = committed, time.Now()
		}
		if err == nil && time.Since(moved) > 3*time.Second {
			var cause string
			cause, err = p.gaveUp(ctx, r)
			gaveUp = cause != ""
			if gaveUp {
				fmt.Fprintf(os.Stderr, "%s has given up:%s\n", p, cause)
			}
			moved = time.Now()
		}
		return gaveUp || committed == r.records, errors.Join(err, p.alive())
	})
	return gaveUp, err
}
