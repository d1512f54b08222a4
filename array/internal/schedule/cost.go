package schedule

import (
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
)

const (
	// maxWords leaves package lower the rest of the 1,024 bytes of arguments that every device allows.
	maxWords = 100
	// hiddenCost is the arithmetic for each element that takes no longer than reading it from memory.
	hiddenCost = 16
)

// parameterWords bounds the arguments that some values need, in units of 8 bytes.
func parameterWords(values []*Value) int {
	words := 3 * len(loadedBy(values))
	for _, v := range values {
		switch {
		case v.HasLayout():
			words += layoutWords(v.Layout) + min(max(v.Length, -v.Length), 1)
		case v.Op == graph.Const:
			words++
		case v.Op == Check || v.Func != nil:
			words += 4
		}
	}
	return words
}

func layoutWords(l graph.Layout) int {
	words := 1
	for _, stride := range l.Strides {
		if stride != 0 {
			words++
		}
	}
	return words
}

// roomForStores is the words for a formula's shape, and for a complex result or an index.
func roomForStores(rank int) int { return 3*rank + 4 }

func (s *scheduler) fits(values []*Value, otherWords int) bool {
	return len(values) <= s.limits.Values && parameterWords(values)+otherWords <= maxWords
}

// Cost is roughly the instructions that a value takes, beside those of reading memory.
func (v *Value) Cost() int {
	switch v.Op {
	case Load, graph.Const, Position, Second:
		return 0
	case graph.Div, graph.Rem, Check, "sqrt":
		return 4
	case "floor", "ceil", "trunc", "rint", "copysign", "signbit", Within, RoundToHalf, graph.Where, graph.Convert,
		graph.Add, graph.Sub, graph.Mul, graph.Neg, graph.Abs, graph.Minimum, graph.Maximum, graph.ShiftLeft, graph.ShiftRight,
		graph.Less, graph.LessEqual, graph.Equal, graph.NotEqual, graph.And, graph.Or, graph.Xor, graph.Not:
		return 1
	}
	return 10
}

// measure returns the cost of an entry's formula, and how many elements it reads.
func (s *scheduler) measure(i int) (cost, reads int) {
	for _, v := range s.reachable(s.formulas[i]...) {
		if cost += v.Cost(); v.Op == Load && v.Args[0] != nil {
			reads += s.tape.Entries[i].Len()
		} else if v.Op == Load {
			reads += v.Layout.Footprint(s.tape.Entries[i].Shape)
		}
	}
	return cost, reads / len(s.formulas[i])
}

// isWorthStoring reports whether it is better to store an entry than for each user to compute it again.
// If all of them then join one kernel, it is computed once and never stored.
func (s *scheduler) isWorthStoring(i, users int) bool {
	if users < 2 {
		return false
	}
	cost, reads := s.measure(i)
	n := s.tape.Entries[i].Len()
	isBroadcast := n > 4*reads && n > 1<<20 // which may be far too large for memory
	return !isBroadcast && (cost*(users-1) > hiddenCost || reads >= 2*n)
}

// repeated returns an operand's formula. If its user has more elements, it is stored unless it costs next to nothing.
func (s *scheduler) repeated(operand int, user graph.Entry) []*Value {
	if user.Len() > s.tape.Entries[operand].Len() {
		// Compilers move work on constants alone out of their loops.
		varies := slices.ContainsFunc(s.reachable(s.formulas[operand]...), (*Value).HasLayout)
		if cost, _ := s.measure(operand); varies && cost >= 4 {
			s.place(operand)
		}
	}
	return s.formulas[operand]
}
