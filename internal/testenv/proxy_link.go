package testenv

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// markerWait is how long bytes that may begin a marker are held back. They
	// may as well end a request whose client now waits for the reply.
	markerWait = 50 * time.Millisecond

	// A server has gone quiet after idleQuiet if its last word was that it is
	// ready for a query. Otherwise it is probably still working, and gets busyQuiet.
	idleQuiet = 100 * time.Millisecond
	busyQuiet = 10 * time.Second
)

// readyForQuery begins the message that ends a reply. One status byte follows.
const readyForQuery = "Z\x00\x00\x00\x05"

// A link is one client's connection through the proxy.
//
// Write errors are ignored throughout: a side that has gone shows as the end of
// its reads, and what it sent before then must still be delivered.
type link struct {
	proxy    *Proxy
	client   net.Conn
	server   *net.TCPConn
	requests chan []byte
	replies  chan []byte
	dropped  chan struct{} // closed by cut

	clientGone chan struct{} // closed when all that the client has sent is read
	deaf       atomic.Bool   // set by Blackhole

	stalled sync.Mutex    // held for the length of a Stall
	lost    *fault        // set before muted is closed
	muted   chan struct{} // closed when a LoseReply begins
	sending chan struct{} // signalled whenever a muted client sends more
}

func newLink(p *Proxy, client net.Conn, server *net.TCPConn) *link {
	return &link{
		proxy: p, client: client, server: server,
		requests: make(chan []byte), replies: make(chan []byte), dropped: make(chan struct{}),
		clientGone: make(chan struct{}), muted: make(chan struct{}), sending: make(chan struct{}, 1),
	}
}

func (l *link) cut() {
	l.server.Close()
	l.client.Close()
	close(l.dropped) // Last, so that what a Stall holds has nowhere to go.
}

func (l *link) serve() {
	defer l.server.Close()
	var wg sync.WaitGroup
	wg.Go(func() {
		l.readInto(l.requests, l.client)
		close(l.clientGone)
		close(l.requests)
	})
	wg.Go(func() {
		l.readInto(l.replies, l.server)
		if l.deaf.Load() {
			<-l.clientGone
		}
		close(l.replies)
	})
	wg.Go(func() {
		l.forwardRequests()
		// Half a close lets the server finish all that it was sent.
		_ = l.server.CloseWrite()
	})
	l.forwardReplies()
	l.client.Close()
	for range l.replies {
	}
	wg.Wait()
}

func (l *link) readInto(chunks chan<- []byte, conn net.Conn) {
	buf := make([]byte, 64<<10)
	for {
		n, err := conn.Read(buf)
		if n > 0 && l.carries() {
			chunks <- bytes.Clone(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

func (l *link) forwardRequests() {
	var (
		window []byte // the end of the stream, in which a marker may begin
		sent   int    // how much of window the server has already
	)
	send := func(end int) {
		if end > sent {
			_, _ = l.server.Write(window[sent:end])
			sent = end
		}
	}
	for {
		var overdue <-chan time.Time
		if sent < len(window) {
			overdue = time.After(markerWait)
		}
		select {
		case <-overdue:
			send(len(window))
			continue
		case data, ok := <-l.requests:
			if !ok {
				send(len(window))
				return
			}
			window = append(window, data...)
		}

		f, at := l.proxy.match(window)
		for f != nil && f.kind == stall {
			send(at)
			window = append(window, l.stall(f)...)
			window, sent = window[at:], sent-at
			f, at = l.proxy.match(window)
		}
		if f != nil {
			l.forwardMuted(f, window[sent:])
			return
		}
		send(at)
		window, sent = window[at:], sent-at
	}
}

// stall waits for Release and returns what the client sent meanwhile. It keeps
// reading because a client that dies takes its unsent bytes with it.
func (l *link) stall(f *fault) (held []byte) {
	l.stalled.Lock()
	defer l.stalled.Unlock()
	released, requests := l.proxy.nextRelease(), l.requests
	close(f.fired)
	for {
		select {
		case data, ok := <-requests:
			if !ok {
				requests = nil
			}
			held = append(held, data...)
		case <-released:
			return held
		case <-l.dropped:
			return nil
		}
	}
}

// forwardMuted silences the server, then forwards first and the rest of the stream.
func (l *link) forwardMuted(f *fault, first []byte) {
	l.lost = f
	close(l.muted)
	_, _ = l.server.Write(first)
	for data := range l.requests {
		_, _ = l.server.Write(data)
		select {
		case l.sending <- struct{}{}:
		default:
		}
	}
}

func (l *link) forwardReplies() {
	for {
		var data []byte
		open := true
		select {
		case data, open = <-l.replies:
		case <-l.muted:
		}
		l.stalled.Lock()
		muted := isClosed(l.muted)
		l.stalled.Unlock()
		switch {
		case muted:
			l.discardUntilQuiet(data)
			close(l.lost.fired)
			return
		case !open:
			return
		}
		_, _ = l.client.Write(data)
	}
}

func (l *link) discardUntilQuiet(tail []byte) {
	for {
		tail = tail[max(0, len(tail)-len(readyForQuery)-1):]
		quiet := busyQuiet
		if bytes.HasPrefix(tail, []byte(readyForQuery)) {
			quiet = idleQuiet
		}
		select {
		case data, ok := <-l.replies:
			if !ok {
				return
			}
			tail = append(tail, data...)
		case <-l.sending:
		case <-time.After(quiet):
			return
		}
	}
}
