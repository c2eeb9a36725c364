package state

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/go-hclog"

	"cordon/policy"
)

// openInChild makes the test binary a second process that opens this folder and prints the outcome.
const openInChild = "STATE_TEST_OPEN"

func TestMain(m *testing.M) {
	if dir := os.Getenv(openInChild); dir != "" {
		fmt.Print(openAndClose(dir))
		return
	}
	m.Run()
}

func openAndClose(dir string) error {
	s, err := Open(dir, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	return s.Close()
}

func TestFolderInUse(t *testing.T) {
	dir := t.TempDir()
	inChild := func() string {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), openInChild+"="+dir)
		out, err := child.Output()
		check(t, err)
		return string(out)
	}
	s, err := Open(dir, hclog.NewNullLogger())
	check(t, err)
	wantError(t, openAndClose(dir), dir, "in use", "--state-dir")
	wantError(t, errors.New(inChild()), dir, "in use", "--state-dir")
	check(t, s.Close())
	if out := inChild(); out != "<nil>" {
		t.Errorf("after Close, another process gets: %s", out)
	}
}

func TestUnusablePathIsNotCalledInUse(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	wantError(t, openAndClose(filepath.Join(dir, "file")), "cannot make", "--state-dir")
	check(t, os.MkdirAll(filepath.Join(dir, pebbleDir, "LOCK"), 0o700))
	wantError(t, openAndClose(dir), "cannot lock", "is a directory", "--state-dir")
}

func TestFormatVersion(t *testing.T) {
	dir, newer := t.TempDir(), strconv.Itoa(Version+1)
	path := filepath.Join(dir, versionFile)
	openWith := func(text string) error {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		return openAndClose(dir)
	}
	wantError(t, openWith(newer+"\n"), dir, "has format "+newer, "run a newer cordon")
	wantError(t, openWith("x\ny"), dir, "damaged", "delete the folder")
	for _, older := range []string{"", "\x00\x00", "1\n"} {
		check(t, openWith(older))
		if text, err := os.ReadFile(path); string(text) != fmt.Sprintln(Version) {
			t.Errorf("%s has %q (%v)", versionFile, text, err)
		}
	}
}

func setFree(files *vfs.MemFS, size uint64) {
	files.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: size, TotalBytes: 1 << 30})
}

func TestFullDiskIsAnErrorUntilThereIsRoom(t *testing.T) {
	files, m := vfs.NewMem(), divertedRange(1, severalBatches)
	setFree(files, 0)
	_, err := tryOpen(files)
	wantError(t, err, "64 MiB free")

	setFree(files, minFreeBytes-1)
	s := openForTest(t, files)
	q := s.Quarantine("p", holding)
	wantError(t, s.Room(), "64 MiB free")
	wantError(t, s.Keep("", nil), "64 MiB free")
	_, err = q.Load(1, int64(len(m)), m.ledger)
	wantError(t, err, "64 MiB free")
	wantNothingFound(t, q)

	setFree(files, minFreeBytes)
	_, err = q.Load(1, int64(len(m)), func(each func(policy.Letter) error) error {
		setFree(files, 0)
		return m.ledger(each)
	})
	wantError(t, err, "64 MiB free")

	setFree(files, minFreeBytes)
	check(t, s.Room())
	m.load(t, q, 1)
	m.verify(t, q)
}

func TestKeepDropsTheOtherPartitions(t *testing.T) {
	s, m := openForTest(t, vfs.NewMem()), divertedRange(1, 5)
	const partitions = 8
	for i := range partitions {
		m.load(t, s.Quarantine(strconv.Itoa(i), holding), 1)
	}
	kept := []string{"2", "5", "never loaded"}
	check(t, s.Keep("", kept))
	for i := range partitions {
		q, left := s.Quarantine(strconv.Itoa(i), holding), 0
		check(t, q.scan(q.prefix[:], q.prefix.end(), func(_, _ []byte) error { left++; return nil }))
		want := slices.Contains(kept, strconv.Itoa(i))
		if rebuilt := m.load(t, q, 1); rebuilt == want || (left > 0) != want {
			t.Errorf("partition %d: %d keys left, rebuilt: %v", i, left, rebuilt)
		}
		m.verify(t, q)
	}
}
