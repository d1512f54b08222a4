package algo

import (
	"math/bits"

	"github.com/clkit/clkit/compute"
)

// CeilDiv divides and rounds up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp rounds n up to a multiple.
func RoundUp(n, multiple int) int { return CeilDiv(n, multiple) * multiple }

// A Tiling divides data among work-groups: each of a group's work-items takes
// Steps vectors of Lanes elements. On a CPU a group is usually one work-item.
type Tiling struct{ Group, Steps, Lanes int }

// Size is the number of elements in a tile.
func (t Tiling) Size() int { return t.Group * t.Steps * t.Lanes }

// Grid launches so many work-groups.
func (t Tiling) Grid(groups int) compute.Range { return compute.Grid(groups * t.Group).Local(t.Group) }

// CPULanes fills the widest registers with 32-bit elements.
const CPULanes = 16

// GPUTiling loads 16 bytes at a time of elements of the given size, and fits
// the device if each work-item needs up to localBytes of local memory.
func (t Target) GPUTiling(steps, size, localBytes int) Tiling {
	return Tiling{Group: t.GroupUpTo(min(256, int(t.Limits.LocalMemory)/localBytes)), Steps: steps, Lanes: 16 / size}
}

// GroupUpTo is the largest power of two up to n that is a valid work-group size.
func (t Target) GroupUpTo(n int) int {
	return 1 << (bits.Len(uint(max(1, min(n, t.Limits.MaxWorkGroup, t.Limits.MaxWorkItems[0])))) - 1)
}
