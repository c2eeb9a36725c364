// Package testenv runs private database and Kafka servers on loopback, and a
// proxy that breaks connections to them. Benchmark programs use it as well as
// tests, so it returns errors instead of failing a test.
//
// A server's Start, Stop, Crash and Close must not be called concurrently.
// Everything else may be.
package testenv

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"time"
)

// anyPort asks the kernel for a free loopback port.
const anyPort = "127.0.0.1:0"

// patience bounds every wait for a server. It is long because several test
// binaries may start their servers at once on a small machine.
const patience = 2 * time.Minute

// FreeAddr returns a loopback host:port that nothing listens on at the moment.
func FreeAddr() (string, error) {
	l, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", fmt.Errorf("find a free port: %w", err)
	}
	return l.Addr().String(), l.Close()
}

// freeAddrs returns different ones, though FreeAddr may name the same port twice.
func freeAddrs(n int) (addrs []string, _ error) {
	for len(addrs) < n {
		addr, err := FreeAddr()
		if err != nil {
			return nil, err
		}
		if !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return addrs, nil
}

// findDaemon also looks in /usr/sbin, which Debian keeps off an ordinary user's PATH.
func findDaemon(name string) (string, error) {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", notInstalled(name)
}

func notInstalled(what string) error {
	return fmt.Errorf("cannot find %s: run `make test`, which installs what the tests need", what)
}

// poll calls try until it succeeds or ctx ends.
func poll(ctx context.Context, try func(context.Context) error) error {
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if !Sleep(ctx, 25*time.Millisecond) {
			return fmt.Errorf("%w (last attempt: %w)", context.Cause(ctx), err)
		}
	}
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
