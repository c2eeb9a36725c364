package access

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cordon/internal/property"
	"cordon/internal/secret"
)

func TestSessions(t *testing.T) {
	tokens, now := Tokens{secret.New("admin-token"), secret.New("reader-token")}, time.Unix(1_800_000_000, 0)
	property.Check(t, func(t *rapid.T) {
		session := Session{rapid.SampledFrom([]Role{Reader, Admin}).Draw(t, "role"), rapid.String().Draw(t, "name"), now.Add(time.Hour)}
		sealed := tokens.Seal(session)
		if got := tokens.Open(sealed, now); got != session || strings.Contains(sealed, "-token") {
			t.Fatalf("%q opens as %+v", sealed, got)
		}
		changed := []byte(sealed)
		changed[rapid.IntRange(0, len(changed)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		for what, got := range map[string]Session{
			"when it is over":   tokens.Open(sealed, session.Until),
			"once changed":      tokens.Open(string(changed), now),
			"with other tokens": Tokens{Admin: secret.New("another")}.Open(sealed, now),
			"with no token":     Tokens{}.Open(Tokens{}.Seal(session), now),
		} {
			if got.Role != Nobody {
				t.Fatalf("a session opens %s", what)
			}
		}
		if tokens.Role(sealed) != Nobody {
			t.Fatal("a session passes for a token")
		}
	})
}

func TestTokenInAFileIsRotated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	t.Setenv(AdminVariable, "file:"+path)
	t.Setenv(ReaderVariable, " reader\n")
	tokens := FromEnvironment()
	if err := tokens.Check(); err == nil || !strings.Contains(err.Error(), AdminVariable) || tokens.Role("") != Nobody {
		t.Errorf("without the file, the check gives %v", err)
	}
	for _, c := range []struct {
		file string
		want map[string]Role
	}{
		{"first\r\n", map[string]Role{"first": Admin, "reader": Reader, "file:" + path: Nobody}},
		{"second", map[string]Role{"first": Nobody, "second": Admin}},
		{"reader", map[string]Role{"reader": Reader}},
	} {
		if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		for given, want := range c.want {
			if got := tokens.Role(" " + given + "\n"); got != want {
				t.Errorf("with %q in the file, %q has role %d", c.file, given, got)
			}
		}
		if err := tokens.Check(); (err != nil) != (c.file == "reader") {
			t.Errorf("with %q in the file, the check gives %v", c.file, err)
		}
	}
}
