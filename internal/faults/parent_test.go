//go:build unix

package faults

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/testenv"
)

// hangLimit is far above any reply's time on a busy machine, and below the two
// minutes after which a waiter gives up on a living lock holder.
const hangLimit = 100 * time.Second

// A home is a cache directory and the processes that share it.
type home struct {
	*testing.T
	dir string
}

func newHome(t *testing.T) home {
	testenv.Device(t)
	return home{t, testenv.CacheDir(t)}
}

func (h home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h home) cache() *cache.Cache {
	h.Helper()
	c, err := cache.Open(cache.Dir(h.dir))
	h.check(err)
	h.Cleanup(func() { h.check(c.Close()) })
	return c
}

func (h home) stats() cache.Stats {
	h.Helper()
	s, err := h.cache().Stats(h.Context())
	h.check(err)
	return s
}

type child struct {
	home
	cmd      *exec.Cmd
	requests io.WriteCloser
	pipe     *os.File
	replies  *json.Decoder
	stderr   bytes.Buffer // read it after stop
}

// spawn starts a child. Its first reply says that it has found its device.
func (h home) spawn(env ...string) *child {
	h.Helper()
	self, err := os.Executable()
	h.check(err)
	c := &child{home: h, cmd: exec.Command(self)}
	device := cmp.Or(os.Getenv("CLKIT_TEST_DRIVER"), os.Getenv("CLKIT_DEVICE"))
	c.cmd.Env = slices.Concat(os.Environ(), []string{childVariable + "=1", "CLKIT_CACHE_DIR=" + h.dir, "CLKIT_DEVICE=" + device}, env)
	pipe, end, err := os.Pipe()
	h.check(err)
	c.pipe, c.replies, c.cmd.ExtraFiles, c.cmd.Stderr = pipe, json.NewDecoder(pipe), []*os.File{end}, &c.stderr
	c.cmd.WaitDelay = time.Second // a linker that PoCL started may outlive the child
	c.requests, err = c.cmd.StdinPipe()
	h.check(err)
	h.check(c.cmd.Start())
	h.check(end.Close())
	h.Cleanup(c.stop)
	return c
}

// start returns a child that is ready for requests.
func (h home) start(env ...string) *child {
	h.Helper()
	c := h.spawn(env...)
	c.receive()
	return c
}

// stop kills the child, whatever it is doing.
func (c *child) stop() {
	if c.cmd.ProcessState == nil {
		_ = c.cmd.Process.Kill()
		_ = c.cmd.Wait()
		_ = c.pipe.Close()
	}
}

func (c *child) send(q request) {
	c.Helper()
	c.check(json.NewEncoder(c.requests).Encode(q))
}

func (c *child) receiveAny() (r reply) {
	c.Helper()
	c.check(c.pipe.SetReadDeadline(time.Now().Add(hangLimit)))
	if err := c.replies.Decode(&r); err != nil {
		c.stop()
		c.Fatalf("the child crashed or hung: %v\n%s", err, &c.stderr)
	}
	return r
}

func (c *child) receive() reply {
	c.Helper()
	r := c.receiveAny()
	if r.Error != "" {
		c.Fatal(r.Error)
	}
	return r
}

// expect runs q and checks the answer, and each device's origin if any is given.
func (c *child) expect(q request, answer int32, origins ...string) {
	c.Helper()
	c.send(q)
	c.verify(c.receive(), answer, origins...)
}

func (h home) verify(r reply, answer int32, origins ...string) {
	h.Helper()
	if !slices.Equal(slices.Compact(r.Answers), []int32{answer}) || len(origins) > 0 && !slices.Equal(r.Origins, origins) {
		h.Fatalf("got %v from %v, want %d from %v", r.Answers, r.Origins, answer, origins)
	}
}

func answering(value int32) request {
	return request{Code: fmt.Sprintf("kernel void answer(global int *out) { out[0] = %d; }", value)}
}

func slowly(q request) request {
	q.Code = testenv.SlowToCompile() + q.Code
	return q
}

func onlyOn(t *testing.T, platforms ...string) {
	t.Helper()
	if !slices.ContainsFunc(platforms, func(p string) bool { return testenv.Is(t, p) }) {
		t.Skipf("only for %v", platforms)
	}
}
