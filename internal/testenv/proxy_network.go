package testenv

import "time"

// The faults here are those of a bad network, and suit any protocol.

// Cut drops all current connections, stalled ones too. New ones are still accepted.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.cut()
	}
	clear(p.links)
}

// Delay holds up all that is sent, in each direction, until Mend.
func (p *Proxy) Delay(by time.Duration) { p.delay.Store(int64(by)) }

// Blackhole makes all connections, and those that are opened before Mend, pass
// nothing ever again. Their clients are not told, even if the server hangs up.
func (p *Proxy) Blackhole() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blackhole = true
	for l := range p.links {
		l.deaf.Store(true)
	}
}

// Mend ends a Delay, and lets new connections work after a Blackhole.
func (p *Proxy) Mend() {
	p.Delay(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blackhole = false
}

// Connections counts those that clients have open.
func (p *Proxy) Connections() (open int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if !isClosed(l.clientGone) {
			open++
		}
	}
	return open
}

// carries takes the time that the network would, and reports whether what was just read arrives.
func (l *link) carries() bool {
	if delay := l.proxy.delay.Load(); delay > 0 {
		select {
		case <-time.After(time.Duration(delay)):
		case <-l.dropped:
		}
	}
	return !l.deaf.Load()
}
