//go:build unix

package faults

import (
	"strings"
	"testing"
	"time"
)

func likeApple(t *testing.T) func(h home, env ...string) *child {
	onlyOnPoCL3(t)
	t.Setenv("CLKIT_TEST_DRIVER", "0:0")
	library := fakeLibrary(t, "apple.c")
	return func(h home, env ...string) *child {
		return h.start(append([]string{"CLKIT_LIBRARY=" + library, "FAKE_PLATFORM=Apple", "FAKE_DEVICE=Apple M1"}, env...)...)
	}
}

func TestMachTicksBecomeNanoseconds(t *testing.T) {
	start, h, q := likeApple(t), newHome(t), answering(1)
	q.Profile = true
	for variable, want := range map[string]time.Duration{
		"FAKE_DEVICE=Apple M4 Max":        250 * time.Millisecond,
		"FAKE_DEVICE=AMD Radeon Pro 5500": 6 * time.Millisecond,
		"FAKE_PLATFORM=rusticl":           6 * time.Millisecond, // Mesa on the same chip
	} {
		c := start(h, variable)
		c.send(q)
		if got := c.receive().KernelTime; got != want {
			t.Errorf("%s: the kernel took %v, want %v", variable, got, want)
		}
	}
}

func (c *child) expectError(q request, words string) {
	c.Helper()
	c.send(q)
	if r := c.receiveAny(); !strings.Contains(r.Error, words) {
		c.Fatalf("got %+v, want an error with %q", r, words)
	}
}

func TestRefusedKernelLeavesTheOthers(t *testing.T) {
	start, q := likeApple(t), answering(1)
	q.Code += "\nkernel void greedy(global int *out) { out[0] = 2; }"
	for _, status := range []string{"FAKE_STATUS=-48", "FAKE_STATUS=-5"} {
		h := newHome(t)
		for _, origin := range []string{"compiled", "disk"} {
			start(h, "FAKE_REFUSED=greedy", status).expect(q, 1, origin)
		}
	}
}

func TestRefusedKernelGivesTheDriversError(t *testing.T) {
	start, h, q := likeApple(t), newHome(t), answering(1)
	for range 2 {
		start(h, "FAKE_REFUSED=answer", "FAKE_STATUS=-48").expectError(q, "making kernel answer on Apple M1 (Apple): clCreateKernel: CL_INVALID_KERNEL")
	}
	// The entry does not make a passing refusal last.
	start(h).expect(q, 1, "disk")
}

func TestLackOfMemoryIsNotARefusal(t *testing.T) {
	start, h, q := likeApple(t), newHome(t), answering(1)
	start(h, "FAKE_REFUSED=answer", "FAKE_STATUS=-6").expectError(q, "CL_OUT_OF_HOST_MEMORY")
	start(h).expect(q, 1, "compiled")
}
