package main

// These tests run the built binary against real Kafka and PostgreSQL, as an
// operator would. A rig is one test's topic and database, an instance is a
// cordon process on it, and the rig's books say what the table should hold.

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"cordon/internal/testenv"
)

// What the tests share. One that stops a server starts its own.
var (
	binary         string
	sharedKafka    *testenv.Kafka
	sharedPostgres *testenv.Postgres
)

func TestMain(m *testing.M) {
	if os.Getenv(riggedVariable) != "" {
		riggedMain()
		return
	}
	// The tests mostly wait, so more of them run at once than there may be cores.
	_ = flag.Set("test.parallel", "6") // the flag exists, and the command line still overrides it
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "cordon-bin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var build sync.WaitGroup
	var buildErr error
	build.Go(func() { binary, buildErr = testenv.BuildCordon(dir) })
	defer build.Wait()
	if sharedKafka, err = testenv.StartKafka(); err != nil {
		return err
	}
	defer sharedKafka.Close()
	if sharedPostgres, err = startPostgres(); err != nil {
		return err
	}
	defer sharedPostgres.Close()
	if build.Wait(); buildErr == nil {
		m.Run()
	}
	return buildErr
}

// startPostgres leaves out fsync, which matters only if the machine itself goes down.
func startPostgres(settings ...string) (*testenv.Postgres, error) {
	return testenv.StartPostgres(testenv.PostgresOptions{Settings: append(settings, "fsync=off", "max_connections=200")})
}

func ownPostgres(t *testing.T, settings ...string) *testenv.Postgres {
	t.Helper()
	server, err := startPostgres(settings...)
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
