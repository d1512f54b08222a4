package compute

import "github.com/clkit/clkit/internal/errs"

// fitBounds refuses a launch of so many work-items that the driver would not
// survive, unless it can choose a work-group that the driver does survive.
func (r *Range) fitBounds(k *kernelInstance, items int) error {
	b, d := k.bounds(), k.device
	switch {
	case b.Local > b.LocalRoom:
		return errs.Invalid("it declares %d bytes of local memory, and %v has %d; use less, or a global buffer", b.Local, d, d.Limits.LocalMemory)
	case b.Items == 0:
		return errs.Invalid("a work-item needs about %d bytes of private memory, more than %v can give it; use less, or a global buffer", b.Private, d)
	case r.local.dims == 0 && items <= b.Groups && min(items, k.limits.MaxWorkGroup) <= b.DefaultItems:
		return nil // whatever the driver chooses is safe
	case r.local.dims == 0:
		perUnit := max(items/max(d.Limits.ComputeUnits, 1), 1)
		r.chooseGroup(min(b.DefaultItems, k.limits.MaxWorkGroup, perUnit), d.Limits.MaxWorkItems)
	}
	group := r.local.sizes[0] * r.local.sizes[1] * r.local.sizes[2]
	if group > b.Items {
		return errs.Invalid("work-group %v: each work-item needs about %d bytes of private memory, so %v takes at most %d in a group",
			r.local, b.Private, d, b.Items)
	}
	if items <= b.Groups {
		return nil
	}
	groups := 1
	for i, size := range r.global.sizes[:r.global.dims] {
		groups *= (size-1)/r.local.sizes[i] + 1
	}
	if groups > b.Groups {
		return errs.Invalid("grid %v has %d work-groups of %v, and %v takes at most %d; use larger groups that divide the grid, or several launches with Offset",
			r.global, groups, r.local, d, b.Groups)
	}
	return nil
}

// chooseGroup sets a work-group of at most so many work-items that divides the
// grid. The first dimension takes what it can, since drivers vectorise along it.
func (r *Range) chooseGroup(items int, widths [3]int) {
	r.local = extent{r.global.dims, [3]int{1, 1, 1}}
	for i, size := range r.global.sizes[:r.global.dims] {
		width := min(items, widths[i], size)
		for size%width != 0 {
			width--
		}
		r.local.sizes[i], items = width, items/width
	}
}
