// Package remote reads and writes signed entries and records in an object store.
//
// Lookups, which a build waits for, are charged to the process's time budget for
// the store. Uploads, pushes and pulls run in a [Batch], with a longer timeout.
package remote

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"reflect"
	"sync"
	"time"

	"github.com/clkit/clkit/cache/internal/budget"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

// ErrClosed means that the store was closed, and no other could be opened.
var ErrClosed = errors.New("the store was closed with the cache; open another Cache")

// A Store is a cache.Store, which documents the methods.
type Store interface {
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	Put(ctx context.Context, name string, data []byte) error
	List(ctx context.Context, prefix string) iter.Seq2[string, error]
}

// Config holds a Client's settings.
type Config struct {
	Reopen  func() (Store, error) // for use after Close; nil if the store is the caller's to close
	Timeout time.Duration
	Key     ed25519.PrivateKey // signs what is sent; may be nil
	Accept  format.Policy      // for what is fetched
	Keep    format.Policy      // for what sending leaves in place
	Log     *warn.Log
}

// A Client talks to one store.
type Client struct {
	Config
	name   string
	budget *budget.Budget

	mu     sync.Mutex
	store  Store
	closed bool
}

// New returns a client for store. It sends no request.
func New(store Store, config Config) *Client {
	c := &Client{Config: config, name: "remote", budget: budget.For(store), store: store}
	if named, ok := store.(fmt.Stringer); ok {
		c.name += " " + named.String()
	}
	return c
}

func (c *Client) String() string { return c.name }

// open returns the store for a request. After Close it opens another.
func (c *Client) open() (Store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		return c.store, nil
	}
	fresh, err := c.Reopen()
	if err != nil {
		return nil, err
	}
	if fresh == nil || !reflect.ValueOf(fresh).Comparable() || fresh == c.store {
		return nil, ErrClosed
	}
	c.store, c.closed = fresh, false
	return fresh, nil
}

// Close closes the store, once, unless that is the caller's job.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if store, ok := c.store.(io.Closer); ok && c.Reopen != nil && !c.closed {
		c.closed = true
		_ = store.Close()
	}
}

// Entry looks an entry up, within the time budget.
func (c *Client) Entry(ctx context.Context, device, k format.Digest) (*format.Entry, error) {
	if device == format.AnyDevice {
		return nil, fs.ErrNotExist // a local record that does not say where to look
	}
	return withinBudget(ctx, c, func(ctx context.Context) (*format.Entry, time.Duration, error) {
		e, err := c.FetchEntry(ctx, device, k, c.Accept)
		if err != nil {
			return nil, 0, err
		}
		return e, e.CompileTime, nil
	})
}

// Records looks up r's one record for a device, within the time budget.
func (c *Client) Records(ctx context.Context, r format.Ref, device format.Digest) ([]format.Record, error) {
	return withinBudget(ctx, c, func(ctx context.Context) ([]format.Record, time.Duration, error) {
		rec, err := c.FetchRecord(ctx, device, r.ID(device), c.Accept)
		if err != nil {
			return nil, 0, err
		}
		return []format.Record{rec}, 0, nil
	})
}

// withinBudget runs a request that a caller waits for, and that returns the time
// it saves. It returns on time even if the store ignores its context.
func withinBudget[T any](ctx context.Context, c *Client, request func(context.Context) (T, time.Duration, error)) (zero T, _ error) {
	type answer struct {
		value T
		saved time.Duration
		err   error
	}
	var a answer
	allowed, end := c.budget.Begin(c.Timeout)
	defer func() { end(a.saved) }()
	if ctx.Err() == nil && allowed.Err() == nil {
		requestCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers := make(chan answer, 1)
		go func() {
			value, saved, err := request(requestCtx)
			answers <- answer{value, saved, err}
		}()
		select {
		case a = <-answers:
			// A closed store is no outage: other clients share the budget, and theirs may be open.
			if a.err == nil || unusable(a.err) || errors.Is(a.err, ErrClosed) {
				return a.value, a.err
			}
			if ctx.Err() == nil {
				c.budget.Fail(a.err)
			}
		case <-ctx.Done():
		case <-allowed.Done():
		}
	}
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	return zero, c.givenUp(allowed)
}

// givenUp warns that the budget's context has ended, and returns the cause.
func (c *Client) givenUp(ctx context.Context) error {
	c.warn("clkit: going on without the remote cache", context.Cause(ctx))
	return fmt.Errorf("left alone for now: %w", context.Cause(ctx))
}

func (c *Client) warn(message string, err error) {
	if c.budget.FirstWarning(message) {
		c.Log.Always(message, "from", c.name, "error", err)
	}
}
