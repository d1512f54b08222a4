// Package scan combines each prefix of a buffer.
package scan

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

func prepare[T algo.Number](c *algo.Call, op algo.Op[T]) (algo.Template, algo.Program, error) {
	r := c.TunedTemplate(Template(c.Target, algo.TypeOf[T](), op.Operator()), nil, Tunable)
	p, err := c.Prepare(r, nil)
	return r, p, err
}

// Enqueue scans src into dst, which may be the same.
func Enqueue[T algo.Number](c *algo.Call, dst, src *compute.Buffer[T], op algo.Op[T], exclusive bool) error {
	r, p, err := prepare(c, op)
	if err != nil {
		return err
	}
	tiles := algo.CeilDiv(src.Len(), r.Tiling.Size())
	args := []any{dst, src, src.Len(), op.Identity, algo.Flag(exclusive)}
	if c.Path != algo.CPUPath {
		return LaunchWithCarries(c, p, "scan", r.Tiling, tiles, op, args...)
	}
	state, err := algo.FilledScratch[uint32](c, 16+tiles*algo.CeilDiv(r.Scalar.Size, 2), 0)
	if err != nil {
		return err
	}
	return c.Launch(p, "scan", r.Grid(min(tiles, c.Limits.ComputeUnits)), append([]any{state}, args...)...)
}

func Template(t algo.Target, e codegen.Scalar, op algo.Operator) algo.Template {
	if t.Path == algo.CPUPath {
		const tileBytes = 64 << 10 // well within a core's own cache
		return algo.Template{File: "scan_cpu.cl", Scalar: e, Operator: op.Expr, Lanewise: op.Lanewise,
			Tiling: algo.Tiling{Group: 1, Steps: tileBytes / e.Size / algo.CPULanes, Lanes: algo.CPULanes}}
	}
	r := PrefixTemplate(t, "scan.cl", e, e.Size)
	r.Operator, r.Lanewise = op.Expr, op.Lanewise
	return r
}

// PrefixTemplate starts the template of a file that uses prefix.h on a GPU. Its largest elements have the given size.
func PrefixTemplate(t algo.Target, file string, e codegen.Scalar, size int) algo.Template {
	// A work-item holds up to 16 elements in 64 bytes, which a filter also needs in local memory.
	r := algo.Template{File: file, Scalar: e, Tiling: t.GPUTiling(min(size, 4), size, 64+16)}
	if t.Path == algo.WarpPath {
		r.Flag = "WARP_PTX"
		r.Steps *= 2
	}
	return r
}

// LaunchWithCarries runs a kernel that takes its state as prefix.h does, and whose tiles' totals combine by op.
func LaunchWithCarries[W algo.Number](c *algo.Call, p algo.Program, name string, t algo.Tiling, tiles int, op algo.Op[W], args ...any) error {
	launch := func(state compute.AnyBuffer, recording bool) error {
		return c.Launch(p, name, t.Grid(tiles), append([]any{state, algo.Flag(recording)}, args...)...)
	}
	if c.Path == algo.WarpPath {
		state, err := lookBackState(c, tiles, algo.TypeOf[W]())
		if err != nil {
			return err
		}
		return launch(state, false)
	}
	carries, err := algo.Scratch[W](c, max(1, tiles))
	if err == nil && tiles > 1 {
		if err = launch(carries, true); err == nil {
			err = Enqueue(c, carries, carries, op, true)
		}
	}
	if err != nil {
		return err
	}
	return launch(carries, false)
}

// lookBackState is the memory that prefix_warp.h describes.
func lookBackState(c *algo.Call, tiles int, total codegen.Scalar) (*compute.Buffer[uint64], error) {
	slots := 1
	for count := tiles; count > 0; count /= 32 {
		slots += algo.CeilDiv(count, 32) * 32
	}
	words := 32 + slots*algo.CeilDiv(total.Size, 4)
	if tiles <= 1 {
		return algo.Scratch[uint64](c, words) // nothing reads it
	}
	return algo.FilledScratch[uint64](c, words, 0)
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		programs = append(programs, Template(t, e, algo.Sum).Program(nil))
	}
	return programs
}

// Tunable describes the tilings that may be tried on a GPU.
func Tunable(t algo.Target) algo.TunableTemplate {
	return Template(t, algo.TypeOf[uint32](), algo.Sum).Tunable("scan", nil, 4, 6, 8, 12)
}
