package postgres

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// The driver says goodbye from another goroutine, through the buffer that a room would replace.
func TestAClosedConnectionGetsNoRoom(t *testing.T) {
	config, err := pgconn.ParseConfig("host=localhost")
	if err != nil {
		t.Fatal(err)
	}
	for _, closed := range []bool{false, true} {
		near, far := net.Pipe()
		far.Close()
		conn, err := pgconn.Construct(&pgconn.HijackedConn{Conn: near, Config: config})
		if err != nil {
			t.Fatal(err)
		}
		if closed {
			conn.Close(t.Context())
		}
		p := pipeline{conn: conn, session: new(session)}
		p.params.buf = make([]byte, 1<<16)
		p.makeRoom()
		if taken := p.session.room.buf != nil; taken == closed {
			t.Errorf("with the connection closed: %t, its buffer was replaced: %t", closed, taken)
		}
	}
}
