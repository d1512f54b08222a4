package work

// Item is one work-item of a grid. Pass it on to any function that needs it.
//
// A dimension is 0, 1 or 2. In one that the grid lacks, IDs are 0 and sizes are 1.
type Item struct{ state *itemState }

type itemState struct {
	global [3]int
	locals int // how many times it has called MakeLocal
	*group
}

func along(dim int, values *[3]int, beyond int) int {
	if uint(dim) < 3 {
		return values[dim]
	}
	return beyond
}

// Global returns the work-item's ID in the grid, which starts at the grid's offset.
func (it Item) Global(dim int) int { return along(dim, &it.state.global, 0) }

// GlobalSize returns the number of work-items in the grid.
func (it Item) GlobalSize(dim int) int { return along(dim, &it.state.grid.Size, 1) }

// Local returns the work-item's ID in its work-group, from 0.
func (it Item) Local(dim int) int { return it.Global(dim) - along(dim, &it.state.origin, 0) }

// LocalSize returns the number of work-items in a work-group.
func (it Item) LocalSize(dim int) int { return along(dim, &it.state.grid.Group, 1) }

// Group returns the ID of the work-item's group, from 0.
func (it Item) Group(dim int) int {
	return (along(dim, &it.state.origin, 0) - along(dim, &it.state.grid.Offset, 0)) / it.LocalSize(dim)
}

// Groups returns the number of work-groups.
func (it Item) Groups(dim int) int { return it.GlobalSize(dim) / it.LocalSize(dim) }

// Barrier waits until all work-items of the group have called it. Each then sees what the others wrote before.
//
// All of them must reach the same call, so none may return before it. It is a [*PanicError] if only some do.
func (it Item) Barrier() { it.state.barrier() }
