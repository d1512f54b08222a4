// Package scan combines each prefix of a buffer.
package scan

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Scan stores the prefixes of e in dst, which may be its first buffer. It trusts the identity of an exclusive scan.
func Scan(c *algo.Call, dst algo.Buffer, e algo.Expression, op algo.Op, exclusive bool) {
	r, p := prepare(c, dst, e, op)
	tiles := algo.CeilDiv(e.Len, r.Size())
	if c.Path != algo.CPUPath {
		LaunchWithCarries(c, p, "scan", r.Tiling, tiles, op, dst, e.Len, op.Identity, exclusive, e)
		return
	}
	state := c.Scratch(algo.UInt, 16+tiles*algo.CeilDiv(op.Type.Computed().Size, 2))
	c.Fill(state, 0)
	c.Launch(p, "scan", r.Grid(min(tiles, c.Limits.ComputeUnits)), state, dst, e.Len, op.Identity, exclusive, e)
}

func prepare(c *algo.Call, dst algo.Buffer, e algo.Expression, op algo.Op) (algo.Template, algo.Program) {
	r := c.TunedTemplate(Template(c.Target, op, e), Tunable)
	return r, c.Prepare(r, e, dst)
}

// Template describes the program that scans e.
func Template(t algo.Target, op algo.Op, e algo.Expression) algo.Template {
	size := max(op.Type.Computed().Size, e.Widest())
	if t.Path == algo.CPUPath {
		const tileBytes = 64 << 10 // well within a core's own cache
		tiling := algo.Tiling{Group: 1, Steps: tileBytes / size / algo.CPULanes, Lanes: algo.CPULanes}
		return algo.Template{File: "scan_cpu.cl", Type: op.Type, Tiling: tiling}.With(op)
	}
	return PrefixTemplate(t, "scan.cl", op.Type, size).With(op)
}

// PrefixTemplate starts the template of a file that uses prefix.h on a GPU. Its largest elements have the given size.
func PrefixTemplate(t algo.Target, file string, e codegen.Scalar, size int) algo.Template {
	// A work-item holds up to 16 elements in 64 bytes, which a filter also needs in local memory.
	r := algo.Template{File: file, Type: e, Tiling: t.GPUTiling(min(size, 4), size, 64+16)}
	if t.Path == algo.WarpPath {
		r.Steps, r.Macros = 2*r.Steps, "HOLDS_TILE=1"
	}
	return r
}

// LaunchWithCarries runs a kernel that takes its state as prefix.h does, and whose tiles' totals combine by op.
func LaunchWithCarries(c *algo.Call, p algo.Program, name string, t algo.Tiling, tiles int, op algo.Op, args ...any) {
	launch := func(state algo.Buffer, pass uint32) {
		all := [16]any{state, pass} // filled one by one, since append would move every argument to the heap
		for k := range args {
			all[2+k] = args[k]
		}
		c.Launch(p, name, t.Grid(tiles), all[:2+len(args)]...)
	}
	op.Type = op.Type.Computed()
	if c.Path == algo.WarpPath {
		launch(c.Tagged(LookBackWords(tiles, op.Type.Size)))
		return
	}
	carries := c.Scratch(op.Type, max(1, tiles))
	if tiles > 1 {
		launch(carries, 0)
		Scan(c, carries, algo.Elements(carries), op, true)
	}
	launch(carries, 1)
}

// LookBackWords is the length of the state that prefix_warp.h describes, for totals of the given size.
func LookBackWords(tiles, size int) int {
	slots := 1
	for count := tiles; count > 0; count /= 32 {
		slots += algo.RoundUp(count, 32)
	}
	return 32 + slots*algo.CeilDiv(size, 5)
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		x := algo.Elements(algo.Buffer{Type: e})
		for _, op := range algo.BuiltinOps(e) {
			programs = append(programs, t.Program(Template(t, op, x), x))
		}
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	x := algo.Elements(algo.Buffer{Type: algo.UInt})
	return t.TunableTemplate("scan", Template(t, algo.Add(algo.UInt), x), x, 4, 6, 8, 12)
}
