package kernels

import (
	"context"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/random"
	"github.com/clkit/clkit/internal/codegen"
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
func Random[T IntegerElement](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "kernels.Random", random.Bits, dst, g, opts)
}

// Uniform fills dst with numbers in [0, 1) that are the same on every device, bit
// for bit. Each is the top 24 bits of its integer times 2⁻²⁴, or for float64 the
// top 53 times 2⁻⁵³.
func Uniform[T FloatElement](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "kernels.Uniform", random.Uniform, dst, g, opts)
}

// Normal fills dst with normally distributed numbers of mean 0 and variance 1.
// They are always finite, and devices agree on them within 1e-5 for float32 and
// 2e-14 for float64.
//
// Elements 2p and 2p+1 of the sequence are r·cos θ and r·sin θ (Box and Muller).
// Here r is √(-2 ln u), where u is the first one's integer with its lowest bit
// set, rounded to T and scaled to (0, 1]; θ is 2π times the second one's [Uniform].
func Normal[T FloatElement](ctx context.Context, dst *compute.Buffer[T], g Philox, opts ...Option) error {
	return randomFill(ctx, "kernels.Normal", random.Normal, dst, g, opts)
}

func randomFill(ctx context.Context, name string, kind random.Kind, dst compute.AnyBuffer, g Philox, opts []Option) error {
	return run(ctx, name, opts, on(dst), func(c *call) {
		to := algo.BufferOf(dst)
		if to.Type == codegen.Half {
			c.Fail(algo.Invalid("compute.Half is no integer; use Uniform or Normal on float32, and Map that to halves"))
		}
		if count := uint64(random.BlockBytes / to.Type.Size); !c.Fail(c.Supports(to.Type)) && to.Len > 0 {
			random.Blocks(c.Call, kind, to, g.Seed, g.Stream, g.Offset/count, int(g.Offset%count))
		}
	})
}
