package testenv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestServerAndFolderGoWithTheirParent(t *testing.T) {
	const asParent = "TESTENV_AS_PARENT"
	if os.Getenv(asParent) != "" {
		pg := startPostgres(t)
		fmt.Println(pg.Pid(), pg.scratch.Dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // Blocks until killed.
		return
	}

	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	_, err := parent.StdinPipe()
	check(t, err)
	stdout, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	pid, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	running, err := os.ReadFile("/proc/" + pid + "/cmdline")
	check(t, err)
	if !strings.Contains(string(running), "postgres") {
		t.Fatalf("process %s is %q", pid, running)
	}
	_, err = os.Stat(dir)
	check(t, err)

	check(t, parent.Process.Kill())
	_ = parent.Wait() // Reports the kill.
	eventually(t, func(context.Context) error {
		if _, err := os.Stat(dir); err == nil {
			return errors.New("the folder is still there")
		}
		// One that has ended has no command line, even before it is reaped.
		if running, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(running) > 0 {
			return errors.New("the server still runs")
		}
		return nil
	})
}
