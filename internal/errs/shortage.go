package errs

import (
	"errors"
	"fmt"

	"github.com/clkit/clkit/internal/cl"
)

func isShortage(err error) bool {
	return err != nil && cl.HasCode(err, cl.AllocationFailure, cl.OutOfHostMemory)
}

// Shortage makes a driver's report that it lacks memory match ErrOutOfMemory. It returns any other err as it is.
func Shortage(err error) error {
	if isShortage(err) && !errors.Is(err, ErrOutOfMemory) {
		return fmt.Errorf("%w; close buffers that are no longer needed: %w", ErrOutOfMemory, err)
	}
	return err
}

// RetryShortage calls try. If the driver lacks memory and reclaim then frees
// some, it calls try once more. The result has passed through [Shortage].
func RetryShortage(reclaim func() bool, try func() error) error {
	err := try()
	if isShortage(err) && reclaim() {
		err = try()
	}
	return Shortage(err)
}
