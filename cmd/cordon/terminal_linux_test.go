package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// answer runs a command line on a terminal, types at its question, and reports whether it succeeded.
func (d *desk) answer(line, typed string) bool {
	d.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(d.t, err)
	defer keyboard.Close()
	must(d.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(d.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(d.t, err)
	cmd := d.shell(d.t.Context(), line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = terminal, terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(d.t, cmd.Start())
	must(d.t, terminal.Close())
	if shown, _ := bufio.NewReader(keyboard).ReadString('?'); !strings.HasSuffix(shown, "Go ahead?") {
		d.t.Fatalf("the terminal shows %q", shown)
	}
	_, err = keyboard.WriteString(typed)
	must(d.t, err)
	return cmd.Wait() == nil
}

func TestQuestionOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	d := r.serve()
	r.poison(0)
	r.awaitEnds()
	const interrupt, end = "\x03", "\x04"
	for _, typed := range []string{"n\n", "\n", interrupt, end} {
		if d.answer("cordon discard --all --reason r", typed) {
			t.Errorf("%q was taken for yes", typed)
		}
	}
	r.expect(`SELECT count(*) FROM cordon_jobs`, "0")
	// Standard input carries the edits, so the answer cannot come from there.
	if !d.answer(`echo '{"id":1,"value":{"id":"a","balance":1}}' | cordon edit --from -`, "y\n") {
		t.Error("yes was not taken")
	}
	r.expect(`SELECT count(edited_value) FROM cordon_letters`, "1")
}
