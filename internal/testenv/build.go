package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// BuildCordon compiles a static cordon into dir, and returns the binary's absolute path.
func BuildCordon(dir string) (path string, err error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(filepath.Join(dir, "cordon"))
	if err != nil {
		return "", err
	}
	// Stamping would fail in a checkout that git distrusts, such as another user's.
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/cordon")
	cmd.Dir = root
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	if _, err := output(cmd); err != nil {
		return "", err
	}
	return path, nil
}

func moduleRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module root: %w", err)
	}
	gomod := strings.TrimSpace(string(out))
	if gomod == "" || gomod == os.DevNull {
		return "", errors.New("no go.mod above the working directory: run this inside cordon's source tree")
	}
	return filepath.Dir(gomod), nil
}
