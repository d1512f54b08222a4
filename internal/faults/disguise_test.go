//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/signature"
)

// disguised starts children on PoCL, dressed as another driver.
func disguised(t *testing.T, base ...string) func(h home, env ...string) *child {
	onlyOnPoCL3(t)
	t.Setenv("CLKIT_TEST_DRIVER", "0:0")
	base = append(base, "CLKIT_LIBRARY="+fakeLibrary(t, "disguise.c"))
	return func(h home, env ...string) *child { return h.start(slices.Concat(base, env)...) }
}

// rewritten returns a new home with each of h's entries and names after change.
func (h home) rewritten(change func(*cache.Entry)) home {
	next := newHome(h.T)
	from, to := h.cache(), next.cache()
	for info, err := range from.List(h.Context()) {
		h.check(err)
		e, err := from.Get(info.Key)
		h.check(err)
		e = e.Clone()
		change(e)
		h.check(to.Put(e))
		for _, name := range info.Names {
			h.check(to.Record(name, e.Inputs))
		}
	}
	return next
}

func TestIntelGenerationsAreToldApart(t *testing.T) {
	start := disguised(t, "FAKE_PLATFORM=Intel(R) OpenCL Graphics", "FAKE_DEVICE=Intel(R) Graphics", "FAKE_IP_VERSION=12")
	h, q := newHome(t), answering(1)
	q.Name = "n"
	start(h).expect(q, 1, "compiled")
	released := h.rewritten(func(e *cache.Entry) {
		delete(e.Inputs.Fingerprint.Traits, "ip version")
		e.SetPart(cache.PartSource, nil)
	})
	start(h, "NEO_CACHE_DIR=/elsewhere").expect(q, 1, "disk")
	start(h, "FAKE_IP_VERSION=20").expect(q, 1, "compiled")
	start(h, "NEO_FP64_EMULATION=1").expect(q, 1, "compiled")

	bundle := filepath.Join(t.TempDir(), "released.bundle")
	file, err := os.Create(bundle)
	h.check(err)
	_, err = released.cache().Export(t.Context(), file, nil)
	h.check(err)
	h.check(file.Close())
	for _, q := range []request{q, {Load: true, Name: "n"}} {
		start(released.rewritten(func(*cache.Entry) {})).expect(q, 1, "disk")
		start(newHome(t), "CLKIT_LAYERS="+bundle, "CLKIT_ALLOW_UNSIGNED=true").expect(q, 1, "bundle")
	}
	start(released, "NEO_FP64_EMULATION=1").expect(answering(1), 1, "compiled")
}

func TestMesaEntriesOutliveALinuxUpdate(t *testing.T) {
	const before, after = "AMD Radeon (radeonsi, navi23, ACO, DRM 3.57, 6.8.0-117-generic)", "AMD Radeon (radeonsi, navi23, ACO, DRM 3.61, 6.12.9)"
	start := disguised(t, "FAKE_PLATFORM=rusticl")
	h, q := newHome(t), answering(1)
	start(h, "FAKE_DEVICE="+before).expect(q, 1, "compiled")
	released := h.rewritten(func(e *cache.Entry) { e.Inputs.Fingerprint.Device = before })
	start(h, "FAKE_DEVICE="+after).expect(q, 1, "disk")
	start(released, "FAKE_DEVICE="+before).expect(q, 1, "disk")
	start(released, "FAKE_DEVICE="+after).expect(q, 1, "disk")
}

func TestAMDCompilerOptionsAreInTheKey(t *testing.T) {
	start := disguised(t, "FAKE_PLATFORM=AMD Accelerated Parallel Processing")
	h, q := newHome(t), answering(1)
	start(h).expect(q, 1, "compiled")
	start(h, "AMD_COMGR_DRIVER_OPTIONS_APPEND=-O0").expect(q, 1, "compiled")
	start(h, "AMD_COMGR_CACHE=0").expect(q, 1, "disk")
}

func TestSecondDeviceKeepsItsKernelNames(t *testing.T) {
	start := disguised(t, "POCL_DEVICES=pthread basic", "FAKE_PLATFORM=Intel(R) OpenCL Graphics", "FAKE_FIRST_DEVICE=1")
	h, q := newHome(t), answering(1)
	q.Devices = []int{0, 1}
	start(h).expect(q, 1, "compiled", "compiled")
	start(h).expect(q, 1, "disk", "disk")

	nameless := h.rewritten(func(e *cache.Entry) {
		e.Kernels = nil
		e.SetPart(cache.PartSignatures, new(signature.Set).Encode())
	})
	start(nameless).expect(q, 1, "compiled", "compiled")
	start(nameless).expect(q, 1, "disk", "disk")
}
