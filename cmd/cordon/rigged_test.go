package main

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cordon/engine/decode"
)

// riggedVariable makes the test binary act as cordon, with faults that the real one must not have.
const riggedVariable = "RIGGED_CORDON"

func riggedMain() {
	formats["hazardous"] = func() decode.Format { return hazardous{decode.NewJSON()} }
	vfs.Default = fillableFS{vfs.Default}
	main()
}

// What a record says to make the hazardous format fail.
const (
	kills  = secret + " kills"
	panics = secret + " panics"
)

// hazardous is JSON, read by a decoder with bugs.
type hazardous struct{ decode.Format }

func (h hazardous) Read(data []byte, row *decode.Row) {
	if bytes.Contains(data, []byte(kills)) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // as the kernel does when memory runs out
		select {}
	}
	if bytes.Contains(data, []byte(panics)) {
		panic(panics)
	}
	h.Format.Read(data, row)
}

// fillableFS reports no free space in a folder that has a ballast file.
type fillableFS struct{ vfs.FS }

func (f fillableFS) GetDiskUsage(dir string) (vfs.DiskUsage, error) {
	if _, err := os.Stat(filepath.Join(dir, ballastFile)); err == nil {
		return vfs.DiskUsage{}, nil
	}
	return f.FS.GetDiskUsage(dir)
}
