package compute

import (
	"fmt"
	"math"
	"strings"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// Range is the work-items of a launch, and its settings. [Grid] makes one.
// A mistake in it is reported by the launch.
type Range struct {
	global, local, offset extent
	after                 []*stream.Event
}

// extent is one to three sizes, or as many as a caller wrongly gave.
type extent struct {
	dims  int
	sizes [3]int
}

func extentOf(sizes []int) extent {
	e := extent{dims: len(sizes)}
	copy(e.sizes[:], sizes)
	return e
}

func (e extent) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(e.sizes[:min(e.dims, 3)]), "[]"), " ", "×")
}

// Grid is the number of work-items in each of one to three dimensions. With a
// size of 0 nothing runs.
func Grid(sizes ...int) Range { return Range{global: extentOf(sizes)} }

// Local sets the size of a work-group, which must divide the grid. Without it
// the kernel's reqd_work_group_size applies, or else the driver chooses, within
// what the kernel's private memory allows.
func (r Range) Local(sizes ...int) Range {
	r.local = extentOf(sizes)
	return r
}

// Offset sets the global ID of the first work-item.
func (r Range) Offset(offsets ...int) Range {
	r.offset = extentOf(offsets)
	return r
}

// After makes the launch wait for events, of any queue of the context.
func (r Range) After(events ...*Event) Range {
	r.after = appendEvents(r.after, events)
	return r
}

// fit checks the range for a kernel on a device and completes it. It reports whether there is any work.
func (r *Range) fit(k *kernelInstance) (bool, error) {
	dims, limits := r.global.dims, &k.device.Limits
	if dims < 1 || dims > 3 {
		return false, errs.Invalid("a grid has 1 to 3 dimensions, not %d; fold the rest into the third", dims)
	}
	if r.offset.dims != 0 && r.offset.dims != dims || r.local.dims != 0 && r.local.dims != dims {
		return false, errs.Invalid("the grid has %d dimensions, so Local and Offset need %d values", dims, dims)
	}
	largest, items := math.MaxInt, 1
	if limits.AddressBits < 64 {
		largest = 1<<limits.AddressBits - 1
	}
	for i, size := range r.global.sizes[:dims] {
		offset := r.offset.sizes[i]
		if size < 0 || offset < 0 {
			return false, errs.Invalid("grid %v at offset %d: sizes and offsets cannot be negative", r.global, offset)
		}
		if size > largest-offset || size > 0 && items > math.MaxInt/size {
			return false, errs.Invalid("grid %v is beyond what the device can count", r.global)
		}
		items *= size
	}
	if err := r.fitGroup(k); err != nil || items == 0 {
		return false, err
	}
	return true, r.fitBounds(k, items)
}

func (r *Range) fitGroup(k *kernelInstance) error {
	dims, limits, required := r.global.dims, &k.device.Limits, k.signature.RequiredGroup
	if r.local.dims == 0 {
		if required[0] == 0 {
			return nil
		}
		r.local = extent{dims, required}
	}
	items := 1
	for i := range r.local.sizes {
		size := &r.local.sizes[i]
		if i >= dims {
			*size = 1
		}
		if *size < 1 || *size > limits.MaxWorkItems[i] {
			return errs.Invalid("work-group %v: dimension %d takes 1 to %d work-items", r.local, i, limits.MaxWorkItems[i])
		}
		items *= *size
	}
	if required[0] != 0 && r.local.sizes != required {
		return errs.Invalid("work-group %v: the kernel requires %v", r.local, extent{3, required})
	}
	// NVIDIA reports 256 for kernels that run with more, so the kernel's own limit is left to the driver.
	if items > limits.MaxWorkGroup {
		return errs.Invalid("work-group %v has %d work-items; the device takes at most %d", r.local, items, limits.MaxWorkGroup)
	}
	return nil
}

// explainRefusal says what the driver is likely to have found wrong with the work-group.
func (r *Range) explainRefusal(k *kernelInstance, err error) error {
	for i, size := range r.local.sizes[:r.local.dims] {
		if r.global.sizes[i]%size != 0 {
			return errs.Invalid("work-group %v does not divide grid %v; round the grid up and test the ID in the kernel: %w", r.local, r.global, err)
		}
	}
	return errs.Invalid("work-group %v was refused; this kernel is sure to take %d work-items: %w", r.local, k.limits.MaxWorkGroup, err)
}
