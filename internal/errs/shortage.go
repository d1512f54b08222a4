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
// some, it calls try once more. The error has passed through [Shortage].
func RetryShortage[T any](reclaim func() bool, try func() (T, error)) (T, error) {
	result, err := try()
	if isShortage(err) && reclaim() {
		result, err = try()
	}
	return result, Shortage(err)
}
