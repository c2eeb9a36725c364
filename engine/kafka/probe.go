package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cordon/sinks"
)

const (
	probeTimeout = 3 * time.Second
	// probeEvery is how long a finding stands.
	probeEvery = time.Second
)

// A prober finds out whether a port wants other security than cordon was given. A broker just hangs up
// on a client that speaks the wrong protocol, and so does a load balancer while its brokers are down.
// Only the first is a mistake, so it takes an answer in the other protocol to prove it. No password or token is sent.
type prober struct {
	config *Config

	mu      sync.Mutex
	finding error
	foundAt time.Time
}

func suggestsMismatch(err error) bool {
	signs := []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return notTLS || impossibleSize(err) || slices.ContainsFunc(signs, func(sign error) bool { return errors.Is(err, sign) })
}

// impossibleSize reports whether the client has read the start of another protocol as a response's size. It has no type for that.
func impossibleSize(err error) bool {
	return err != nil && strings.Contains(err.Error(), " response size ")
}

// foreignAnswer reports whether that protocol is not TLS either.
func foreignAnswer(err error) bool {
	return impossibleSize(err) && !strings.Contains(err.Error(), "tls alert")
}

// mismatch returns a Mistake about one of the first brokers, or nil.
func (p *prober) mismatch(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.foundAt) < probeEvery {
		return p.finding
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for _, addr := range p.config.Brokers {
		p.finding = p.probe(ctx, addr)
		if p.finding != nil {
			break
		}
	}
	p.foundAt = time.Now()
	return p.finding
}

func (p *prober) probe(ctx context.Context, addr string) error {
	c := p.config
	offered, err := p.mechanisms(ctx, addr, c.TLS)
	if err == nil {
		return c.checkOffered(addr, offered)
	} else if refusal := c.refusal(err); refusal != nil {
		return refusal
	}
	if !foreignAnswer(err) {
		offered, err = p.mechanisms(ctx, addr, !c.TLS)
	}
	switch {
	case foreignAnswer(err):
		return sinks.Mistakef("%s answers, but is not a Kafka broker; correct --brokers", addr)
	case err != nil && c.refusal(err) == nil:
		return nil
	case !c.TLS && c.Mechanism != "":
		return sinks.Mistakef("broker %s speaks TLS; remove --sasl-plaintext", addr)
	case !c.TLS:
		return sinks.Mistakef("broker %s speaks TLS; add --kafka-tls, or --kafka-ca if its authority is a private one", addr)
	case len(offered) > 0:
		return sinks.Mistakef("broker %s does not speak TLS; put its TLS port in --brokers, or allow credentials in the clear with --sasl-plaintext", addr)
	}
	return sinks.Mistakef("broker %s does not speak TLS or SASL; put its secured port in --brokers, or remove --kafka-tls and the other flags for security", addr)
}

func (s *Security) checkOffered(addr string, offered []string) error {
	switch list := strings.Join(offered, ", "); {
	case s.Mechanism == "" && len(offered) == 0, slices.Contains(offered, string(s.Mechanism)):
		return nil
	case s.Mechanism == "":
		return sinks.Mistakef("broker %s wants a login; give --sasl-mechanism, one of %s", addr, list)
	case len(offered) == 0:
		return sinks.Mistakef("broker %s takes no SASL login; put its SASL port in --brokers, or remove --sasl-mechanism", addr)
	default:
		return sinks.Mistakef("broker %s does not offer %s; set --sasl-mechanism to one of %s", addr, s.Mechanism, list)
	}
}

// mechanisms asks for a mechanism with no name. A port that has any lists them in its refusal.
func (p *prober) mechanisms(ctx context.Context, addr string, encrypted bool) ([]string, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(addr), kgo.ClientID(clientID), kgo.DisableClientMetrics(),
		kgo.WithContext(ctx), p.config.transport(encrypted))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	response, err := kmsg.NewPtrSASLHandshakeRequest().RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil || response.ErrorCode != kerr.UnsupportedSaslMechanism.Code {
		return nil, err
	}
	return slices.Sorted(slices.Values(response.SupportedMechanisms)), nil
}
