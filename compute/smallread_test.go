package compute_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestSmallReadsBehindOtherCommands(t *testing.T) {
	c := testenv.Context(t)
	c.StageAlways()
	b, held := must(compute.NewBuffer[int32](c, 4))(t), newGate(t, c)
	must(b.StartFill(7, compute.After(held.Event)))(t)

	// More reads are given up than there are slots for them to land in.
	abandoned := make([]int32, 4)
	for range 70 {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Millisecond)
		if err := b.Read(ctx, abandoned); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		cancel()
	}
	held.open()
	for i := range int32(200) {
		must(b.StartFill(i))(t)
		holds(t, must(b.Slice(1, 3))(t), []int32{i, i})
	}
	sameElements(t, abandoned, make([]int32, 4))
}
