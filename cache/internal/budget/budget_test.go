package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// fresh returns a budget that no other test, or run of this one, shares.
func fresh() *Budget { return For(new(int)) }

func TestOverlappingWaitsCountOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := fresh()
		_, endFirst := b.Begin(3 * time.Second)
		_, endSecond := b.Begin(3 * time.Second)
		time.Sleep(2 * time.Second)
		endFirst(0)
		endSecond(0)

		start := time.Now()
		ctx, end := b.Begin(3 * time.Second)
		<-ctx.Done()
		end(0)
		if left := time.Since(start); left != 900*time.Millisecond {
			t.Errorf("%v was left, want a second less a round trip", left)
		}
	})
}

func TestSavedTimeIsEarnedBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := fresh()
		for range 10 {
			ctx, end := b.Begin(3 * time.Second)
			time.Sleep(time.Second)
			if end(time.Second); ctx.Err() != nil {
				t.Fatal(context.Cause(ctx))
			}
		}
	})
}

func TestAFailureLastsForOnePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, down := fresh(), errors.New("down")
		ctx, end := b.Begin(time.Second)
		b.Fail(down)
		end(0)
		if _, ok := b.ForUploads(); ok || !errors.Is(context.Cause(ctx), down) {
			t.Errorf("uploads go on: %v; cause: %v", ok, context.Cause(ctx))
		}
		time.Sleep(Pause + time.Second)
		if _, ok := b.ForUploads(); !ok {
			t.Error("the remote is still given up")
		}
	})
}
