package alloc_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newAllocator(t *testing.T) (*alloc.Allocator, *stream.Queue) {
	return newAllocatorWith(t, func(*stream.Set) {})
}

func newAllocatorWith(t *testing.T, change func(*stream.Set)) (a *alloc.Allocator, q *stream.Queue) {
	c, owner := testenv.Context(t), &life.Owner{Logger: slog.Default()}
	var set *stream.Set
	resource := owner.Open("context", 0, func() error { return errors.Join(a.Close(), set.Close()) })
	set = stream.NewSet(resource, cl.Context(c.Handle()), driver.For(c.Device().Platform().Name()), t.Context().Done(), false)
	change(set)
	q, err := set.AddDevice(c.Device())
	check(t, err)
	t.Cleanup(func() { check(t, resource.Close()) })
	return alloc.New(set, -1), q
}

func newBuffer(t *testing.T, a *alloc.Allocator, size int, pooled bool) *alloc.Memory {
	t.Helper()
	m, err := a.NewBuffer(cl.MemReadWrite, size, alloc.Reuse{Pooled: pooled})
	check(t, err)
	return m
}

func TestThePoolTakesABufferBackAfterItsLastCommand(t *testing.T) {
	a, q := newAllocator(t)
	uses := func(wantBuffers, wantIdle int64) {
		t.Helper()
		if buffers, idle := a.Usage(); buffers != wantBuffers || idle != wantIdle {
			t.Fatalf("%d bytes are in buffers and %d idle, want %d and %d", buffers, idle, wantBuffers, wantIdle)
		}
	}
	first, c := newBuffer(t, a, 1000, true), q.NewCommand("fill", stream.Transfer, 0, stream.WithEvent)
	check(t, errors.Join(first.RetainFor(c), first.Life.Close()))
	uses(1024, 0)
	c.Discard()
	uses(0, 1024)
	second := newBuffer(t, a, 1020, true)
	if second.Handle != first.Handle {
		t.Error("the idle block was not reused")
	}
	check(t, second.Life.Close())
	if !a.Reclaim() || a.Reclaim() {
		t.Error("only the first Reclaim should find memory")
	}
	uses(0, 0)
}

func TestANewSubBufferWaitsOnlyForCommandsOnItsPart(t *testing.T) {
	a, q := newAllocatorWith(t, func(s *stream.Set) { s.StacksSubBuffers = true })
	step := q.Device.Limits.Alignment
	m, other := newBuffer(t, a, 8*step, false), newBuffer(t, a, 8*step, false)
	// start lists a command on a part of a buffer, or on all of it if hi is 0. Its result is freed once something waits for that.
	start := func(m *alloc.Memory, lo, hi int) *life.Resource {
		c, token := q.NewCommand("marker", stream.Unrecorded, 0, stream.NoEvent), m.Life.Owner().Open("token", 0, func() error { return nil })
		check(t, errors.Join(c.Retain(token), token.Close(), m.RetainFor(c)))
		if hi > 0 {
			_, _, err := m.SubBuffer(c, lo*step, (hi-lo)*step)
			check(t, err)
		}
		_, err := c.SubmitNow(nil, (*cl.Command).Marker)
		check(t, err)
		return token
	}
	last := start(m, 1, 2)
	for _, next := range []struct {
		what   string
		m      *alloc.Memory
		lo, hi int
		waits  bool
	}{
		{"the part beside it", m, 2, 4, false},
		{"another buffer", other, 2, 4, false},
		{"a part that overlaps", m, 3, 5, true},
		{"the whole buffer", m, 0, 0, false},
		{"a part that is kept", m, 1, 2, false},
		{"a new part, after the whole", m, 6, 7, true},
	} {
		before := last
		if last = start(next.m, next.lo, next.hi); before.Freed() != next.waits {
			t.Errorf("%s: waited is %t", next.what, before.Freed())
		}
	}
}

func TestCommandsCannotUseAMappedBuffer(t *testing.T) {
	a, q := newAllocator(t)
	m := newBuffer(t, a, 64, false)
	check(t, a.Zero(m))
	host, err := m.Map(q.Device, cl.MapRead, 0, m.Size)
	check(t, err)
	if !bytes.Equal(host.Bytes, make([]byte, 64)) {
		t.Errorf("mapped %v", host.Bytes)
	}
	mapping := a.Register("mapping", host.Bytes[:32], host.Free)
	if a.Mapping(host.Bytes[31:32]) != mapping || a.Mapping(host.Bytes[32:]) != nil {
		t.Error("the table does not end where the mapping does")
	}
	c := q.NewCommand("fill", stream.Transfer, 0, stream.WithEvent)
	defer c.Discard()
	if err := m.RetainFor(c); !errors.Is(err, errs.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	check(t, mapping.Close())
	check(t, m.RetainFor(c))
}

func TestCopiesThroughPinnedMemory(t *testing.T) {
	a, q := newAllocator(t)
	a.StageAlways()
	const offset, size = 3, alloc.StagingChunk + 5
	m, want, got := newBuffer(t, a, offset+size, false), make([]byte, size), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want) // it cannot fail
	check(t, a.Stage(t.Context(), q.Device, alloc.HostCopy{Direction: alloc.ToDevice, Host: want, Buffer: m.Handle, Offset: offset}))
	check(t, a.Stage(t.Context(), q.Device, alloc.HostCopy{Direction: alloc.ToHost, Host: got, Buffer: m.Handle, Offset: offset}))
	if !bytes.Equal(got, want) {
		t.Error("the staged read differs from the staged write")
	}

	tail := alloc.HostCopy{Direction: alloc.ToHost, Host: make([]byte, 8), Buffer: m.Handle, Offset: offset + size - 8}
	c := q.NewCommand("read", stream.Transfer, 8, stream.WithEvent)
	check(t, m.RetainFor(c))
	if done, err := a.ReadSmall(t.Context(), c, nil, tail); !done || err != nil || !bytes.Equal(tail.Host, want[size-8:]) {
		t.Errorf("the small read gave %v, %v and %v", done, err, tail.Host)
	}
}
