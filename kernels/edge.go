package kernels

import (
	"math"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Edge is a rule for the elements that a convolution reads beyond its source.
// The names are those of scipy.ndimage.
type Edge int

// Each comment shows how the rule continues a b c d in both directions.
const (
	EdgeZero    Edge = iota // 0 0 0 | a b c d | 0 0 0
	EdgeNearest             // a a a | a b c d | d d d
	EdgeReflect             // c b a | a b c d | d c b
	EdgeMirror              // d c b | a b c d | c b a
	EdgeWrap                // b c d | a b c d | a b c
)

// Pad has a convolution continue its source by a rule. Without it the rule is [EdgeZero].
func Pad(rule Edge) Option {
	return func(s *settings) { s.edge, s.fill, s.hasEdge = rule, 0, true }
}

// PadWith has a convolution continue its source with a value, which an integer element type must hold exactly.
func PadWith(value float64) Option {
	return func(s *settings) { s.edge, s.fill, s.hasEdge = EdgeZero, value, true }
}

// checkEdge refuses an unknown rule, and a value that integers of type e do not hold.
func (c choices) checkEdge(e codegen.Scalar) error {
	least, end := 0.0, math.Ldexp(1, 8*e.Size)
	if e.Signed {
		least, end = -end/2, end/2
	}
	switch {
	case c.edge < EdgeZero || c.edge > EdgeWrap:
		return algo.Invalid("Pad got %d, which is none of the Edge constants", c.edge)
	case !e.Float && (c.fill != math.Trunc(c.fill) || c.fill < least || c.fill >= end):
		return algo.Invalid("PadWith got %v, which %v does not hold", c.fill, e.Kind)
	}
	return nil
}
