//go:build !linux

package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithParent is not available here. Ctrl-C still reaches the servers, which
// share our process group.
func dieWithParent(*exec.Cmd, syscall.Signal) {}
