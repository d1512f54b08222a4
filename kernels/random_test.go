package kernels

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/random"
	"github.com/clkit/clkit/internal/testenv"
)

// The known answers for philox4x32 with 10 rounds, from tests/kat_vectors of
// Random123 by D. E. Shaw Research (https://github.com/DEShawResearch/random123).
var philoxAnswers = []struct {
	seed, stream, block uint64
	words               [4]uint32
}{
	{0, 0, 0, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
	{math.MaxUint64, math.MaxUint64, math.MaxUint64, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
	{0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
}

func philoxBlock(seed, stream, block uint64) [4]uint32 {
	w := [4]uint32{uint32(block), uint32(block >> 32), uint32(stream), uint32(stream >> 32)}
	for round := range uint32(10) {
		hi0, lo0 := bits.Mul32(0xD2511F53, w[0])
		hi1, lo1 := bits.Mul32(0xCD9E8D57, w[2])
		w = [4]uint32{hi1 ^ w[1] ^ (uint32(seed) + round*0x9E3779B9), lo1, hi0 ^ w[3] ^ (uint32(seed>>32) + round*0xBB67AE85), lo0}
	}
	return w
}

// philoxInteger follows the documentation of Philox.
func philoxInteger[T Number](g Philox, i int) uint64 {
	size := algo.TypeOf[T]().Size
	count := uint64(16 / size)
	at := g.Offset%count + uint64(i)
	var block []byte
	for _, word := range philoxBlock(g.Seed, g.Stream, g.Offset/count+at/count) {
		block = binary.LittleEndian.AppendUint32(block, word)
	}
	var integer [8]byte
	copy(integer[:size], block[int(at%count)*size:])
	return binary.LittleEndian.Uint64(integer[:])
}

func philoxBits[T Integer](g Philox, i int) T { return T(philoxInteger[T](g, i)) }

func philoxUniform[T Float](g Philox, i int) T {
	if algo.TypeOf[T]().Size == 4 {
		return T(philoxInteger[T](g, i)>>8) * 0x1p-24
	}
	return T(philoxInteger[T](g, i)>>11) * 0x1p-53
}

func philoxNormal[T Float](g Philox, i int) T {
	i += int(g.Offset % 2)
	g.Offset &^= 1
	u := math.Ldexp(float64(T(philoxInteger[T](g, i&^1)|1)), -8*algo.TypeOf[T]().Size)
	sin, cos := math.Sincos(2 * math.Pi * float64(philoxUniform[T](g, i|1)))
	return T(math.Sqrt(-2*math.Log(u)) * []float64{cos, sin}[i%2])
}

// Two of the counters lie beyond any Offset, so this goes in below Random.
func TestPhiloxKnownAnswers(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		out := upload(t, c, make([]uint32, 4))
		for _, a := range philoxAnswers {
			check(t, run(t.Context(), "Random", []Option{path}, on(out), func(c *call) {
				random.Blocks(c.Call, random.Bits, algo.BufferOf(out), a.seed, a.stream, a.block, 0)
			}))
			device, host := must(out.Download(t.Context()))(t), philoxBlock(a.seed, a.stream, a.block)
			if !slices.Equal(device, a.words[:]) || host != a.words {
				t.Errorf("the device gives %x and the reference %x, want %x", device, host, a.words)
			}
		}
	})
}

func randomCompare[T Number](t *testing.T, c *compute.Context, path Option, lengths []int, tolerance float64,
	fill func(context.Context, *compute.Buffer[T], Philox, ...Option) error, reference func(Philox, int) T,
) {
	t.Helper()
	offsets := []uint64{0, 1, 1<<34 - 6, 16, math.MaxUint64 - 2}
	for i, n := range lengths {
		g := Philox{Seed: 0x1234_5678_9abc_def0 + uint64(n), Stream: uint64(i) * (1<<32 + 3), Offset: offsets[i%len(offsets)]}
		const guard = 77
		start := i % 3
		whole := upload(t, c, slices.Repeat([]T{guard}, start+n+1))
		check(t, fill(t.Context(), must(whole.Slice(start, start+n))(t), g, path))
		for j, got := range must(whole.Download(t.Context()))(t) {
			want := T(guard)
			if j >= start && j < start+n {
				want = reference(g, j-start)
			}
			if got != want && !(math.Abs(float64(got)-float64(want)) < tolerance) {
				t.Fatalf("%T, %+v: element %d of %d is %v, want %v", got, g, j, n, got, want)
			}
		}
	}
}

func TestRandom(t *testing.T) {
	few := matrixSizes(t, []int{259, 263, 7}, 40009, 33)
	many := matrixSizes(t, []int{0, 1, 2, 3, 4, 5, 63, 64, 65, 4097}, 1023, 1024, 1025, 4095, 4096, 8191, 8192, 8193, 100003)
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		randomCompare(t, c, path, many, 0, Random[uint32], philoxBits[uint32])
		randomCompare(t, c, path, few, 0, Random[int32], philoxBits[int32])
		if testenv.HasFloat64(t) {
			randomCompare(t, c, path, few, 0, Uniform[float64], philoxUniform[float64])
		}
		randomCompare(t, c, path, few, 0.5e-5, Normal[float32], philoxNormal[float32])
		if compilesFewTypes(t, c, path) {
			return
		}
		randomCompare(t, c, path, few, 0, Random[int8], philoxBits[int8])
		randomCompare(t, c, path, few, 0, Random[uint8], philoxBits[uint8])
		randomCompare(t, c, path, few, 0, Random[int16], philoxBits[int16])
		randomCompare(t, c, path, few, 0, Random[uint16], philoxBits[uint16])
		randomCompare(t, c, path, few, 0, Random[int64], philoxBits[int64])
		randomCompare(t, c, path, few, 0, Random[uint64], philoxBits[uint64])
		randomCompare(t, c, path, few, 0, Uniform[float32], philoxUniform[float32])
		if testenv.HasFloat64(t) {
			randomCompare(t, c, path, few, 1e-14, Normal[float64], philoxNormal[float64])
		}
	})
}

// The Kolmogorov-Smirnov distance does not rest on the reference above.
func TestNormalIsNormal(t *testing.T) {
	n := slices.Max(matrixSizes(t, []int{2000}, 200000))
	out := upload(t, sharedContext(t), make([]float32, n))
	check(t, Normal(t.Context(), out, Philox{Seed: 1}))
	sample := must(out.Download(t.Context()))(t)
	slices.Sort(sample)
	for i, x := range sample {
		want := (1 + math.Erf(float64(x)/math.Sqrt2)) / 2
		if got := float64(i) / float64(n); !(math.Abs(got-want) < 2/math.Sqrt(float64(n))) {
			t.Fatalf("a share of %v lies below %v, want %v", got, x, want)
		}
	}
}

func TestRandomHuge(t *testing.T) {
	n := 1 << 16 // not a constant, which would not compile where an int has 32 bits
	n = n*n + 1001
	out := must(compute.NewBuffer[uint8](hugeMatrixContext(t), n))(t)
	defer func() { check(t, out.Close()) }()
	g := Philox{Seed: 9, Offset: 3}
	check(t, Random(t.Context(), out, g))
	for _, start := range []int{0, n/2 - 1000, n - 2000} {
		for i, got := range must(must(out.Slice(start, start+2000))(t).Download(t.Context()))(t) {
			if want := philoxBits[uint8](g, start+i); got != want {
				t.Fatalf("element %d is %d, want %d", start+i, got, want)
			}
		}
	}
}
