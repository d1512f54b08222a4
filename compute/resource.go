package compute

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A resource is the lifetime of something that the driver holds. Calls and
// commands take a use of it, and it is freed once it is closed and unused. So
// Close never frees what another goroutine or the device still works with.
//
// No resource leads back to the public object that wraps it, which leaves the
// collector free to notice that the object was dropped.
type resource struct {
	core   *core
	parent *resource // used until this one is freed; closing it closes this one
	kind   string
	id     uint64
	bytes  int
	free   func() error

	uses atomic.Int64 // one while open, plus one for each user, plus closedBit

	mu       sync.Mutex
	children map[*resource]struct{}
}

const closedBit = 1 << 62

var lastResourceID atomic.Uint64

// open makes a resource that has no parent.
func (c *core) open(kind string, bytes int, free func() error) *resource {
	r := &resource{core: c, kind: kind, id: lastResourceID.Add(1), bytes: bytes, free: free}
	r.uses.Store(1)
	r.log(slog.LevelInfo, "made")
	return r
}

// newChild makes a child of r, of which the caller holds a use. From then on
// closing r closes the child, even if that came first. So the child comes with a
// use, which the caller gives back when it has finished setting the child up.
func (r *resource) newChild(kind string, bytes int, free func() error) *resource {
	child := r.core.open(kind, bytes, free)
	child.useAgain()
	child.parent = r
	r.uses.Add(1)
	r.mu.Lock()
	if r.children == nil {
		r.children = map[*resource]struct{}{}
	}
	r.children[child] = struct{}{}
	r.mu.Unlock()
	if r.closed() {
		r.core.report(child.close())
	}
	return child
}

func (r *resource) closed() bool { return r.uses.Load()&closedBit != 0 }

// use takes a use, which done gives back.
func (r *resource) use() error {
	for {
		uses := r.uses.Load()
		if uses&closedBit != 0 {
			return closed(r.kind)
		}
		if r.uses.CompareAndSwap(uses, uses+1) {
			return nil
		}
	}
}

// useAgain takes another use for a caller that has one, even after close.
func (r *resource) useAgain() { r.uses.Add(1) }

func (r *resource) done() { r.core.report(r.drop()) }

func (r *resource) drop() error {
	if r.uses.Add(-1) != closedBit {
		return nil
	}
	if r.core.mayBlockOn(r) {
		go func() { r.core.report(r.release()) }()
		return nil
	}
	return r.release()
}

func (r *resource) release() error {
	err := r.free()
	r.log(slog.LevelInfo, "released")
	if p := r.parent; p != nil {
		p.mu.Lock()
		delete(p.children, r)
		p.mu.Unlock()
		err = errors.Join(err, p.drop())
	}
	return err
}

func (r *resource) close() error {
	if r.uses.Or(closedBit)&closedBit != 0 {
		return nil
	}
	r.mu.Lock()
	children := slices.Collect(maps.Keys(r.children))
	r.mu.Unlock()
	var err error
	for _, child := range children {
		err = errors.Join(err, child.close())
	}
	return errors.Join(err, r.drop())
}

func (r *resource) log(level slog.Level, what string) {
	if !r.core.logResources {
		return
	}
	attrs := []slog.Attr{slog.String("kind", r.kind), slog.Uint64("id", r.id)}
	if r.bytes > 0 {
		attrs = append(attrs, slog.Int("bytes", r.bytes))
	}
	r.core.logger.LogAttrs(context.Background(), level, "clkit: resource "+what, attrs...)
}

// closeWhenDropped has the collector call closeIt if owner is dropped while r is open.
func closeWhenDropped[T any](owner *T, r *resource, closeIt func() error) runtime.Cleanup {
	return runtime.AddCleanup(owner, func(r *resource) {
		if r.closed() {
			return
		}
		r.log(slog.LevelWarn, "dropped without Close")
		// Closing can wait for the device, which a cleanup must not do.
		go func() { r.core.report(closeIt()) }()
	}, r)
}
