package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"sync"
	"time"
)

const (
	// restPeriod is how long a remote is left alone, and how long losses add up.
	// It outlasts most programs, and lets a service outlive an outage.
	restPeriod = 10 * time.Minute
	// roundTripShare of the timeout is what a healthy remote may take to answer.
	roundTripShare = 30
)

// patience is what the process has left for one remote. Waits that overlap count
// once, since it is the clock on the wall that the user loses.
type patience struct {
	warned sync.Map // each message that has been logged

	mu           sync.Mutex
	period       *period
	waits        map[*wait]bool
	timer        *time.Timer // ends the period when the waits use up the timeout
	lost         time.Duration
	chargedUntil time.Time
}

// A period's context ends, with the cause, when the remote is given up.
type period struct {
	ctx       context.Context
	giveUp    context.CancelCauseFunc
	ends      time.Time
	noUploads bool // a remote that refuses writes may still serve lookups
}

type wait struct {
	start   time.Time
	timeout time.Duration
}

// patiences has one for each remote, whichever Caches use it.
var patiences sync.Map

func patienceWith(s Store) *patience {
	var id any = s
	if named, ok := s.(fmt.Stringer); ok {
		id = named.String()
	} else if !reflect.ValueOf(s).Comparable() {
		id = reflect.TypeOf(s)
	}
	p, _ := patiences.LoadOrStore(id, &patience{waits: map[*wait]bool{}})
	return p.(*patience)
}

// current starts afresh once a period is over. The caller holds p.mu.
func (p *patience) current() *period {
	if p.period == nil || len(p.waits) == 0 && time.Now().After(p.period.ends) {
		ctx, giveUp := context.WithCancelCause(context.Background())
		p.period, p.lost = &period{ctx: ctx, giveUp: giveUp, ends: time.Now().Add(restPeriod)}, 0
	}
	return p.period
}

// begin notes that a caller waits until it calls end, with the time that the
// wait saved it. The context ends when the caller must stop waiting.
func (p *patience) begin(timeout time.Duration) (ctx context.Context, end func(saved time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx = p.current().ctx
	w := &wait{time.Now(), timeout}
	p.waits[w] = true
	p.rearm()
	return ctx, func(saved time.Duration) {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waits, w)
		if now := time.Now(); now.Sub(w.start) > timeout/roundTripShare {
			p.lost += now.Sub(p.uncharged(w))
			p.chargedUntil = now
		}
		p.lost = max(p.lost-max(saved, 0), 0)
		p.rearm()
	}
}

func (p *patience) uncharged(w *wait) time.Time {
	if p.chargedUntil.After(w.start) {
		return p.chargedUntil
	}
	return w.start
}

// rearm gives up if a wait has run out, or sets the timer for the first that will.
func (p *patience) rearm() {
	if p.timer != nil {
		p.timer.Stop()
	}
	var first *wait
	left := func(w *wait) time.Duration { // less a round trip, which keeps the giving up within the limit too
		return w.timeout - w.timeout/roundTripShare - p.lost - time.Since(p.uncharged(w))
	}
	for w := range p.waits {
		if first == nil || left(w) < left(first) {
			first = w
		}
	}
	switch {
	case first == nil:
	case left(first) <= 0:
		p.rest(fmt.Errorf("it is too slow: waiting for it has cost %v, the limit that %s sets", first.timeout, envRemoteTimeout))
	default:
		p.timer = time.AfterFunc(left(first), func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.rearm()
		})
	}
}

// rest gives the remote up. The caller holds p.mu.
func (p *patience) rest(cause error) {
	if p.period.ctx.Err() == nil {
		p.period.ends = time.Now().Add(restPeriod)
		p.period.giveUp(cause)
	}
}

func (p *patience) fail(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rest(cause)
}

// forUploads returns the context for background work, and whether to do any.
func (p *patience) forUploads() (context.Context, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.current()
	return now.ctx, now.ctx.Err() == nil && !now.noUploads
}

func (p *patience) stopUploads() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.period.noUploads = true
}

func (r *remoteLayer) warn(message string, err error) {
	if _, repeated := r.patience.warned.LoadOrStore(message, true); !repeated {
		r.c.log().Warn(message, "from", r.String(), "error", err)
	}
}

// givenUp warns of the end of a period's context, and returns the cause.
func (r *remoteLayer) givenUp(ctx context.Context) error {
	r.warn("clkit: going on without the remote cache", context.Cause(ctx))
	return fmt.Errorf("left alone for now: %w", context.Cause(ctx))
}

// await runs a request that a caller waits for, within the process's patience.
// It does not count on the store to heed a context.
func await[T any](ctx context.Context, r *remoteLayer, request func(context.Context) (T, time.Duration, error)) (zero T, _ error) {
	type answer struct {
		value T
		saved time.Duration
		err   error
	}
	var a answer
	patient, end := r.patience.begin(r.c.timeout)
	defer func() { end(a.saved) }()
	if ctx.Err() == nil && patient.Err() == nil {
		requestCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers := make(chan answer, 1)
		go func() {
			value, saved, err := request(requestCtx)
			answers <- answer{value, saved, err}
		}()
		select {
		case a = <-answers:
			// Other Caches share the patience, and their stores may be open.
			if a.err == nil || errors.Is(a.err, fs.ErrNotExist) || refused(a.err) || errors.Is(a.err, errStoreClosed) {
				return a.value, a.err
			}
			if ctx.Err() == nil {
				r.patience.fail(a.err)
			}
		case <-ctx.Done():
		case <-patient.Done():
		}
	}
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	return zero, r.givenUp(patient)
}
