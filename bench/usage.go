package main

import (
	"time"

	"github.com/prometheus/procfs"
)

// The figures here come from Linux's /proc, and are zero elsewhere.

type serverCPU struct{ database, broker time.Duration }

// meter counts the servers' CPU time until the returned function is called.
func (l *lab) meter(p *place) (stop func() serverCPU) {
	database, broker := cpuTime(p.server.pid), cpuTime(l.Kafka.Pid())
	return func() serverCPU {
		time.Sleep(50 * time.Millisecond) // a session that is ending would count twice, or not at all
		return serverCPU{cpuTime(p.server.pid) - database, cpuTime(l.Kafka.Pid()) - broker}
	}
}

// cpuTime returns that of a process and its children, living or not.
func cpuTime(pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	if pid == 0 {
		return 0
	}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		stat, err := process.Stat()
		if err == nil && (stat.PID == pid || stat.PPID == pid) {
			total += tick * time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime)
		}
	}
	return total
}
