// Package life decides when a driver object is freed.
//
// Calls and commands retain the [Resource] that they work with, and release it
// when they end. It is freed once it is closed and nothing retains it, so Close
// never frees what another goroutine or the device still needs.
package life

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/internal/errs"
)

// Owner is what the resources of one context have in common.
type Owner struct {
	Logger *slog.Logger
	// LogResources logs each resource as it is made, freed or dropped.
	LogResources bool
	// MayBlock, if set, reports whether freeing a resource may take any length
	// of time. It is then freed in the background.
	MayBlock func(*Resource) bool
}

// Report logs a failure to free something, where there is no caller to return it to.
func (o *Owner) Report(err error) {
	if err != nil {
		o.Logger.Warn("clkit: releasing a resource failed", "error", err)
	}
}

// A Resource is the lifetime of a driver object. It never points back to the
// public object that wraps it, so the collector can notice when that is dropped.
type Resource struct {
	owner  *Owner
	parent *Resource // retained until this one is freed; closing it closes this one
	kind   string
	id     uint64
	bytes  int
	free   func() error

	refs atomic.Int64 // one while open, plus one for each Retain, plus closedBit

	mu       sync.Mutex
	children map[*Resource]struct{}
}

const closedBit = 1 << 62

var lastID atomic.Uint64

// Open makes a resource that has no parent. kind and bytes appear in logs and errors.
func (o *Owner) Open(kind string, bytes int, free func() error) *Resource {
	r := &Resource{owner: o, kind: kind, id: lastID.Add(1), bytes: bytes, free: free}
	r.refs.Store(1)
	r.log(slog.LevelInfo, "made")
	return r
}

// NewChild makes a resource that closes with r, which the caller must have
// retained. Since r may close at any moment, the child comes retained: the caller
// releases it when it has finished setting it up.
func (r *Resource) NewChild(kind string, bytes int, free func() error) *Resource {
	child := r.owner.Open(kind, bytes, free)
	child.RetainAgain()
	child.parent = r
	r.RetainAgain()
	r.mu.Lock()
	if r.children == nil {
		r.children = map[*Resource]struct{}{}
	}
	r.children[child] = struct{}{}
	r.mu.Unlock()
	if r.Closed() {
		r.owner.Report(child.Close())
	}
	return child
}

// Owner returns the owner that r was opened with.
func (r *Resource) Owner() *Owner { return r.owner }

// ID tells r from every other resource that the process has had.
func (r *Resource) ID() uint64 { return r.id }

// Kind says what r is, such as "queue".
func (r *Resource) Kind() string { return r.kind }

// Closed reports whether Close has been called. r may still be retained.
func (r *Resource) Closed() bool { return r.refs.Load()&closedBit != 0 }

// Unused reports whether r is open and nothing retains it.
func (r *Resource) Unused() bool { return r.refs.Load() == 1 }

// Retains returns how many retain a closed resource.
func (r *Resource) Retains() int { return int(r.refs.Load() &^ closedBit) }

// Freed reports whether r is closed and nothing retains it.
func (r *Resource) Freed() bool { return r.refs.Load() == closedBit }

// Retain keeps r from being freed until Release. It fails if r is closed.
func (r *Resource) Retain() error {
	for {
		refs := r.refs.Load()
		if refs&closedBit != 0 {
			return errs.Closed(r.kind)
		}
		if r.refs.CompareAndSwap(refs, refs+1) {
			return nil
		}
	}
}

// RetainAgain is Retain for a caller that already retains r. It works after Close too.
func (r *Resource) RetainAgain() { r.refs.Add(1) }

// Release undoes one Retain.
func (r *Resource) Release() { r.owner.Report(r.unref()) }

func (r *Resource) unref() error {
	if r.refs.Add(-1) != closedBit {
		return nil
	}
	if mayBlock := r.owner.MayBlock; mayBlock != nil && mayBlock(r) {
		go func() { r.owner.Report(r.destroy()) }()
		return nil
	}
	return r.destroy()
}

func (r *Resource) destroy() error {
	err := r.free()
	r.log(slog.LevelInfo, "released")
	if p := r.parent; p != nil {
		p.mu.Lock()
		delete(p.children, r)
		p.mu.Unlock()
		err = errors.Join(err, p.unref())
	}
	return err
}

// Close closes r and its children, and frees those that nothing retains. A second call does nothing.
func (r *Resource) Close() error {
	if r.refs.Or(closedBit)&closedBit != 0 {
		return nil
	}
	return r.finishClosing()
}

// CloseInBackground is Close that returns as soon as r counts as closed.
func (r *Resource) CloseInBackground() {
	if r.refs.Or(closedBit)&closedBit == 0 {
		go func() { r.owner.Report(r.finishClosing()) }()
	}
}

func (r *Resource) finishClosing() error {
	r.mu.Lock()
	children := slices.Collect(maps.Keys(r.children))
	r.mu.Unlock()
	var err error
	for _, child := range children {
		err = errors.Join(err, child.Close())
	}
	return errors.Join(err, r.unref())
}

func (r *Resource) log(level slog.Level, what string) {
	if !r.owner.LogResources {
		return
	}
	attrs := []slog.Attr{slog.String("kind", r.kind), slog.Uint64("id", r.id)}
	if r.bytes > 0 {
		attrs = append(attrs, slog.Int("bytes", r.bytes))
	}
	r.owner.Logger.LogAttrs(context.Background(), level, "clkit: resource "+what, attrs...)
}

// CloseWhenDropped has the collector call closeIt if public is dropped while r is open.
func CloseWhenDropped[T any](public *T, r *Resource, closeIt func() error) runtime.Cleanup {
	return runtime.AddCleanup(public, func(r *Resource) {
		if r.Closed() {
			return
		}
		r.log(slog.LevelWarn, "dropped without Close")
		// Closing can wait for the device, which a cleanup must not do.
		go func() { r.owner.Report(closeIt()) }()
	}, r)
}
