package driver

import "github.com/clkit/clkit/internal/cl"

// Features is what a device offers to kernels beyond OpenCL 1.2. The zero value
// suits any device, and selects the portable code.
type Features struct {
	// WarpPTX is set where inline PTX works, with the warp-wide instructions of Volta.
	WarpPTX bool
	// ForwardProgress is set where a work-group that has started keeps running,
	// so that a later one may wait for it.
	ForwardProgress bool
	// AsyncCopy is set where inline PTX has Ampere's cp.async, which copies
	// from global to local memory while the work-item goes on.
	AsyncCopy bool
	// TensorCores is the generation of matrix instructions that inline PTX has.
	TensorCores TensorCores
	// NaNExtremes is set where PTX has a minimum and a maximum of floats in which a NaN wins.
	NaNExtremes bool
	// HostAddresses is set where a kernel can store to pinned host memory by the
	// host's own address, which spares a small result its read.
	HostAddresses bool
	// ShortLoops is set where a work-item's loops end after 65,535 iterations in all, done or not.
	ShortLoops bool
	// VectorBytes is the size of a CPU's vector registers, and at least 16.
	VectorBytes int
	// SlowMath is set where functions such as exp and sin take several times as long as plain polynomials.
	SlowMath bool
}

// TensorCores is a generation of NVIDIA's matrix instructions. Each has those before it, and 0 is none.
type TensorCores int

const (
	// Turing has mma for halves, and ldmatrix.
	Turing TensorCores = iota + 1
	// Ampere adds mma for TF32 and doubles.
	Ampere
	// Hopper adds wgmma and larger shapes for doubles, and its kernels may declare 200 KiB
	// of local memory although it reports 48. Later GPUs lack wgmma, and count as Ampere.
	Hopper
)

// FeaturesOf asks the driver.
func FeaturesOf(d cl.Device) Features {
	var f Features
	if features := Of(d).features; features != nil {
		f = features(d)
	}
	const nativeVectorWidthFloat = 0x103A
	floats, _ := cl.Value[uint32](d.Info(nativeVectorWidthFloat))
	f.VectorBytes = 4 * max(int(floats), 4)
	return f
}
