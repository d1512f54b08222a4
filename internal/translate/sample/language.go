package sample

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/clkit/clkit/internal/translate/sample/shapes"
	"github.com/clkit/clkit/work"
)

// Width is how many results each work-item may write.
const Width = 48

// A sink takes a work-item's results.
type sink struct {
	out []int64
	n   int
}

func open(it work.Item, out, in []int64) (s sink, x, y int64) {
	i := it.Global(0)
	return sink{out: out[i*Width:][:Width]}, in[i], in[(i*7+3)%len(in)]
}

func (s *sink) put(values ...int64) { s.n += copy(s.out[s.n:], values) }

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

type integer interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64
}

func arithmetic[T integer](a, b T) int64 {
	h := int64(a*b+a) ^ int64((a+b)>>1)<<8 ^ int64(-a&^b)<<16 ^ int64(^a)*3
	if b != 0 {
		h += int64(a/b)*5 + int64(a%b)*7
	}
	return h + int64(a<<uint8(b))*11 + int64(a>>(uint64(b)%80))*13 + int64(min(a, b, 9))*17 + int64(max(a, b))*19 + truth(a+1 > a)
}

type celsius int16

//clkit:kernel
func integers(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	s.put(arithmetic(int8(x), int8(y)), arithmetic(uint8(x), uint8(y)), arithmetic(celsius(x), celsius(y)), arithmetic(uint16(x), uint16(y)))
	s.put(arithmetic(int32(x), int32(y)), arithmetic(uint32(x), uint32(y)), arithmetic(x, y), arithmetic(uint64(x), uint64(y)))
	s.put(x/-1, x%-1, int64(int32(x)/-1), x/(y|1), math.MinInt64/(y|1), int64(math.MinInt32/(int32(y)|1)), x>>63>>1, 1<<(y&127))
	const huge = 1 << 100
	s.put(huge>>98, int64(uint64(math.MaxUint64)/(uint64(y)|1)), int64(uint8(x)+200)+int64('é'), int64(uint32(x)*4_000_000_000))
}

//clkit:kernel
func library(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	u, v := uint64(x), uint64(y)
	hi, lo := bits.Mul64(u, v)
	sum, carry := bits.Add64(u, v, 1)
	s.put(int64(hi), int64(lo), int64(sum), int64(carry), int64(bits.Reverse64(u)), int64(bits.Reverse8(uint8(u))), int64(bits.ReverseBytes32(uint32(u))))
	s.put(int64(bits.LeadingZeros8(uint8(u))), int64(bits.LeadingZeros64(u)), int64(bits.TrailingZeros16(uint16(u))), int64(bits.TrailingZeros(uint(u))))
	s.put(int64(bits.OnesCount32(uint32(u))), int64(bits.Len16(uint16(u))), int64(bits.RotateLeft8(uint8(u), int(y))), int64(bits.RotateLeft64(u, int(y))))
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], u)
	slices.Reverse(bytes[2:])
	s.put(int64(binary.LittleEndian.Uint32(bytes[1:])), int64(slices.Max(bytes[:])), int64(slices.Index(bytes[:], 0)), int64(cmp.Compare(x, y)))
}

var (
	primes  = [...]int32{2, 3, 5, 7, 11, 13}
	offsets = []struct{ dx, dy int8 }{{-1, 0}, {1, 0}, 3: {dy: 1}}
	matrix  = [2][3]uint16{{1, 2, 3}, {4, 5}}
	bias    = int64(-17)
)

func total[T integer](list []T) (sum int64) {
	for _, x := range list {
		sum += int64(x)
	}
	return
}

//clkit:kernel
func tables(it work.Item, out, in []int64) {
	s, x, _ := open(it, out, in)
	own := primes
	own[x&3]++
	s.put(int64(primes[uint64(x)%6]), total(primes[1:]), total(own[:]), total(in[:3]), total(matrix[x&1][:]), bias, int64("0123456789abcdef"[x&15]))
	for k, o := range offsets {
		s.put(int64(k)*x + int64(o.dx)*3 + int64(o.dy))
	}
}

type particle struct {
	shapes.Box
	at    [3]int32
	alive bool
	_     int8
	none  struct{}
}

func bump(a [3]int32) [3]int32 {
	a[0]++
	return a
}

type measured interface{ Area() int16 }

func twice[T measured](x T) int16 { return 2 * x.Area() }

//clkit:kernel
func values(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	p := particle{Box: shapes.Box{W: int16(x), H: 3}, at: [3]int32{1: int32(y)}}
	q := p
	q.Grow(int16(y))
	q.at = bump(q.at)
	s.put(int64(p.Area()), int64(twice(q)), int64(twice(&q.Box)), int64(shapes.Box.Area(q.Box)), int64(p.at[0]), int64(bump(q.at)[x&1]), truth(p == q), truth(p.at != bump(p.at)))
	q = particle{Box: shapes.Box{W: q.H, H: q.W}, alive: p.none == struct{}{}}
	for k, v := range p.at { // over a copy
		p.at[(k+1)%3] = v + 10
	}
	pointer := &p.at
	for k, v := range pointer {
		pointer[(k+1)%3] += v
	}
	s.put(int64(q.W), truth(q.alive), int64(p.at[0]), int64(p.at[1]), int64(p.at[2]), int64(len(pointer)))

	var cells [6]int64
	grid := shapes.Grid[int64]{Cells: cells[:], Width: 3}
	*grid.At(int(x&1), 1) += y
	*shapes.Grid[int64]{Cells: s.out, Width: Width - 1}.At(0, 1) = x
	window := cells[1:3:5]
	copy(cells[1:], cells[:])
	copy(cells[:], cells[2:])
	s.put(int64(len(window)), int64(cap(window)), window[:4][3], total(cells[:]), [2]int64(window)[1], (*[3]int64)(cells[3:])[0])
	clear(window)
	var none []int64
	var link *int64
	if x > y {
		link = &cells[3]
	}
	s.put(total(cells[:]), truth(none == nil), truth(window[:0] == nil), truth(link == nil), truth(link == &cells[3]), int64(len(none[:0])))
}

func next(counter *int64) int64 {
	*counter = *counter*3 + 1
	return *counter
}

func pair(a, b int64) (int64, int64) { return b, a - b }

func both(a, b int64) (sum, difference int64) {
	if sum, difference = a+b, a-b; sum < 0 {
		return difference, sum
	}
	return
}

//clkit:kernel
func order(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	n, list := x, [4]int64{}
	s.put(next(&n) - next(&n)*2)
	list[next(&n)&3] = next(&n)
	list[next(&n)&3] += next(&n)
	k := 0
	k, list[k] = 1, y
	list[0], list[k], list[0] = list[k], list[0], list[0]+1
	x, y = both(pair(x, y))
	_, z := pair(x, y)
	if x > 0 && next(&n) > 0 || next(&n)&1 == 0 {
		x, y = y, x
	}
	s.put(x, y, z, n, list[0], list[1], list[2], list[3])
}

//clkit:kernel
func control(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	n := int64(0)
outer:
	for a := range 5 {
		for b := uint8(250); b != 3; b++ {
			switch {
			case int64(b)&7 == x&7:
				continue outer
			case a == int(y&7) && b == 1:
				break outer
			case b&1 == 0:
				if x&8 == 0 {
					break
				}
				continue
			}
			n += int64(a) * int64(b)
		}
	}
	s.put(n)
	switch k := x & 7; k {
	default:
		n++
		fallthrough
	case 1, 2, next(&n) & 7:
		n *= 3
	case 3:
		n -= 5
		fallthrough
	case 4:
	}
	s.put(n)
	steps := 0
again:
	if steps++; n&3 != 0 && steps < 9 {
		n += y | 1
		goto again
	}
	var k int8
	for k = range int8(x & 7) {
		k += 2
	}
	for lo, hi := 0, 6; lo < hi && in[lo] != x; lo, hi = lo+1, hi-1 {
		if lo == 1 {
			continue
		}
		n ^= in[hi]
	}
	for range x & 3 {
		n++
	}
	s.put(n, int64(steps), int64(k))
}

func each[T any](list []T, visit func(T)) {
	for _, x := range list {
		visit(x)
	}
}

func fold(a, b int64, op func(a, b int64) int64) int64 { return op(op(a, b), b) }

//clkit:kernel
func closures(it work.Item, out, in []int64) {
	s, x, y := open(it, out, in)
	sum := int64(0)
	at := func(k int64) int64 { return in[k&7] + x }
	each([]int64{1, y, 3}, func(a int64) {
		each(in[:2], func(b int64) { sum += at(a) ^ b })
	})
	s.put(sum, fold(x, y, work.Add), fold(x, y, work.Min[int64]), func() int64 { sum++; return sum }())
}

// The names are those that OpenCL C or its compilers have taken.
type (
	float4 struct{ global, __local, M_PI, größe, _x, x int32 }
	half   = uint8
)

func barrier(kernel half, NULL, linux int64) (get_global_id int64) {
	get_global_id = int64(kernel) + NULL*linux
	return
}

//clkit:kernel
func dot(it work.Item, panic, record []int64) {
	s, long, __FILE_ := open(it, panic, record)
	t1, 变量 := float4{int32(long), 2, 3, 4, 5, 6}, __FILE_
	{
		t1 := t1.global + t1.__local*t1.M_PI - t1.größe + t1._x*t1.x
		min := barrier(half(t1), 变量, 3)
		s.put(min, int64(t1))
	}
}

// A Mixed has padding, and every kind of field.
type Mixed struct {
	Flag  bool
	Wave  complex64
	Small [3]int8
	Count int
	Box   shapes.Box
	End   struct{}
}

//clkit:kernel
func layout(it work.Item, all []Mixed, add Mixed, on bool, step celsius, _ struct{}, skip [2]uint8) {
	m := &all[it.Global(0)]
	if on && m.Flag != add.Flag {
		m.Wave += add.Wave
		m.Small[skip[1]] -= add.Small[2]
		m.Count += add.Count
		m.Box.Grow(int16(step))
	}
}

//clkit:kernel
func ids(it work.Item, out []int64) {
	var s sink
	for dim := range 3 {
		s.n = s.n*it.GlobalSize(dim) + it.Group(dim)*it.LocalSize(dim) + it.Local(dim)
	}
	s.out, s.n = out[s.n*Width:][:Width], 0
	for dim := -1; dim < 4; dim++ {
		s.put(int64(it.Global(dim)), int64(it.GlobalSize(dim)), int64(it.Local(dim)), int64(it.LocalSize(dim)), int64(it.Group(dim)), int64(it.Groups(dim)))
	}
}

// Cover counts its visits. It has no use for its work-group, which may therefore overhang the grid.
//
//clkit:kernel
func Cover(it work.Item, visits []int32, first [3]int) {
	at := 0
	for dim := range 4 {
		at = at*it.GlobalSize(dim) + it.Global(dim) - [4]int{first[0], first[1], first[2]}[dim]
	}
	work.AtomicAdd(&visits[at], 1)
}
