package kernels

import "fmt"

// A sortPlan is a program for the passes, and how it divides the keys.
type sortPlan struct {
	program  program
	group    int // work-items
	chunkLen int // keys that one group counts
	blockLen int // keys that one group scatters; 0 on a CPU, where that is a chunk too
	lookBack bool
}

const (
	// sortWarp is the least group of the GPU kernels.
	sortWarp = 32
	// sortLeastBlock is the bytes of data that keep a block's counts within a tenth of them.
	sortLeastBlock = 10 * 4 * sortBins
	// sortMaxChunks keeps the table small, since one group scans it.
	sortMaxChunks = 1056
	// sortMaxChunk keeps a chunk's counts within 32 bits, also once it is rounded up to blocks.
	sortMaxChunk = 1 << 30
	// sortMaxLookBack leaves two bits of each count for its tag.
	sortMaxLookBack = 1 << 30
	// sortLeastCPUChunk is the keys that repay a chunk's fixed cost of sortBins partial lines.
	sortLeastCPUChunk = 1 << 15
)

func planSort(c *call, key element, valueSize, n int) sortPlan {
	chunkLen := func(perUnit int) int {
		return min(ceilDiv(n, min(perUnit*c.limits.ComputeUnits, sortMaxChunks)), sortMaxChunk)
	}
	t, ok := sortTunable(c.target, key, valueSize, n)
	if !ok {
		// Several chunks for each core even out cores that are busy or slow.
		return sortPlan{program: sortCPUProgram(key, valueSize), group: 1, chunkLen: max(chunkLen(4), sortLeastCPUChunk)}
	}
	p, choice := c.tuned(t)
	group := choice["GROUP"]
	tile := group * choice["ITEMS"]
	block := ceilDiv(c.sortLeastBlockLen(key, valueSize, n), tile) * tile
	const resident = 2048 // work-items on a compute unit
	return sortPlan{program: p, group: group, chunkLen: ceilDiv(chunkLen(resident/group), block) * block, blockLen: block, lookBack: c.sortLooksBack(key, n)}
}

// sortLooksBack reports whether to spare each pass its count. A single pass has nothing to gain.
func (t target) sortLooksBack(key element, n int) bool { return key.size > 1 && n <= t.lookBackKeys }

func (t target) sortLeastBlockLen(key element, valueSize, n int) int {
	if t.sortLooksBack(key, n) {
		return 1
	}
	return ceilDiv(sortLeastBlock, key.size+valueSize)
}

// sortTunable describes the GPU program for n keys, if that is the one for t.
func sortTunable(t target, key element, valueSize, n int) (_ tunable, ok bool) {
	p := sortProgram("sort_gpu.cl", key, valueSize)
	p.options += fmt.Sprint(" -DLEAST_BLOCK=", t.sortLeastBlockLen(key, valueSize, n))
	if t.sortLooksBack(key, n) {
		p.options += " -DLOOK_BACK"
	}

	// Large tiles leave in long runs, which is what counts. NVIDIA's fill its 48 KiB.
	groups, items := []int{512, 384, 256}, []int{20, 16, 24, 28, 32}
	switch {
	case t.path == cpuPath:
		return tunable{}, false
	case t.path == gpuPath:
		if groups, items = sortPortableGroups(t), []int{16, 8, 12, 24}; key.size == 8 {
			items = []int{8, 4, 12, 16}
		} else if valueSize > 0 { // 16 keys and their values do not fit the registers of Intel's GPUs
			items = []int{12, 8, 16, 24}
		}
	case key.size == 8:
		items = []int{10, 8, 14, 20}
	case key.float && valueSize == 0: // these take too many registers for two large groups at once
		groups, items = []int{256, 384, 512}, []int{32, 16, 20, 24}
	}
	if t.path == nvidiaPath {
		p.options += " -DNVIDIA"
	}
	return tunable{name: "sort", base: p, params: []Param{{"GROUP", groups}, {"ITEMS", items}}}, len(groups) > 0
}

// sortPortableGroups lists the group sizes that fit t with the default tile, largest first.
func sortPortableGroups(t target) []int {
	const localPerItem, localFixed = 70, 8 * sortBins // bytes; see scatter's variables
	var groups []int
	for group := 256; group >= sortWarp; group /= 2 {
		if group <= min(t.limits.MaxWorkGroup, t.limits.MaxWorkItems[0]) && int64(group*localPerItem+localFixed) <= t.limits.LocalMemory {
			groups = append(groups, group)
		}
	}
	return groups
}

// sortUnsigned names the type of each size. The kernels move only bits.
var sortUnsigned = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}

func sortProgram(file string, key element, valueSize int) program {
	p := program{file: file, options: "-DKEY=" + sortUnsigned[key.size]}
	if key.float {
		p.options += " -DFLOAT_KEYS"
	}
	if valueSize > 0 {
		p.options += " -DVALUE=" + sortUnsigned[valueSize]
	}
	return p
}

func sortCPUProgram(key element, valueSize int) program {
	return sortProgram("sort_cpu.cl", key, valueSize)
}

// sortPiece is the part of a key that Argsort sorts by at a time.
func sortPiece(key element) element { return element{size: max(key.size/2, 1)} }

func sortPiecesProgram(key element, indexSize int) program {
	p := sortProgram("sort_pieces.cl", key, indexSize)
	p.options += " -DPIECE=" + sortUnsigned[sortPiece(key).size]
	return p
}

var _ = builtin(func(t target) []program {
	var programs []program
	for _, key := range t.elements() {
		for _, valueSize := range []int{0, 1, 2, 4, 8} {
			for _, n := range []int{1, t.lookBackKeys + 1} {
				p := sortCPUProgram(key, valueSize)
				if gpu, ok := sortTunable(t, key, valueSize, n); ok {
					p = gpu.untuned()
				}
				programs = append(programs, p)
			}
		}
		programs = append(programs, sortPiecesProgram(key, 4), sortPiecesProgram(key, 8))
	}
	return programs
})
