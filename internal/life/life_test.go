package life_test

import (
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
)

func newOwner() *life.Owner { return &life.Owner{Logger: slog.New(slog.DiscardHandler)} }

func TestAChildIsFreedBeforeItsParentAndAfterItsLastRelease(t *testing.T) {
	var freed []string
	free := func(name string) func() error {
		return func() error {
			freed = append(freed, name)
			return nil
		}
	}
	parent := newOwner().Open("context", 0, free("context"))
	child := parent.NewChild("buffer", 0, free("buffer"))
	if err := errors.Join(parent.Close(), parent.Close()); err != nil || len(freed) > 0 {
		t.Fatalf("Close gave %v and freed %v while the child was retained", err, freed)
	}
	if err := child.Retain(); !errors.Is(err, errs.ErrClosed) {
		t.Fatalf("retaining the child of a closed parent gave %v", err)
	}
	child.Release()
	if !slices.Equal(freed, []string{"buffer", "context"}) {
		t.Fatalf("freed %v", freed)
	}
}

func TestCloseReportsAFailureToFree(t *testing.T) {
	failure := errors.New("refused")
	parent := newOwner().Open("context", 0, func() error { return nil })
	parent.NewChild("buffer", 0, func() error { return failure }).Release()
	if err := parent.Close(); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
}

func TestRetainRacingWithCloseFreesOnce(t *testing.T) {
	for range 200 {
		var frees atomic.Int32
		r := newOwner().Open("buffer", 0, func() error {
			frees.Add(1)
			return nil
		})
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if r.Retain() == nil {
					_ = r.Close() // free cannot fail
					if frees.Load() != 0 {
						t.Error("freed while retained")
					}
					r.Release()
				}
			})
		}
		if group.Wait(); frees.Load() != 1 {
			t.Fatalf("freed %d times", frees.Load())
		}
	}
}

func TestCloseDoesNotWaitForAFreeThatMayBlock(t *testing.T) {
	owner, freeing := newOwner(), make(chan struct{})
	owner.MayBlock = func(*life.Resource) bool { return true }
	r := owner.Open("queue", 0, func() error {
		freeing <- struct{}{}
		return nil
	})
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	<-freeing
}

func TestTheCollectorClosesWhatIsDropped(t *testing.T) {
	r := newOwner().Open("buffer", 0, func() error { return nil })
	life.CloseWhenDropped(&struct{ *life.Resource }{r}, r, r.Close)
	for deadline := time.Now().Add(time.Minute); !r.Closed(); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("still open")
		}
	}
}
