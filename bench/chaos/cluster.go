package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cordon/internal/testenv"
)

const (
	instanceCount = 3
	partitions    = 3

	// patience bounds the waits once faults have stopped. It outlasts a join whose connection a blackhole has swallowed.
	patience = 3 * time.Minute
)

// A cluster is the servers and the instances of a run.
type cluster struct {
	*testenv.Lab
	*database
	instances []*instance
}

// An instance is a cordon process, and its successors. It reaches each server through a proxy of its own.
type instance struct {
	name, admin, stateDir string
	toDatabase, toBroker  *testenv.Proxy
	program               *testenv.Program
}

func openCluster(ctx context.Context, lab *testenv.Lab, databaseName string) (*cluster, error) {
	database, err := databases[databaseName](ctx, lab)
	if err != nil {
		return nil, err
	}
	database.db.SetMaxOpenConns(1) // countSessions relies on it
	c := &cluster{Lab: lab, database: database}
	if err := c.createRoutes(ctx); err != nil {
		return nil, err
	}
	for n := range instanceCount {
		if err := c.addInstance(n); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *cluster) configFile() string { return filepath.Join(c.Dir, "cordon.yaml") }

func (c *cluster) createRoutes(ctx context.Context) error {
	for _, route := range routes {
		if err := c.createTables(ctx, route); err != nil {
			return err
		}
		if err := testenv.CreateTopic(ctx, c.Kafka.Addr(), route.Name, partitions, nil); err != nil {
			return err
		}
	}
	return os.WriteFile(c.configFile(), []byte(config()), 0o600)
}

func (c *cluster) addInstance(n int) (err error) {
	name := fmt.Sprint("cordon-", n)
	in := &instance{name: name, stateDir: filepath.Join(c.Dir, name), toBroker: c.Kafka.Proxies[n]}
	if in.toDatabase, err = c.StartProxy(c.server.Addr()); err != nil {
		return err
	}
	if in.admin, err = testenv.FreeAddr(); err != nil {
		return err
	}
	c.instances = append(c.instances, in)
	return c.start(in)
}

func (c *cluster) start(in *instance) error {
	sink := strings.Replace(c.sink, c.server.Addr(), in.toDatabase.Addr(), 1)
	cmd := c.Cordon(context.Background(), "run", "--config", c.configFile(),
		"--brokers", in.toBroker.Addr(), "--sink", sink, "--admin", in.admin, "--state-dir", in.stateDir)
	program, err := c.Start(in.name, cmd)
	if err == nil {
		in.program = program
	}
	return err
}

func (in *instance) expectRunning() error {
	if in.program.Running() {
		return nil
	}
	return fmt.Errorf("%s has ended by itself, with code %d", in.name, in.program.ExitCode())
}

// drain waits until every record is read, and no letter is open. It gives up only on a cluster that has stopped getting closer.
func (c *cluster) drain(ctx context.Context, sent int64) error {
	var best progress
	started, advanced := time.Now(), time.Now()
	for testenv.Sleep(ctx, time.Second) {
		for _, in := range c.instances {
			if err := in.expectRunning(); err != nil {
				return err
			}
		}
		now, err := c.progress(ctx)
		switch {
		case err == nil && now.read >= sent && now.open == 0:
			log.Printf("drained in %s", time.Since(started).Round(time.Second))
			return nil
		case err == nil && (now.read > best.read || now.open < best.open):
			best, advanced = now, time.Now()
		case time.Since(advanced) > patience:
			status, statusErr := c.command(ctx, c.instances[0], nil, "status")
			stuck := fmt.Errorf("for %s without faults, %d of %d records have been read and %d letters open:\n%s", patience, best.read, sent, best.open, status)
			return errors.Join(stuck, err, statusErr)
		}
	}
	return ctx.Err()
}

// keepLogs copies the instances' logs to a folder that outlasts the run.
func (c *cluster) keepLogs() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "cordon-chaos-"); err != nil {
		return "", err
	}
	for _, in := range c.instances {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, in.name+".log"), []byte(in.program.Output()), 0o600))
	}
	return dir, err
}
