package radix

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

const (
	// bins is the number of values of a digit, which is a byte of the key.
	bins = 256
	// warp is the least group of the GPU kernels.
	warp = 32
	// MaxCells keeps the table of counts small, since a group may read all of it.
	MaxCells = 1056
	// maxCell keeps a cell's counts within 32 bits, also once it is rounded up.
	maxCell = 1 << 30
	// leastCPUCell is the keys that repay a cell's fixed cost of a partial line for each bin.
	leastCPUCell = 1 << 15
	// maxCPURun is the most keys that a core sorts by itself, in its caches.
	maxCPURun = 1 << 20
	// fewOnCPU is the most keys that a core sorts by comparing them.
	fewOnCPU = 192
	// smallTileItems shortens the tiles of a look-back while there is a compute unit for each.
	smallTileItems = 6
)

// A Plan is a program for the passes, and the size of its groups and of their tiles.
type Plan struct {
	Program     algo.Program
	Group, Tile int
	LookBack    bool
}

// NewPlan returns the plan for one segment of n keys or, with n = 0, for several.
func NewPlan(c *algo.Call, key codegen.Scalar, valueSize, n int) Plan {
	if small, ok := smallTiles(c.Target, key, valueSize); ok && n > 0 && n <= small.Tile*c.Limits.ComputeUnits && n <= c.LookBackKeys {
		return small
	}
	t, ok := Tunable(c.Target, key, valueSize, n)
	if !ok {
		return Plan{Program: CPUProgram(key, valueSize), Group: 1, Tile: 1}
	}
	p, choice := c.Tuned(t)
	return Plan{p, choice["GROUP"], choice["GROUP"] * choice["ITEMS"], looksBack(c.Target, key, n)}
}

// looksBack reports whether to spare each pass its count. A single pass has nothing to gain.
func looksBack(t algo.Target, key codegen.Scalar, n int) bool {
	return key.Size > 1 && n > 0 && n <= t.LookBackKeys
}

func smallTiles(t algo.Target, key codegen.Scalar, valueSize int) (_ Plan, ok bool) {
	if t.Path != algo.WarpPath || key.Size == 1 {
		return Plan{}, false
	}
	v := forPairs("sort_look_back.cl", key, valueSize)
	v.warp, v.group, v.items = true, 512, smallTileItems
	return Plan{v.program(), v.group, v.group * v.items, true}, true
}

// Tunable describes the GPU program of [NewPlan], if that is the one for t.
func Tunable(t algo.Target, key codegen.Scalar, valueSize, n int) (_ algo.Tunable, ok bool) {
	if gpuGroup(t) == 0 {
		return algo.Tunable{}, false
	}
	v := forPairs("sort_counted.cl", key, valueSize)
	if v.warp = t.Path == algo.WarpPath; looksBack(t, key, n) {
		v.file = "sort_look_back.cl"
	}

	// Large tiles leave in long runs, which is what counts. NVIDIA's fill its 48 KiB.
	groups, items := []int{512, 384, 256}, []int{20, 16, 24, 28, 32}
	switch {
	case t.Path != algo.WarpPath:
		if groups, items = portableGroups(t), []int{16, 8, 12, 24}; key.Size == 8 {
			items = []int{8, 4, 12, 16}
		} else if valueSize > 0 { // 16 keys and their values do not fit the registers of Intel's GPUs
			items = []int{12, 8, 16, 24}
		}
	// A long segment may be little longer than these tiles. The loop over them takes registers, which a large group limits to 128.
	case !looksBack(t, key, n) && key.Size == 8:
		items = []int{8, 6, 10}
	case !looksBack(t, key, n) && (valueSize > 0 || key.Float):
		items = []int{10, 12, 16, 20}
	case !looksBack(t, key, n):
		groups = []int{256, 384, 512}
	case key.Size == 8:
		items = []int{10, 8, 14, 20}
	case key.Float && valueSize == 0: // these take too many registers for two large groups at once
		groups, items = []int{256, 384, 512}, []int{32, 16, 20, 24}
	}
	return algo.Tunable{Name: "sort", Base: v.program(), Params: []tune.Param{{Name: "GROUP", Values: groups}, {Name: "ITEMS", Values: items}}}, true
}

// gpuGroup is the largest group of the GPU kernels that fits t, or 0 if t gets the CPU's.
func gpuGroup(t algo.Target) int {
	// A core's share of a sort takes long loops.
	if t.Path == algo.CPUPath && !t.Features.ShortLoops {
		return 0
	}
	const localPerItem, localFixed = 88, 9 * bins // bytes; see the kernels' variables
	if group := t.GroupUpTo(min(256, int(t.Limits.LocalMemory-localFixed)/localPerItem)); group >= warp {
		return group
	}
	return 0
}

// portableGroups lists the group sizes that fit t with the default tile, largest first.
func portableGroups(t algo.Target) (groups []int) {
	for group := gpuGroup(t); group >= warp; group /= 2 {
		groups = append(groups, group)
	}
	return groups
}

// LocalPlan returns the program that sorts segments of up to a tile on a GPU. Its Group is 0 on a CPU.
func LocalPlan(t algo.Target, key codegen.Scalar) Plan {
	v := variant{file: "sort_local.cl", keySize: key.Size, warp: t.Path == algo.WarpPath, group: gpuGroup(t), items: 8}
	if v.warp {
		if v.items = 20; key.Size == 8 {
			v.items = 16
		}
	}
	return v.plan()
}

// CPUProgram has all the kernels that sort on a CPU.
func CPUProgram(key codegen.Scalar, valueSize int) algo.Program {
	v := forPairs("sort_cpu.cl", key, valueSize)
	v.few = fewOnCPU
	return v.program()
}

var planProgram = algo.Program{File: "sort_plan.cl"}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) []algo.Program {
	programs := []algo.Program{planProgram}
	for _, key := range t.Types() {
		for _, valueSize := range []int{0, 1, 2, 4, 8} {
			for _, n := range []int{0, 1} {
				p := CPUProgram(key, valueSize)
				if gpu, ok := Tunable(t, key, valueSize, n); ok {
					p = gpu.Untuned()
				}
				programs = append(programs, p)
			}
			if small, ok := smallTiles(t, key, valueSize); ok {
				programs = append(programs, small.Program)
			}
		}
		if local := LocalPlan(t, key); local.Group > 0 {
			programs = append(programs, local.Program)
		}
		if t.Path == algo.WarpPath {
			programs = append(programs, mergePlan(t, key).Program)
		}
		programs = append(programs, indicesProgram(t, key))
	}
	return programs
}
