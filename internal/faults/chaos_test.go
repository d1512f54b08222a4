//go:build unix

package faults

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/testenv"
)

func everything(cache.Info) bool { return true }

func (h home) files() (paths []string) {
	_ = filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// damage truncates, flips a byte in or deletes a file, in place. The file may vanish meanwhile.
func damage(path string, kind int, random *rand.Rand) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 || kind == 0 {
		_ = os.Remove(path)
		return
	}
	at := random.IntN(len(data))
	if kind == 1 {
		_ = os.Truncate(path, int64(at))
	} else if f, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_, _ = f.WriteAt([]byte{data[at] ^ 1<<random.IntN(8)}, int64(at))
		_ = f.Close()
	}
}

func TestAnyDamagedFileHeals(t *testing.T) {
	h, q := newHome(t), answering(1)
	q.Name = "n"
	c, random := h.start(), rand.New(rand.NewPCG(1, 1))
	c.expect(q, 1, "compiled")
	for _, path := range h.files() {
		for kind := range 3 {
			damage(path, kind, random)
			c.expect(q, 1)
			c.expect(request{Load: true, Name: "n"}, 1, "disk")
			if problems, err := h.cache().Verify(t.Context()); err != nil || len(problems) > 0 {
				t.Fatalf("after damage %d to %s: %v, %v", kind, path, problems, err)
			}
		}
	}
}

func TestPurgeInALoopDuringBuilds(t *testing.T) {
	h := newHome(t)
	c, store, done := h.start(), h.cache(), make(chan struct{})
	var purging sync.WaitGroup
	defer purging.Wait()
	defer close(done)
	purging.Go(func() {
		for round := 0; ; round++ {
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
			}
			if _, _ = store.Purge(t.Context(), everything); round%4 == 0 {
				_ = os.RemoveAll(h.dir)
			}
		}
	})
	for range 5 {
		c.expect(answering(1), 1)
	}
}

// TestChaos has three processes build two programs over and over, under one
// name, while it kills them, damages their files and purges.
func TestChaos(t *testing.T) {
	rounds := 40
	if os.Getenv("CLKIT_TEST_LONG") != "" {
		rounds = 1000
	} else if testing.Short() || testenv.Is(t, testenv.PoCL) || testenv.Is(t, testenv.NVIDIA) {
		rounds = 10
	}
	h, random := newHome(t), rand.New(rand.NewPCG(2026, 12))
	header := filepath.Join(t.TempDir(), "value.h")
	q := request{Code: "#include <value.h>\nkernel void answer(global int *out) { out[0] = VALUE; }", Name: "chaos", Options: []string{"-I" + filepath.Dir(header)}}
	crowd, store, origins := []*child{h.start(), h.start(), h.start()}, h.cache(), map[string]int{}
	for range rounds {
		value := random.Int32N(2)
		h.check(os.WriteFile(header, fmt.Appendf(nil, "#define VALUE %d", value), 0o600))
		for _, c := range crowd {
			c.send(q)
		}
		// Spread over a hit's milliseconds and a compile's tenths of a second.
		time.Sleep(time.Duration(random.Int64N(int64(time.Millisecond) << random.IntN(8))))
		victim := -1
		switch fault := random.IntN(6); fault {
		case 0, 1, 2, 3:
			for _, path := range h.files() {
				if random.IntN(3) == 0 {
					damage(path, fault%3, random)
				}
			}
		case 4:
			_, _ = store.Purge(t.Context(), everything)
		}
		if random.IntN(4) == 0 {
			victim = random.IntN(len(crowd))
			crowd[victim].stop()
			crowd[victim] = h.start()
		}
		for i, c := range crowd {
			if i != victim {
				r := c.receive()
				h.verify(r, value)
				origins[r.Origins[0]]++
			}
		}
	}
	t.Logf("%d rounds: %v", rounds, origins)
	if origins["disk"] == 0 || origins["compiled"] == 0 {
		t.Errorf("the rounds missed a path: %v", origins)
	}
}
