package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// A Program is a child process, such as cordon, that does not outlive this one.
type Program struct{ proc *process }

// StartProgram runs cmd with its output appended to logPath, unless it has a Stderr.
func StartProgram(cmd *exec.Cmd, logPath string) (*Program, error) {
	proc, err := launch(cmd, logPath, syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	return &Program{proc}, nil
}

// Pid returns the process id, or 0 once the program has ended.
func (p *Program) Pid() int { return p.proc.pid() }

// Signal sends a signal and does not wait for its effect.
func (p *Program) Signal(sig syscall.Signal) error { return p.proc.cmd.Process.Signal(sig) }

// Kill returns when the program is gone.
func (p *Program) Kill() error { return p.proc.stop(syscall.SIGKILL) }

// Running reports whether the program has yet to end.
func (p *Program) Running() bool { return p.proc.running() }

// ExitCode is -1 if a signal ended the program. It waits for the end.
func (p *Program) ExitCode() int {
	<-p.proc.exited
	return p.proc.cmd.ProcessState.ExitCode()
}

// Output returns what the program has written so far.
func (p *Program) Output() string {
	output, err := os.ReadFile(p.proc.logPath)
	if err != nil {
		return err.Error()
	}
	return string(output)
}
