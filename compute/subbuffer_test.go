package compute_test

import (
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// Each launch makes and releases a sub-buffer, while commands on the whole
// buffer make PoCL 7 walk its list of them.
func TestSlicesComeAndGoDuringTransfers(t *testing.T) {
	const workers = 4
	rounds := 1000
	if testenv.Is(t, testenv.Oclgrind) {
		rounds = 20
	}
	r := newRig(t)
	add, ctx := r.kernel("add"), t.Context()
	stride := max(r.Device().Limits().Alignment, 2*items)
	whole := must(compute.NewBuffer[int32](r.Context, (workers+1)*stride))(t)
	want := make([]int32, whole.Len())

	var group errgroup.Group
	for worker := range workers {
		start := (worker + 1) * stride
		part := must(whole.Slice(start, start+items+worker%2))(t) // PoCL pads an odd end with a sub-buffer of its own
		copy(want[start:], allOf(int32(rounds)))
		group.Go(func() error {
			for round := range rounds {
				err := add.Run(ctx, compute.Grid(items), part, 1)
				got, readErr := part.Download(ctx)
				if err := errors.Join(err, readErr); err != nil {
					return err
				}
				if !slices.Equal(got[:items], allOf(int32(round+1))) {
					return errors.New("a slice lost a launch")
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	holds(t, whole, want)
}
