package driver

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/clkit/clkit/internal/bitcode"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/dl"
)

const poclPlatform = "Portable Computing Language"

var pocl = Traits{
	platform: []string{poclPlatform}, Nickname: "PoCL", Exporter: poclExporter{plainExporter{defaultsToOpenCL3: true}},
	RacySubBuffers: true, Fallback: true, bounds: poclBounds, functionsGuard: "_OPENCL_H_",
	features:     func(cl.Device) Features { return Features{SlowMath: true} },
	NoDeviceHint: "PoCL shows no device when it cannot write its own cache: set POCL_CACHE_DIR to a writable directory",
	settings: []string{
		"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_", "POCL_KERNELLIB_NAME", "POCL_LLVM_", "POCL_VECTORIZER_",
		"POCL_FULL_REPLICATION_THRESHOLD", "POCL_WILOOPS_", "POCL_FORCE_PARALLEL_OUTER_LOOP", "POCL_IGNORE_CL_STD",
		"POCL_BINARY_SPECIALIZE_WG", "POCL_MAX_WORK_GROUP_SIZE", "POCL_OFFLINE_COMPILE", "POCL_CUDA_GPU_ARCH",
	},
}

// poclExporter compiles every kernel when it is asked for a binary.
type poclExporter struct{ plainExporter }

// ExportCost is near the low end of the 120 to 750 ms that kernels take, as are
// the kernels of programs that are small enough for the estimate to matter.
func (poclExporter) ExportCost() time.Duration { return 200 * time.Millisecond }
func (poclExporter) HoldsVariants() bool       { return true }

// Variants reads PoCL's cache, which has KERNEL/SIZE/KERNEL.so beside the bitcode.
func (poclExporter) Variants(p Program) []string {
	dir := filepath.Dir(poclOf(p.Device).bitcodePath(p.Handle))
	found, _ := fs.Glob(os.DirFS(dir), "*/*/*.so")
	for i, file := range found {
		found[i] = path.Dir(file)
	}
	return found
}

const (
	// poclAlignment is what PoCL rounds each local variable up to.
	poclAlignment = 128
	// defaultStackUse bounds the groups that clkit chooses. Larger ones gain
	// nothing, and a worker never gives back the stack that it has touched.
	defaultStackUse = 8 << 20
)

// enlargedStack is the stack of PoCL's workers if EnlargeStacks has sized it, and otherwise 0.
var enlargedStack atomic.Int64

// poclBounds is for PoCL's CPU devices, which check none of the bounds. They
// report a constant for private memory, and local memory modulo 4 GiB.
func poclBounds(b *Bounds, k Kernel) {
	name, _ := k.Device.Info(cl.DeviceName).Text()
	stack := cl.ThreadStack()
	room := stack - stack/32 - stackReserve // arrays are padded by about 1%
	if strings.HasPrefix(name, "basic") || strings.HasPrefix(name, "cpu-minimal") {
		// These run a kernel on the caller's thread, and allocate local memory for each launch.
		b.LocalRoom = min(number(k.Device.Info(cl.DeviceGlobalMemSize)), math.MaxUint32)
	} else {
		// Workers count groups in 32 bits, and their local memory has room to pad every possible argument.
		b.Groups = min(math.MaxUint32, math.MaxInt)
		b.LocalRoom += number(k.Device.Info(cl.DeviceMaxParameterSize)) * poclAlignment
		if enlarged := enlargedStack.Load(); enlarged > 0 && !strings.HasPrefix(name, "cpu-tbb") { // TBB makes its own threads
			room = enlarged / 2 // the rest is for what the estimate misses
		}
	}
	footprint, err := poclFootprint(k)
	if b.Err = err; err != nil {
		return
	}
	var padded int64
	for _, size := range footprint.Local {
		padded += (size + poclAlignment - 1) / poclAlignment * poclAlignment
	}
	b.Local = max(b.Local, padded)
	if b.Private = footprint.Private; b.Private > 0 && stack > 0 {
		b.Items = int(max(room, 0) / b.Private)
		// Half of the room, since a smaller group costs little and the estimate may fall short.
		b.DefaultItems = int(max(min(room/2, defaultStackUse)/b.Private, 1))
	}
}

// poclLibrary is one version of PoCL in this process.
type poclLibrary struct {
	dl.Library
	llvm bitcode.LLVM
	err  error
}

var poclLibraries sync.Map // from cl.Platform to *poclLibrary

func poclOf(d cl.Device) *poclLibrary {
	platform, _ := cl.Value[cl.Platform](d.Info(cl.DevicePlatform))
	if known, ok := poclLibraries.Load(platform); ok {
		return known.(*poclLibrary)
	}
	// Only PoCL has this function, so it leads to the platform's own version.
	l := &poclLibrary{Library: dl.Containing(platform.ExtensionFunction("clSetContentSizeBufferPoCL")), err: errors.New("PoCL's library was not found")}
	if l.Library != 0 {
		l.llvm, l.err = bitcode.Find(l.Library)
	}
	poclLibraries.Store(platform, l)
	return l
}

func poclFootprint(k Kernel) (bitcode.Footprint, error) {
	l := poclOf(k.Device)
	if l.err != nil {
		return bitcode.Footprint{}, l.err
	}
	return l.llvm.Measure(l.bitcodePath(k.Program), k.Name)
}

// bitcodePath is where PoCL keeps a built program's LLVM bitcode, or empty. Asking for the binary instead would compile every kernel.
func (l *poclLibrary) bitcodePath(p cl.Program) string {
	const room = 16 << 10 // PoCL 7 writes up to 4 KiB
	name := make([]byte, room)
	if l.Library != 0 {
		cl.CallAt(l.Symbol("pocl_cache_program_bc_path"), uintptr(unsafe.Pointer(&name[0])), uintptr(p), 0)
	}
	return cl.Clean(name)
}

// RenamePrefix is what PoCL's macros put before the names of built-in functions,
// and so before whatever else is called step, length, rotate and so on.
const RenamePrefix = "_cl_"

// AsWritten undoes PoCL's renaming.
func AsWritten(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, RenamePrefix), " "+RenamePrefix, " ")
}
