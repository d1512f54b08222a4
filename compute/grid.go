package compute

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/stream"
)

// Range is the work-items of a launch, and its settings. [Grid] makes one.
// A mistake in it is reported by the launch.
type Range struct {
	global, local, offset extent
	after                 []*stream.Event
	queue                 *Queue
	hasQueue, roundsUp    bool
	misfit                error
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

// Local sets the size of a work-group, which must divide the grid; see [Range.RoundUp].
// Without it the kernel's reqd_work_group_size applies, or else the driver chooses,
// within what the kernel's private memory allows.
func (r Range) Local(sizes ...int) Range {
	r.local = extentOf(sizes)
	return r
}

// RoundUp grows the grid to a whole number of work-groups, so the kernel must test
// its ID. It has no effect where the driver chooses the group.
func (r Range) RoundUp() Range {
	r.roundsUp = true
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

// On has [Kernel.Run], and so a method of generated bindings, use q in place of the context's first queue.
func (r Range) On(q *Queue) Range {
	r.queue, r.hasQueue = q, true
	return r
}

// With is [Range.On] and [Range.After] for the options of those names, from this package or from package kernels.
func (r Range) With(opts ...TransferOption) Range {
	c, err := configureTransfer(opts)
	if c.rect != nil {
		err = errs.Invalid("a Rect does not apply")
	}
	if r.after, r.misfit = slices.Concat(r.after, c.after), cmp.Or(r.misfit, err); c.chosen {
		return r.On(c.queue)
	}
	return r
}

func (r *Range) queueIn(c *Context) (*Queue, error) {
	switch {
	case !r.hasQueue:
		return c.Queue(), nil
	case r.queue == nil || r.queue.queue == nil:
		return nil, errs.Closed("queue")
	}
	return r.queue, nil
}

// fit checks the range for a kernel on a device and completes it. It reports whether there is any work.
func (r *Range) fit(k *kernelInstance) (bool, error) {
	if required := k.signature.RequiredGroup; r.local.dims == 0 && required[0] != 0 {
		r.local = extent{r.global.dims, required}
	}
	largest := math.MaxInt
	if bits := k.device.Limits.AddressBits; bits < 64 {
		largest = 1<<bits - 1
	}
	items, err := r.count(largest)
	if err == nil && r.local.dims != 0 {
		err = r.fitGroup(k)
	}
	if err != nil || items == 0 {
		return false, err
	}
	return true, r.fitBounds(k, items)
}

// count rounds the grid up if it is to be, and returns its work-items. No ID may pass largest.
func (r *Range) count(largest int) (items int, err error) {
	dims := r.global.dims
	if r.misfit != nil {
		return 0, r.misfit
	}
	if dims < 1 {
		return 0, errs.Invalid("the grid has no dimensions; make it with Grid(n)")
	} else if dims > 3 {
		return 0, errs.Invalid("a grid has 1 to 3 dimensions, not %d; fold the rest into the third", dims)
	}
	if r.offset.dims != 0 && r.offset.dims != dims || r.local.dims != 0 && r.local.dims != dims {
		return 0, errs.Invalid("the grid has %d dimensions, so Local and Offset need %d values", dims, dims)
	}
	items = 1
	for i, size := range r.global.sizes[:dims] {
		offset, padding := r.offset.sizes[i], 0
		if size < 0 || offset < 0 {
			return 0, errs.Invalid("grid %v at offset %d: sizes and offsets cannot be negative", r.global, offset)
		}
		if group := r.local.sizes[i]; r.roundsUp && group > 0 {
			padding = (group - size%group) % group
		}
		if size > largest-offset || padding > largest-offset-size || size > 0 && items > math.MaxInt/(size+padding) {
			return 0, errs.Invalid("grid %v is beyond what the device can count", r.global)
		}
		r.global.sizes[i] += padding
		items *= size + padding
	}
	return items, nil
}

func (r *Range) fitGroup(k *kernelInstance) error {
	dims, limits, required := r.global.dims, &k.device.Limits, k.signature.RequiredGroup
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
	if uneven := r.checkDivides(); uneven != nil {
		return fmt.Errorf("%w: %w", uneven, err)
	}
	return errs.Invalid("work-group %v was refused; this kernel is sure to take %d work-items: %w", r.local, k.limits.MaxWorkGroup, err)
}

func (r *Range) checkDivides() error {
	for i, size := range r.local.sizes[:r.local.dims] {
		if size < 1 || r.global.sizes[i]%size != 0 {
			return errs.Invalid("work-group %v does not divide grid %v; round the grid up with RoundUp, and test the ID in the kernel", r.local, r.global)
		}
	}
	return nil
}
