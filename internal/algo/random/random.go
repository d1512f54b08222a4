// Package random fills buffers from the Philox generator.
package random

import (
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// A Kind is the macro that chooses a distribution.
type Kind string

const (
	Bits    Kind = "RAW"
	Uniform Kind = "UNIFORM"
	Normal  Kind = "NORMAL"
)

// BlockBytes is the size of one output of the generator.
const BlockBytes = 16

// Blocks fills dst from block first on, leaving out that block's first skip elements.
func Blocks(c *algo.Call, kind Kind, dst algo.Buffer, seed, stream, first uint64, skip int) {
	p, group, blocks := program(c.Target, kind, dst.Type)
	groups := algo.CeilDiv(skip+dst.Len, blocks*BlockBytes/dst.Type.Size)
	c.Launch(p, "generate", compute.Grid(groups*group), dst, dst.Len, seed, stream, first, skip)
}

// program also returns the size of a work-group, and the blocks that one makes.
func program(t algo.Target, kind Kind, e codegen.Scalar) (p algo.Program, group, blocks int) {
	group, lanes, passes := t.GroupUpTo(256), 1, 4
	if t.Path == algo.CPUPath {
		group, lanes, passes = 1, 16, 64
	}
	options := fmt.Sprintf("-D%s -DT=%s -DUNSIGNED=%s -DCOUNT=%d -DGROUP=%d -DLANES=%d -DRUN=%d",
		kind, algo.WrappingType(e), codegen.Unsigned(e.Size).Name, BlockBytes/e.Size, group, lanes, passes)
	if t.Path == algo.WarpPath {
		options += " -DWARP_PTX"
	}
	return algo.Program{File: "random.cl", Options: options}, group, group * lanes * passes
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (list []algo.Program) {
	for _, e := range t.Types() {
		kinds := []Kind{Bits}
		if e.Float && e != codegen.Half {
			kinds = []Kind{Uniform, Normal}
		}
		for _, kind := range kinds {
			p, _, _ := program(t, kind, e.Stored())
			list = append(list, p)
		}
	}
	return list
}
