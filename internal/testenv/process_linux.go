package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the exits that run no cleanup: a panic, a timeout, kill -9.
func dieWithParent(cmd *exec.Cmd, sig syscall.Signal) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = sig
}
