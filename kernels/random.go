package kernels

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/compute"
)

// Philox is a place in a sequence of the Philox 4×32-10 generator. It is a plain
// value that no call changes: the same Philox gives the same numbers on every
// device, so add the length of each buffer to Offset, or use another Stream.
// It is not for cryptography.
//
// Block b of the sequence is the generator's output for the key (Seed low, Seed
// high) and the counter (b low, b high, Stream low, Stream high), in 32-bit
// halves. The blocks' words, least significant byte first, form one run of
// bytes. Element i of a buffer is made from the little-endian integer of its
// size that is number Offset+i in that run.
type Philox struct {
	Seed, Stream uint64
	Offset       uint64 // elements to skip
}

// Random fills dst with integers whose bits are all uniformly random.
func Random[T Integer](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "Random", randomBits, dst, g, opts)
}

// Uniform fills dst with numbers in [0, 1) that are the same on every device, bit
// for bit. Each is the top 24 bits of its integer times 2⁻²⁴, or for float64 the
// top 53 times 2⁻⁵³.
func Uniform[T Float](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "Uniform", randomUniform, dst, g, opts)
}

// Normal fills dst with normally distributed numbers of mean 0 and variance 1.
// They are always finite, and devices agree on them within 1e-5 for float32 and
// 2e-14 for float64.
//
// Elements 2p and 2p+1 of the sequence are r·cos θ and r·sin θ (Box and Muller).
// Here r is √(-2 ln u), where u is the first one's integer with its lowest bit
// set, rounded to T and scaled to (0, 1]; θ is 2π times the second one's [Uniform].
func Normal[T Float](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "Normal", randomNormal, dst, g, opts)
}

// A randomKind is the macro that chooses a distribution.
type randomKind string

const (
	randomBits    randomKind = "RAW"
	randomUniform randomKind = "UNIFORM"
	randomNormal  randomKind = "NORMAL"
)

const philoxBlockBytes = 16

func randomFill[T Number](ctx context.Context, name string, kind randomKind, dst *compute.Buffer[T], g Philox, opts []Option) error {
	return run(ctx, name, opts, on(dst), func(c *call) error {
		e := elementOf[T]()
		if err := c.supports(e); err != nil || dst.Len() == 0 {
			return err
		}
		count := uint64(philoxBlockBytes / e.size)
		return c.randomBlocks(kind, e, dst, g.Seed, g.Stream, g.Offset/count, int(g.Offset%count))
	})
}

// randomBlocks fills dst from block first on, leaving out that block's first skip elements.
func (c *call) randomBlocks(kind randomKind, e element, dst compute.AnyBuffer, seed, stream, first uint64, skip int) error {
	p, group, blocks := randomProgram(c.target, kind, e)
	groups := ceilDiv(skip+dst.Len(), blocks*philoxBlockBytes/e.size)
	return c.launch(p, "generate", compute.Grid(groups*group), dst, dst.Len(), seed, stream, first, skip)
}

// randomProgram also returns the size of a work-group, and the blocks that one makes.
func randomProgram(t target, kind randomKind, e element) (p program, group, blocks int) {
	group, lanes, passes := t.groupUpTo(256), 1, 4
	if t.path == cpuPath {
		group, lanes, passes = 1, 16, 64
	}
	options := fmt.Sprintf("-D%s -DT=%s -DBITS=%s -DCOUNT=%d -DGROUP=%d -DLANES=%d -DRUN=%d",
		kind, wrappingType(e), matrixBits(e), philoxBlockBytes/e.size, group, lanes, passes)
	return program{file: "random.cl", options: options}, group, group * lanes * passes
}

var _ = builtin(func(t target) (list []program) {
	for _, e := range t.elements() {
		kinds := []randomKind{randomBits}
		if e.float {
			kinds = []randomKind{randomUniform, randomNormal}
		}
		for _, kind := range kinds {
			p, _, _ := randomProgram(t, kind, e)
			list = append(list, p)
		}
	}
	return list
})
