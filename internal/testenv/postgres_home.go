package testenv

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// A home is the folder of a PostgreSQL or a PgBouncer, and the user that it runs as.
type home struct {
	scratch *Scratch
	owner   *syscall.Credential // nil: the current user
}

func newHome(parent, prefix string) (h home, err error) {
	if h.owner, err = postgresOwner(); err != nil {
		return h, err
	}
	if h.scratch, err = NewScratch(parent, prefix); err != nil {
		return h, err
	}
	return h, h.own(".")
}

func (h home) own(name string) error {
	if h.owner == nil {
		return nil
	}
	return os.Chown(filepath.Join(h.scratch.Dir, name), int(h.owner.Uid), int(h.owner.Gid))
}

func (h home) write(name, content string) error {
	if err := os.WriteFile(filepath.Join(h.scratch.Dir, name), []byte(content), 0o600); err != nil {
		return err
	}
	return h.own(name)
}

// certify puts server.crt, server.key and ca.crt in a subfolder, since the user may not be able to reach the authority's.
func (h home) certify(authority *Authority, folder string) error {
	files, err := authority.Server()
	if err != nil {
		return err
	}
	for _, path := range []string{files.Cert, files.Key, authority.CA} {
		content, err := os.ReadFile(path)
		if err == nil {
			err = h.write(filepath.Join(folder, filepath.Base(path)), string(content))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = h.scratch.Dir
	// The developer's locale and time zone must not reach test results.
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "TZ=UTC")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.owner}
	return cmd
}

// postgresOwner returns whom to run the server as, since it refuses to run as root.
func postgresOwner() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		return nil, notInstalled("the user postgres")
	}
	uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
