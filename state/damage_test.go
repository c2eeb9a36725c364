package state

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"cordon/policy"
)

// storeInLayers leaves letters in two tables and in the log, and returns them. Their stamp is 3.
func storeInLayers(t *testing.T, dir string) model {
	s, err := Open(dir, hclog.NewNullLogger())
	check(t, err)
	q, m := s.Quarantine("p", holding), divertedRange(1, 300)
	m.load(t, q, 1)
	for stamp := int64(2); stamp <= 3; stamp++ {
		check(t, s.db.Flush())
		m = maps.Clone(m)
		m.replace(q, diverted(1000+stamp))
		m.replace(q, m[stamp].With(policy.Parked))
		check(t, q.Commit(stamp))
	}
	check(t, s.Close())
	return m
}

func TestDamagedFolderIsRightOrSaysToDeleteIt(t *testing.T) {
	whole := t.TempDir()
	m := storeInLayers(t, whole)
	files, err := filepath.Glob(filepath.Join(whole, pebbleDir, "*"))
	check(t, err)
	refused := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		flipped := bytes.Clone(data)
		if len(data) > 0 {
			flipped[len(data)/3] ^= 0xff
		}
		for harm, damaged := range map[string][]byte{"lost": nil, "emptied": {}, "halved": data[:len(data)/2], "flipped": flipped, "zeroed": make([]byte, len(data))} {
			t.Run(filepath.Base(file)+" "+harm, func(t *testing.T) {
				dir := t.TempDir()
				check(t, os.CopyFS(dir, os.DirFS(whole)))
				path := strings.Replace(file, whole, dir, 1)
				if check(t, os.Remove(path)); damaged != nil {
					check(t, os.WriteFile(path, damaged, 0o600))
				}
				if err := useDamaged(t, dir, m); err != nil {
					refused++
					wantError(t, err, dir, "damaged", "delete the folder")
				}
			})
		}
	}
	if refused == 0 {
		t.Error("no harm was noticed, so the test is too weak")
	}
}

func useDamaged(t *testing.T, dir string, m model) error {
	s, err := Open(dir, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	defer s.Close()
	q := s.Quarantine("p", holding)
	if _, err := q.Load(3, int64(len(m)), m.ledger); err != nil {
		wantNothingFound(t, q)
		return err
	}
	m.verify(t, q)
	return nil
}
