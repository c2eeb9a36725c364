package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// A pair is the two ends of one connection through a proxy.
type pair struct{ client, server net.Conn }

// proxiedPairs returns a proxy, and a way to connect through it.
func proxiedPairs(t *testing.T) (*Proxy, func() pair) {
	listener, err := net.Listen("tcp", anyPort)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	proxy := startProxy(t, listener.Addr().String())
	return proxy, func() pair {
		before := proxy.Connections()
		client, err := net.Dial("tcp", proxy.Addr())
		check(t, err)
		t.Cleanup(func() { client.Close() })
		server, err := listener.Accept()
		check(t, err)
		t.Cleanup(func() { server.Close() })
		awaitConnections(t, proxy, before+1)
		return pair{client, server}
	}
}

func awaitConnections(t *testing.T, proxy *Proxy, want int) {
	t.Helper()
	eventually(t, func(context.Context) error {
		if got := proxy.Connections(); got != want {
			return fmt.Errorf("%d connections are open, want %d", got, want)
		}
		return nil
	})
}

func (p pair) send(t *testing.T) {
	t.Helper()
	_, err := p.client.Write([]byte{1})
	check(t, err)
}

func readWithin(conn net.Conn, limit time.Duration) error {
	_ = conn.SetReadDeadline(time.Now().Add(limit))
	_, err := conn.Read(make([]byte, 1))
	return err
}

func TestBlackholeLastsForItsConnections(t *testing.T) {
	proxy, connect := proxiedPairs(t)
	before := connect()
	proxy.Blackhole()
	during := connect()
	proxy.Mend()
	after := connect()

	after.send(t)
	check(t, readWithin(after.server, patience))

	before.send(t)
	before.client.Close()
	if err := readWithin(before.server, patience); !errors.Is(err, io.EOF) {
		t.Errorf("the server read %v, want only the end", err)
	}
	during.server.Close()
	if err := readWithin(during.client, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the client read %v, want silence", err)
	}
	awaitConnections(t, proxy, 2)
}

func TestDelayHoldsUpButDelivers(t *testing.T) {
	const delay = 50 * time.Millisecond
	proxy, connect := proxiedPairs(t)
	ends := connect()
	proxy.Delay(delay)
	sent := time.Now()
	ends.send(t)
	check(t, readWithin(ends.server, patience))
	if took := time.Since(sent); took < delay {
		t.Errorf("it arrived after %s", took)
	}
}
