package kafka

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"cordon/sinks"
)

// askPort returns what a client makes of a port that gives each connection one answer, and hangs up.
func askPort(t *testing.T, answer string, encrypted bool) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 4<<10))
			_, _ = io.WriteString(conn, answer)
			conn.Close()
		}
	}()
	source, err := New(Config{Brokers: []string{listener.Addr().String()}, Security: Security{TLS: encrypted},
		MaxBufferBytes: budget, MaxDecompressedBytes: 64 << 20, Log: hclog.NewNullLogger()})
	must(t, err)
	defer source.Close()
	_, err = source.PartitionCount(t.Context(), topic)
	return err
}

// A load balancer with no broker behind it hangs up just as a port of the wrong protocol does.
func TestHangingUpIsNoMistake(t *testing.T) {
	t.Parallel()
	for _, encrypted := range []bool{false, true} {
		if err := askPort(t, "", encrypted); err == nil || sinks.IsMistake(err) || !suggestsMismatch(err) {
			t.Errorf("with TLS %v got %v, want a hang-up that is waited out", encrypted, err)
		}
	}
}

func TestAnotherServiceIsAMistake(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{"PostgreSQL": "E\x00\x00\x00\x0cSFATAL\x00\x00", "HTTP": "HTTP/1.1 400 Bad Request\r\n\r\n", "high bytes": "\xff\x15\x04\x00\x00"} {
		for _, encrypted := range []bool{false, true} {
			if err := askPort(t, answer, encrypted); !sinks.IsMistake(err) || !strings.Contains(err.Error(), "not a Kafka broker") {
				t.Errorf("%s with TLS %v gives %v, want to be told that it is no broker", name, encrypted, err)
			}
		}
	}
}
