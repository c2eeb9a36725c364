// Package access says what the bearer of a token, or of a console's session, may do.
package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"cordon/internal/ops"
	"cordon/internal/secret"
)

// The variables that hold the tokens. They are no flags, since other users can see a command line.
const (
	AdminVariable  = "CORDON_ADMIN_TOKEN"
	ReaderVariable = "CORDON_ADMIN_READ_TOKEN"
)

// A Role is what someone may do.
type Role int

// The roles. The zero one may do nothing.
const (
	Nobody Role = iota
	// Reader changes nothing and sees no payload.
	Reader
	Admin
)

// Limit returns a service that does no more than the role may.
func (r Role) Limit(service *ops.Service) *ops.Service {
	if r == Admin {
		return service
	}
	return service.ReadOnly()
}

// Tokens are those that a listener takes. One in a file is read at each request, so it can be rotated.
type Tokens struct{ Admin, Reader secret.Value }

// FromEnvironment returns the tokens in the variables.
func FromEnvironment() Tokens {
	read := func(name string) secret.Value { return secret.New(strings.TrimSpace(os.Getenv(name))) }
	return Tokens{read(AdminVariable), read(ReaderVariable)}
}

// Check refuses tokens that cannot be read or told apart.
func (t Tokens) Check() error {
	if _, err := t.Admin.Read(); err != nil {
		return fmt.Errorf("%s: %w", AdminVariable, err)
	}
	if _, err := t.Reader.Read(); err != nil {
		return fmt.Errorf("%s: %w", ReaderVariable, err)
	}
	if t.Reader.Given() && t.of(Reader) == t.of(Admin) {
		return errors.New(ReaderVariable + " is the same as the admin token; give it another")
	}
	return nil
}

// of returns a role's token, or "" if nobody can have that role just now.
func (t Tokens) of(role Role) string {
	token, _ := map[Role]secret.Value{Admin: t.Admin, Reader: t.Reader}[role].Read()
	return strings.TrimSpace(token)
}

// find returns the role whose token passes a test. If both do, it is the lesser.
func (t Tokens) find(passes func(token string) bool) Role {
	for _, role := range []Role{Reader, Admin} {
		if token := t.of(role); token != "" && passes(token) {
			return role
		}
	}
	return Nobody
}

// Role returns what a token's bearer may do.
func (t Tokens) Role(given string) Role {
	return t.find(func(token string) bool { return hmac.Equal([]byte(token), []byte(strings.TrimSpace(given))) })
}

// A Session is a sign-in. No instance stores it: it is signed with its role's token, and so ends when that changes.
type Session struct {
	Role  Role
	Name  string
	Until time.Time
}

var encoding = base64.RawURLEncoding

func sign(token, claim string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("cordon session " + claim))
	return claim + "." + encoding.EncodeToString(mac.Sum(nil))
}

// Seal returns a session as a cookie's value.
func (t Tokens) Seal(s Session) string {
	return sign(t.of(s.Role), fmt.Sprint(s.Until.Unix(), ".", encoding.EncodeToString([]byte(s.Name))))
}

// Open undoes Seal. The session is Nobody's if it is over, or was not sealed with these tokens.
func (t Tokens) Open(sealed string, now time.Time) Session {
	parts := strings.SplitN(sealed, ".", 3)
	if len(parts) < 3 {
		return Session{}
	}
	role := t.find(func(token string) bool { return hmac.Equal([]byte(sign(token, parts[0]+"."+parts[1])), []byte(sealed)) })
	until, _ := strconv.ParseInt(parts[0], 10, 64) // these two are signed, so they are as Seal wrote them
	name, _ := encoding.DecodeString(parts[1])
	if role == Nobody || now.Unix() >= until {
		return Session{}
	}
	return Session{role, string(name), time.Unix(until, 0)}
}
