package cache

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clkit/clkit/cache/internal/budget"
)

// inBubble runs test on synctest's clock, which moves only while everything waits.
// A zstd coder made in a bubble is fatal outside it, so the shared encoder is made
// first, and test must not decompress.
func inBubble(t *testing.T, test func(*testing.T)) {
	encoded(t, sample(0, Binary))
	synctest.Test(t, test)
}

func delay(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestTheProcessLosesOneTimeout(t *testing.T) {
	for name, hook := range map[string]func(context.Context) error{
		"dead":          delay(time.Hour),
		"slow":          delay(defaultRemoteTimeout * 9 / 10),
		"a little slow": delay(defaultRemoteTimeout / 10),
		"failing":       func(ctx context.Context) error { return errors.Join(delay(time.Second)(ctx), errors.New("down")) },
		"deaf":          func(context.Context) error { time.Sleep(time.Minute); return errors.New("down") },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				var log logBuffer
				s, start := storeOf(t, variant("A", "v1", Binary)), time.Now()
				s.hook = func(ctx context.Context) error {
					if time.Since(start) > budget.Pause {
						return nil // it has recovered
					}
					return hook(ctx)
				}
				var caches [3]*Cache
				var all sync.WaitGroup
				for i := range caches {
					caches[i] = open(t, Remote(s), SignWith(ours), log.option())
					all.Go(func() {
						time.Sleep(time.Duration(i) * 70 * time.Millisecond)
						for n := range 20 {
							if _, _, err := caches[i].Lookup(t.Context(), sampleInputs(100*i+n)); !errors.Is(err, ErrMiss) {
								t.Errorf("got error %v, want a miss", err)
							}
						}
					})
				}
				all.Wait()
				for _, c := range caches {
					ok(t, c.Put(sample(0, Binary)))
					ok(t, c.Close())
				}
				if lost := time.Since(start); lost > defaultRemoteTimeout {
					t.Errorf("lost %v", lost)
				}
				equal(t, "warnings", log.warnings(), 1)

				time.Sleep(budget.Pause + time.Second)
				_, tier, err := caches[0].Lookup(t.Context(), variant("A", "v1", Binary).Inputs)
				ok(t, err)
				equal(t, "tier after the rest", tier, TierRemote)
			})
		})
	}
}

func TestCloseWaitsWithinTheSameTimeout(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var log logBuffer
		s, start := newStore(), time.Now()
		s.hook = delay(2 * time.Second)
		c := open(t, Remote(s), SignWith(ours), log.option())
		_, _, err := c.Lookup(t.Context(), sampleInputs(0))
		wantErr(t, err, ErrMiss)
		ok(t, c.Put(sample(0, Binary)))
		ok(t, c.Close())
		if lost := time.Since(start); lost <= 2*time.Second || lost > defaultRemoteTimeout {
			t.Errorf("lost %v", lost)
		}
		equal(t, "warnings", log.warnings(), 1)
	})
}

func TestAUsefulRemoteIsKept(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		e := variant("A", "v1", Binary)
		s := storeOf(t, e)
		c := open(t, Remote(s), trustUs, ReadOnly)
		var latency atomic.Int64
		s.hook = func(ctx context.Context) error { return delay(time.Duration(latency.Load()))(ctx) }
		latency.Store(int64(50 * time.Millisecond))
		for n := range 200 {
			_, _, err := c.Lookup(t.Context(), sampleInputs(n))
			wantErr(t, err, ErrMiss)
		}
		latency.Store(int64(e.CompileTime / 2))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, _, err := c.Lookup(ctx, e.Inputs)
		wantErr(t, err, ErrMiss, context.DeadlineExceeded)
		for range 20 {
			_, _, err := c.Lookup(t.Context(), e.Inputs)
			ok(t, err)
		}
	})
}
