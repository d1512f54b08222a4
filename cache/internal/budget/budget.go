// Package budget limits the time that a whole process loses to a slow or failing
// remote. Each wait is charged to the remote's [Budget], and a hit earns back the
// compile time that it saves. Once the budget is spent, the remote is left alone
// for a [Pause].
package budget

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
)

const (
	// Pause is how long a remote is left alone, and how long losses add up.
	// It outlasts most programs, and lets a service outlive an outage.
	Pause = 10 * time.Minute
	// An answer within the timeout divided by roundTripShare is healthy, and costs nothing.
	roundTripShare = 30
)

// A Budget counts the time lost to one remote. Waits that overlap count once,
// since the user loses wall-clock time.
type Budget struct {
	warned sync.Map // each message that has been logged

	mu           sync.Mutex
	period       *period
	waits        map[*wait]bool
	timer        *time.Timer // gives up when the waits use up the timeout
	lost         time.Duration
	chargedUntil time.Time
}

// A period is a stretch of time over which losses add up. Its context is
// cancelled, with the cause, when the remote is given up.
type period struct {
	ctx       context.Context
	cancel    context.CancelCauseFunc
	ends      time.Time
	noUploads bool // a remote that refuses writes may still serve lookups
}

type wait struct {
	start   time.Time
	timeout time.Duration
}

var budgets sync.Map

// For returns the process's budget for a store. Stores share one if they have the
// same String or, without that method, are equal.
func For(store any) *Budget {
	if named, ok := store.(fmt.Stringer); ok {
		store = named.String()
	} else if !reflect.ValueOf(store).Comparable() {
		store = reflect.TypeOf(store)
	}
	b, _ := budgets.LoadOrStore(store, &Budget{waits: map[*wait]bool{}})
	return b.(*Budget)
}

// current starts afresh once a period is over. The caller holds b.mu.
func (b *Budget) current() *period {
	if b.period == nil || len(b.waits) == 0 && time.Now().After(b.period.ends) {
		ctx, cancel := context.WithCancelCause(context.Background())
		b.period, b.lost = &period{ctx: ctx, cancel: cancel, ends: time.Now().Add(Pause)}, 0
	}
	return b.period
}

// Begin starts a wait. The context ends when the caller must stop waiting. The
// caller then calls end, with the compile time that the answer saved.
func (b *Budget) Begin(timeout time.Duration) (ctx context.Context, end func(saved time.Duration)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx = b.current().ctx
	w := &wait{time.Now(), timeout}
	b.waits[w] = true
	b.rearm()
	return ctx, func(saved time.Duration) {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.waits, w)
		if now := time.Now(); now.Sub(w.start) > timeout/roundTripShare {
			b.lost += now.Sub(b.uncharged(w))
			b.chargedUntil = now
		}
		b.lost = max(b.lost-max(saved, 0), 0)
		b.rearm()
	}
}

// uncharged returns the start of the part of w that no other wait has paid for.
func (b *Budget) uncharged(w *wait) time.Time {
	if b.chargedUntil.After(w.start) {
		return b.chargedUntil
	}
	return w.start
}

// rearm gives up if a wait has run out, or sets the timer for the first that will.
func (b *Budget) rearm() {
	if b.timer != nil {
		b.timer.Stop()
	}
	if len(b.waits) == 0 {
		return
	}
	left := func(w *wait) time.Duration { // a round trip is set aside, so that giving up ends within the timeout too
		return w.timeout - w.timeout/roundTripShare - b.lost - time.Since(b.uncharged(w))
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(b.waits)), func(v, w *wait) int { return cmp.Compare(left(v), left(w)) })
	if left(first) <= 0 {
		b.giveUp(fmt.Errorf("it is too slow: waiting for it has cost %v, the limit that CLKIT_REMOTE_TIMEOUT sets", first.timeout))
		return
	}
	b.timer = time.AfterFunc(left(first), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.rearm()
	})
}

// giveUp starts a pause, unless one is under way. The caller holds b.mu.
func (b *Budget) giveUp(cause error) {
	if b.period.ctx.Err() == nil {
		b.period.ends = time.Now().Add(Pause)
		b.period.cancel(cause)
	}
}

// Fail gives the remote up at once.
func (b *Budget) Fail(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.giveUp(cause)
}

// ForUploads returns the context for background work, and whether to do any.
func (b *Budget) ForUploads() (context.Context, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.current()
	return now.ctx, now.ctx.Err() == nil && !now.noUploads
}

// StopUploads stops uploads, but not lookups, until the period ends.
func (b *Budget) StopUploads() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.period.noUploads = true
}

// FirstWarning reports whether the process has yet to log message about this remote.
func (b *Budget) FirstWarning(message string) bool {
	_, repeated := b.warned.LoadOrStore(message, true)
	return !repeated
}
