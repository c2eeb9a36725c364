package testenv

import (
	"bytes"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
)

// Proxy forwards connections and breaks them on demand.
//
// A marker is matched against the bytes on the wire, on any connection, so clients must not use TLS. A
// prepared statement's text crosses the wire only when it is prepared, so mark
// its execution by its name or by one of its arguments.
type Proxy struct {
	target   string
	listener net.Listener
	wg       sync.WaitGroup
	delay    atomic.Int64 // a time.Duration

	mu        sync.Mutex
	faults    []*fault      // armed, oldest first
	released  chan struct{} // closed and replaced by Release
	links     map[*link]bool
	blackhole bool
}

type faultKind int

const (
	loseReply faultKind = iota
	stall
)

type fault struct {
	kind   faultKind
	marker []byte
	fired  chan struct{}
}

// StartProxy listens on a free loopback port and forwards to target, a host:port.
func StartProxy(target string) (*Proxy, error) {
	p, err := newProxy()
	if err != nil {
		return nil, err
	}
	p.target = target
	p.wg.Go(p.accept)
	return p, nil
}

// newProxy has an address, but no target yet, and accepts nothing.
func newProxy() (*Proxy, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, fmt.Errorf("start proxy: %w", err)
	}
	return &Proxy{listener: listener, released: make(chan struct{}), links: map[*link]bool{}}, nil
}

// Addr returns the proxy's host:port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// LoseReply lets the next request that contains marker take effect without its
// client learning so. All that the client sends is forwarded, nothing more comes
// back, and once the server has gone quiet the returned channel and then the
// client's connection are closed.
func (p *Proxy) LoseReply(marker []byte) <-chan struct{} { return p.arm(loseReply, marker) }

// Stall forwards the next stream that contains marker up to just before it, and
// closes the returned channel. Both sides then stay open and silent until
// Release, and neither learns if the other has gone. If the client pauses inside
// the marker, the part before the pause may be forwarded too.
func (p *Proxy) Stall(marker []byte) <-chan struct{} { return p.arm(stall, marker) }

// Release forwards what every stalled connection holds, even if its client has
// gone. A Stall that has not fired yet stays armed.
func (p *Proxy) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.released)
	p.released = make(chan struct{})
}

// Close stops listening and drops all connections. What a Stall holds is discarded.
func (p *Proxy) Close() {
	p.listener.Close()
	p.wg.Wait()
}

func (p *Proxy) accept() {
	defer p.Cut()
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			client.Close()
			continue
		}
		l := newLink(p, client, server.(*net.TCPConn))
		p.mu.Lock()
		p.links[l] = true
		l.deaf.Store(p.blackhole)
		p.mu.Unlock()
		p.wg.Go(func() {
			l.serve()
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.links, l)
		})
	}
}

func (p *Proxy) arm(kind faultKind, marker []byte) <-chan struct{} {
	f := &fault{kind: kind, marker: bytes.Clone(marker), fired: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
	return f.fired
}

// match disarms and returns the fault whose marker comes first in data, with the
// marker's position. With no such fault it returns the position from which the
// end of data could yet grow into a marker, or len(data).
func (p *Proxy) match(data []byte) (*fault, int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var first *fault
	at := len(data)
	for _, f := range p.faults {
		if i := bytes.Index(data, f.marker); i >= 0 && i < at {
			first, at = f, i
		}
	}
	if first != nil {
		p.faults = slices.DeleteFunc(p.faults, func(f *fault) bool { return f == first })
		return first, at
	}
	for _, f := range p.faults {
		for i := max(0, len(data)-len(f.marker)); i < at; i++ {
			if bytes.HasPrefix(f.marker, data[i:]) {
				at = i
			}
		}
	}
	return nil, at
}

func (p *Proxy) nextRelease() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.released
}
