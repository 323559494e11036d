package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func onStep(t *testing.T, hook func(step string) error) {
	usual := BeforeStep
	BeforeStep = hook
	t.Cleanup(func() { BeforeStep = usual })
}

func TestContentAndFoldersAreSyncedBeforeAnythingRefersToThem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("folders cannot be synced")
	}
	var steps []string
	onStep(t, func(step string) error { steps = append(steps, step); return nil })
	file := filepath.Join(t.TempDir(), "new", "file")
	if err := errors.Join(Write(file, 0o600, Bytes([]byte("x"))), Remove(file), Remove(filepath.Join(file, "gone"))); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(steps, " "); got != "sync write sync rename sync remove sync remove" {
		t.Error(got)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	injected := errors.New("injected")
	for _, failing := range []string{"write", "content", "sync", "rename"} {
		fail := func(step string) error {
			if step == failing {
				return injected
			}
			return nil
		}
		onStep(t, fail)
		file := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(file, []byte("old"), 0o666); err != nil {
			t.Fatal(err)
		}
		err := Write(file, 0o666, func(w io.Writer) error { return errors.Join(Bytes(make([]byte, 1<<17))(w), fail("content")) })
		got, _ := os.ReadFile(file)
		entries, _ := os.ReadDir(filepath.Dir(file))
		if !errors.Is(err, injected) || string(got) != "old" || len(entries) != 1 {
			t.Errorf("failing at %s: %v, %d bytes, %v", failing, err, len(got), entries)
		}
	}
}
