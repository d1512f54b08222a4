// Package segment reduces and scans the segments of a buffer, whether offsets, rows or runs of keys mark them.
package segment

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/codegen"
)

// The bytes of local memory that a work-item's elements take. More of them make fewer tiles to look back over, and let fewer groups run at once.
const (
	portableItemBytes = 64
	segmentItemBytes  = 128
	runItemBytes      = 172
)

// tiled starts a template whose elements take size bytes each in local memory.
func tiled(t algo.Target, name string, op algo.Op, heads tally, size, warpItemBytes int) algo.Template {
	r := algo.Template{File: name + "_cpu.cl", Type: op.Type, Tiling: algo.Tiling{Group: 1, Steps: 512, Lanes: algo.CPULanes}}
	if t.Path != algo.CPUPath {
		const mostSteps = 31 // a word has a bit for each
		bytes, bookkeeping := portableItemBytes, 32
		if t.Path == algo.WarpPath {
			bytes, bookkeeping = warpItemBytes, 16
		}
		r.File, r.Tiling = name+".cl", t.GPUTiling((min(bytes/size, mostSteps)-1)|1, 16, bytes+bookkeeping)
	}
	if r.Macros = "WORD=uint"; heads.word(op.Type).Size == 8 {
		r.Macros = "WORD=ulong"
	}
	return r.With(op)
}

// Shared returns op and src in the types of the program that serves them: integers of one size add alike, whatever their signs.
func Shared(op algo.Op, src algo.Buffer) (algo.Op, algo.Buffer) {
	if op.Lanewise && op.Expr == algo.Addition && !op.Type.Float && !src.Type.Float && op.Type.Size == src.Type.Size {
		op.Type = codegen.Unsigned(op.Type.Size)
		src.Type = op.Type
	}
	return op, src
}

// A tally is that of pair.h: its least size, and how many of those bytes are in use.
type tally struct{ size, used int }

// The tallies that say whether there is a head, that count fewer than 2^31, and that count any number.
var anyHeads, fewHeads, manyHeads = tally{4, 1}, tally{4, 4}, tally{8, 6}

// word is the type of either half of a pair whose value has the given type.
func (t tally) word(value codegen.Scalar) codegen.Scalar {
	return codegen.Unsigned(max(value.Computed().Size, t.size))
}

// launch runs a kernel whose tiles' totals are pairs of a value and a tally.
func launch(c *algo.Call, p algo.Program, name string, r algo.Template, tiles int, heads tally, args ...any) {
	run := func(state algo.Buffer, pass uint32) {
		all := [16]any{state, pass} // filled one by one, since append would move every argument to the heap
		for k := range args {
			all[2+k] = args[k]
		}
		c.Launch(p, name, r.Grid(tiles), all[:2+len(args)]...)
	}
	half := heads.word(r.Type).Size
	if c.Path == algo.WarpPath {
		run(c.Tagged(scan.LookBackWords(tiles, half+heads.used)))
		return
	}
	// The totals lie one place on, so that after their scan each tile finds what precedes it in its own place.
	carries := c.Scratch(algo.Byte, (tiles+1)*2*half)
	if totals := carries.Slice(2*half, carries.Len); tiles > 1 {
		run(totals, 0)
		c.Launch(p, "scan_totals", r.Grid(1), totals, tiles)
	}
	run(carries, 1)
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		b := algo.Buffer{Type: e}
		for _, op := range algo.BuiltinOps(e) {
			op, src := Shared(op, b)
			programs = append(programs, t.Program(Template(t, op), algo.Elements(src)), t.Program(RunsTemplate(t, e, op), algo.Elements(src)))
		}
		for _, length := range []codegen.Scalar{algo.UInt, algo.ULong} {
			programs = append(programs, t.Program(runsTemplate(t, e, algo.Add(length), fewHeads, true), ones(b)))
		}
	}
	return programs
}
