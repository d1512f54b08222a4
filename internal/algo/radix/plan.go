package radix

import (
	"fmt"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

// A Plan is a program for the passes, and how it divides the keys.
type Plan struct {
	Program  algo.Program
	Group    int // work-items
	ChunkLen int // keys that one group counts
	blockLen int // keys that one group scatters; 0 on a CPU, where that is a chunk too
	LookBack bool
}

const (
	// warp is the least group of the GPU kernels.
	warp = 32
	// leastBlock is the bytes of data that keep a block's counts within a tenth of them.
	leastBlock = 10 * 4 * bins
	// MaxChunks keeps the table small, since one group scans it.
	MaxChunks = 1056
	// maxChunk keeps a chunk's counts within 32 bits, also once it is rounded up to blocks.
	maxChunk = 1 << 30
	// leastCPUChunk is the keys that repay a chunk's fixed cost of sortBins partial lines.
	leastCPUChunk = 1 << 15
)

func NewPlan(c *algo.Call, key codegen.Scalar, valueSize, n int) Plan {
	chunkLen := func(perUnit int) int {
		return min(algo.CeilDiv(n, min(perUnit*c.Limits.ComputeUnits, MaxChunks)), maxChunk)
	}
	t, ok := Tunable(c.Target, key, valueSize, n)
	if !ok {
		// Several chunks for each core even out cores that are busy or slow.
		return Plan{Program: CPUProgram(key, valueSize), Group: 1, ChunkLen: max(chunkLen(4), leastCPUChunk)}
	}
	p, choice := c.Tuned(t)
	group := choice["GROUP"]
	tile := group * choice["ITEMS"]
	block := algo.CeilDiv(leastBlockLen(c.Target, key, valueSize, n), tile) * tile
	const resident = 2048 // work-items on a compute unit
	return Plan{Program: p, Group: group, ChunkLen: algo.CeilDiv(chunkLen(resident/group), block) * block, blockLen: block, LookBack: looksBack(c.Target, key, n)}
}

// looksBack reports whether to spare each pass its count. A single pass has nothing to gain.
func looksBack(t algo.Target, key codegen.Scalar, n int) bool {
	return key.Size > 1 && n <= t.LookBackKeys
}

func leastBlockLen(t algo.Target, key codegen.Scalar, valueSize, n int) int {
	if looksBack(t, key, n) {
		return 1
	}
	return algo.CeilDiv(leastBlock, key.Size+valueSize)
}

// Tunable describes the GPU program for n keys, if that is the one for t.
func Tunable(t algo.Target, key codegen.Scalar, valueSize, n int) (_ algo.Tunable, ok bool) {
	p := program("sort_gpu.cl", key, valueSize)
	p.Options += fmt.Sprint(" -DLEAST_BLOCK=", leastBlockLen(t, key, valueSize, n))
	if looksBack(t, key, n) {
		p.Options += " -DLOOK_BACK"
	}

	// Large tiles leave in long runs, which is what counts. NVIDIA's fill its 48 KiB.
	groups, items := []int{512, 384, 256}, []int{20, 16, 24, 28, 32}
	switch {
	case t.Path == algo.CPUPath:
		return algo.Tunable{}, false
	case t.Path == algo.GPUPath:
		if groups, items = portableGroups(t), []int{16, 8, 12, 24}; key.Size == 8 {
			items = []int{8, 4, 12, 16}
		} else if valueSize > 0 { // 16 keys and their values do not fit the registers of Intel's GPUs
			items = []int{12, 8, 16, 24}
		}
	case key.Size == 8:
		items = []int{10, 8, 14, 20}
	case key.Float && valueSize == 0: // these take too many registers for two large groups at once
		groups, items = []int{256, 384, 512}, []int{32, 16, 20, 24}
	}
	if t.Path == algo.WarpPath {
		p.Options += " -DWARP_PTX"
	}
	return algo.Tunable{Name: "sort", Base: p, Params: []tune.Param{{Name: "GROUP", Values: groups}, {Name: "ITEMS", Values: items}}}, len(groups) > 0
}

// portableGroups lists the group sizes that fit t with the default tile, largest first.
func portableGroups(t algo.Target) []int {
	const localPerItem, localFixed = 70, 8 * bins // bytes; see scatter's variables
	var groups []int
	for group := 256; group >= warp; group /= 2 {
		if group <= min(t.Limits.MaxWorkGroup, t.Limits.MaxWorkItems[0]) && int64(group*localPerItem+localFixed) <= t.Limits.LocalMemory {
			groups = append(groups, group)
		}
	}
	return groups
}

func program(file string, key codegen.Scalar, valueSize int) algo.Program {
	p := algo.Program{File: file, Options: "-DKEY=" + codegen.Unsigned(key.Size).Name}
	if key.Float {
		p.Options += " -DFLOAT_KEYS"
	}
	if valueSize > 0 {
		p.Options += " -DVALUE=" + codegen.Unsigned(valueSize).Name
	}
	return p
}

func CPUProgram(key codegen.Scalar, valueSize int) algo.Program {
	return program("sort_cpu.cl", key, valueSize)
}

// piece is the part of a key that Argsort sorts by at a time.
func piece(key codegen.Scalar) codegen.Scalar { return codegen.Unsigned(max(key.Size/2, 1)) }

func piecesProgram(key codegen.Scalar, indexSize int) algo.Program {
	p := program("sort_pieces.cl", key, indexSize)
	p.Options += " -DPIECE=" + codegen.Unsigned(piece(key).Size).Name
	return p
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) []algo.Program {
	var programs []algo.Program
	for _, key := range t.Types() {
		for _, valueSize := range []int{0, 1, 2, 4, 8} {
			for _, n := range []int{1, t.LookBackKeys + 1} {
				p := CPUProgram(key, valueSize)
				if gpu, ok := Tunable(t, key, valueSize, n); ok {
					p = gpu.Untuned()
				}
				programs = append(programs, p)
			}
		}
		programs = append(programs, piecesProgram(key, 4), piecesProgram(key, 8))
	}
	return programs
}
