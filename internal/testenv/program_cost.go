package testenv

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// A Cost is what a program has taken, from its start to its exit.
type Cost struct {
	Took, CPU time.Duration
	// PeakBytes is its resident memory. It comes from Linux's /proc, and is zero elsewhere.
	PeakBytes uint64
}

// Await returns when the program has ended, with an error unless it has succeeded.
// It watches the memory meanwhile, since the peak in a child's rusage begins at its parent's.
func (p *Program) Await() (Cost, error) {
	var cost Cost
	for p.Running() {
		cost.PeakBytes = max(cost.PeakBytes, peakBytes(p.Pid()))
		select {
		case <-p.proc.exited:
		case <-time.After(25 * time.Millisecond):
		}
	}
	state := p.proc.cmd.ProcessState
	cost.Took = p.proc.took
	cost.CPU = state.UserTime() + state.SystemTime()
	if !state.Success() {
		return cost, fmt.Errorf("%s: %s. Its log ends:\n%s", p.proc.cmd, state, p.proc.logTail())
	}
	return cost, nil
}

func peakBytes(pid int) uint64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus() // It is empty if the process has just ended.
	return status.VmHWM
}
