//go:build unix

package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/clkit/clkit/internal/testenv"
)

func TestStampede(t *testing.T) {
	h, crowd := newHome(t), make([]*child, 6)
	if testenv.Is(t, testenv.Intel) && !testing.Short() {
		crowd = make([]*child, 64)
	}
	for i := range crowd {
		crowd[i] = h.spawn()
	}
	for _, c := range crowd {
		c.receive()
	}
	for _, c := range crowd {
		c.send(slowly(answering(7)))
	}
	compiles := 0
	for _, c := range crowd {
		r := c.receive()
		if h.verify(r, 7); r.Origins[0] == "compiled" {
			compiles++
		}
	}
	// PoCL's pending entry sends the others to PoCL's own cache, through the compiler.
	if compiles != 1 && !testenv.Is(t, testenv.PoCL) || h.stats().Entries != 1 {
		t.Errorf("%d compiles and %d entries for %d processes", compiles, h.stats().Entries, len(crowd))
	}
}

// freezeMidBuild stops a new child while it holds the lock of q's key.
func (h home) freezeMidBuild(q request) *child {
	h.Helper()
	store := h.cache()
	finished := func() bool {
		s, err := store.Stats(h.Context())
		h.check(err)
		return s.Entries > 0
	}
	for deadline := time.Now().Add(hangLimit); time.Now().Before(deadline); {
		builder := h.start("MESA_SHADER_CACHE_DISABLE=true") // frozen with the lock of that cache, it would stop the others
		builder.send(q)
		for !h.anyLockHeld() && !finished() && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		h.check(builder.cmd.Process.Signal(syscall.SIGSTOP))
		if !finished() && h.anyLockHeld() {
			return builder
		}
		builder.stop() // too late, on a busy machine
		h.check(os.RemoveAll(h.dir))
	}
	h.Fatal("no builder was caught holding its lock")
	return nil
}

func (h home) anyLockHeld() (held bool) {
	_ = filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, _ error) error {
		if f, err := os.Open(path); err == nil {
			held = held || syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == syscall.EWOULDBLOCK
			_ = f.Close()
		}
		return nil
	})
	return held
}

func TestDeadLockHolder(t *testing.T) {
	h, q := newHome(t), slowly(answering(8))
	next := h.start()
	builder := h.freezeMidBuild(q)
	next.send(q)
	builder.stop()
	h.verify(next.receive(), 8, "compiled")
	next.expect(q, 8, "disk")
	if h.anyLockHeld() {
		t.Error("a lock is still held")
	}
}

func TestStuckLockHolder(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the lock's time limit")
	}
	h, q := newHome(t), slowly(answering(9))
	next := h.start()
	builder := h.freezeMidBuild(q)
	next.expect(q, 9, "compiled")
	next.expect(q, 9, "disk")
	if !h.anyLockHeld() {
		t.Error("the builder was not stuck")
	}
	h.check(builder.cmd.Process.Signal(syscall.SIGCONT))
	h.verify(builder.receive(), 9) // from the disk, if it was stopped before its second look
	next.expect(q, 9, "disk")
}
