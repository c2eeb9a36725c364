package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"cordon/policy"
)

const ballastFile = "ballast"

// smallDisk mounts a filesystem that a test can really fill. Where mounting
// is not allowed, as for any user but root, it returns a plain folder.
func smallDisk(t *testing.T) (dir string, mounted bool) {
	dir, err := os.MkdirTemp("", "cordon-disk-") // not the test's own, which the database's user cannot reach
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", dir).CombinedOutput(); err != nil {
		t.Logf("a full disk is only simulated, since none can be mounted: %v: %s", err, out)
		return dir, false
	}
	t.Cleanup(func() { must(t, exec.Command("umount", "-l", dir).Run()) })
	return dir, true
}

func fill(t *testing.T, dir string) {
	file, err := os.Create(filepath.Join(dir, ballastFile))
	must(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
}

func free(t *testing.T, dir string) { must(t, os.Remove(filepath.Join(dir, ballastFile))) }

func TestDatabaseDiskFull(t *testing.T) {
	t.Parallel()
	disk, mounted := smallDisk(t)
	r := newRigOn(t, sharedKafka, ownPostgres(t), 1)
	full := outage{says: "53100", begin: func() { r.raise("53100") }, end: r.doing(dropRaise)}
	if mounted {
		must(t, exec.Command("chown", "postgres", disk).Run()) // whom the server runs as under root
		r.exec(`CREATE TABLESPACE small LOCATION '` + disk + `'`)
		r.exec(`ALTER TABLE accounts SET TABLESPACE small`)
		full.begin, full.end = func() { fill(t, disk) }, func() { free(t, disk) }
	}
	r.survive(full)
}

func TestStateDiskFull(t *testing.T) {
	t.Parallel()
	disk, mounted := smallDisk(t)
	r := newRig(t, 2)
	r.stateDir, r.rigged = disk, !mounted
	c := r.start()
	r.poison(0)
	r.settle()
	if mounted {
		fill(t, disk)
	} else {
		must(t, os.WriteFile(filepath.Join(disk, ballastFile), nil, 0o600))
	}

	// Only a partition that needs a letter needs the disk.
	r.pay(48)
	r.awaitHalt(0, policy.HaltState)
	r.awaitTries()
	r.await(selectOffsets, "1\n24")
	free(t, disk)
	r.settle()
	c.expectLines(1, "halted", "MiB free", "It resumes when")
}
