package fft

import (
	"math"
	"slices"

	"github.com/clkit/clkit/internal/algo"
)

// axis transforms the middle axis of (outer, n, inner), and multiplies by scale. dst is src, or apart from it.
//
// A length that is too much for one pass is split as n = first × rest. The first pass transforms
// columns that are rest apart, multiplies by roots of unity, and swaps the two new axes. That leaves
// transforms of length rest, whose results lie in their final order.
func (j *job) axis(dst, src algo.Buffer, n, inner int, d Direction, scale float64) {
	if j.Err() != nil {
		return
	}
	rows, lines := inner == 1, src.Len/2/n
	switch r := j.route(n, rows, lines); r.first {
	case n:
		j.run(pass{n: n, rowsIn: rows, rowsOut: rows}, dst, src, layout{inner, inner}, d, scale)
	case 0:
		j.convolve(dst, src, n, inner, d, scale)
	default:
		rest, middle := n/r.first, dst
		if dst.Overlaps(src) || j.route(rest, false, lines*r.first).first != rest { // a pass that swaps axes cannot work in place
			middle = j.take(src.Len)
			defer j.giveBack(middle)
		}
		j.run(pass{n: r.first, rowsOut: rows, twisted: true}, middle, src, layout{rest * inner, inner}, d, 1)
		j.axis(dst, middle, rest, r.first*inner, d, scale)
	}
}

// A route is the cheapest way to transform a length.
type route struct {
	first int     // the length of the first pass, or 0 for a convolution of several passes
	cost  float64 // in passes at the speed of memory
}

// An axisKind is all that a route depends on, beside the machine.
type axisKind struct {
	n    int
	rows bool
	few  bool // one pass would leave most of a CPU's lanes or cores idle, for longer than a second launch takes
}

type routeKey struct {
	machine
	axisKind
}

func (j *job) route(n int, rows bool, lines int) route {
	a := axisKind{n, rows, n > 2048 && lines <= j.lanes*j.Limits.ComputeUnits/4}
	return algo.Remember(j.Call, routeKey{j.machine, a}, func() route { return j.findRoute(a, map[axisKind]route{}) })
}

// convolutionCost is that of two transforms of twice the length, and of the three steps around them.
const convolutionCost = 14

// findRoute tries each divisor as the first pass.
func (m machine) findRoute(a axisKind, known map[axisKind]route) route {
	if r, ok := known[a]; ok {
		return r
	}
	best := route{a.n, m.passCost(a.n, a.rows)}
	if a.few {
		best.cost *= 4
	}
	for _, first := range divisors(a.n) {
		rest := a.n / first
		if min(first, rest) == 1 || first > m.longest || a.few && min(first, rest) < m.lanes {
			continue
		}
		cost := m.passCost(first, false)
		if first%16 != 0 { // the later passes would straddle cache lines
			cost += 0.05
		}
		if cost < best.cost {
			if cost += m.findRoute(axisKind{n: rest}, known).cost; cost < best.cost {
				best = route{first, cost}
			}
		}
	}
	if best.cost > convolutionCost && NextFast(a.n) != a.n {
		best = route{0, convolutionCost}
	}
	known[a] = best
	return best
}

// passCost is infinite if the length is too much for one pass.
func (m machine) passCost(n int, rows bool) float64 {
	if n > m.longest {
		return math.Inf(1)
	}
	size, cost := m.workingSize(n), 1.0
	switch {
	case size > m.longest:
		return math.Inf(1)
	case size != n:
		cost = 3
	}
	if m.lanes > 0 {
		return cost + cpuCost(m, size, rows)
	}
	return cost + gpuCost(m, size, rows)
}

// primeFactors lists them in ascending order, with repeats.
func primeFactors(n int) (factors []int) {
	for p := 2; p <= n/p; p++ {
		for ; n%p == 0; n /= p {
			factors = append(factors, p)
		}
	}
	if n > 1 {
		factors = append(factors, n)
	}
	return factors
}

// divisors lists them in ascending order.
func divisors(n int) []int {
	list := []int{1}
	for _, p := range primeFactors(n) {
		for _, d := range list {
			list = append(list, d*p)
		}
		slices.Sort(list)
		list = slices.Compact(list)
	}
	return list
}

// radices writes n as the fewest factors that are prime or at most limit, and as equal as can be. The greatest is first.
func radices(n, limit int) []int {
	best := []int{n}
	if n <= limit {
		return best
	}
	primes := primeFactors(n)
	greatest := primes[len(primes)-1]
	for i, r := range slices.DeleteFunc(divisors(n), func(r int) bool { return r%greatest != 0 || r > max(limit, greatest) || r == n }) {
		list := append(radices(n/r, limit), r)
		slices.SortFunc(list, func(a, b int) int { return b - a })
		if i == 0 || len(list) < len(best) || len(list) == len(best) && slices.Compare(list, best) < 0 {
			best = list
		}
	}
	return best
}
