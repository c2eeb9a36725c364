package testenv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// sweep removes a folder once its input ends. A server that is dying just then may still add a file.
const sweep = `read -r _; rm -rf "$1" || { sleep 2; rm -rf "$1"; }`

// A Scratch is a temporary folder that goes away however this program ends:
// by Ctrl-C, a panic, a test's timeout or kill -9. A process of its own sees to that.
type Scratch struct {
	Dir string

	sweeper *exec.Cmd
	// lifeline is the sweeper's input, which the kernel closes if this program dies.
	lifeline io.Closer
}

// NewScratch takes the arguments of os.MkdirTemp.
func NewScratch(parent, prefix string) (*Scratch, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	s := &Scratch{Dir: dir, sweeper: exec.Command("sh", "-c", sweep, "sweep", dir)}
	s.sweeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of Ctrl-C
	s.lifeline, err = s.sweeper.StdinPipe()
	if err == nil {
		err = s.sweeper.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("watch over %s: %w", dir, err), os.Remove(dir))
	}
	return s, nil
}

// Remove returns when the folder is gone.
func (s *Scratch) Remove() {
	_ = s.lifeline.Close()
	_ = s.sweeper.Wait() // What rm cannot remove, nothing here can.
}
