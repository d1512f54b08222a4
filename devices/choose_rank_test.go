package devices

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/driver"
)

// A fake is a device as its driver describes it.
type fake struct {
	platform, name, version string
	kind                    Type
	units, lanes, clock     int
	card                    driver.Card
}

func at(vendor uint32, bus uint8) driver.Card {
	return driver.Card{Vendor: vendor, Located: true, Bus: bus}
}

const amd, nvidia, intel, rocm, poclName = 0x1002, 0x10de, 0x8086, "AMD Accelerated Parallel Processing", "Portable Computing Language"

var fakes = map[string]fake{
	"rocm":       {rocm, "gfx1100", "OpenCL 2.0 ", GPU, 48, 64, 2304, at(amd, 3)},
	"radeonsi":   {"rusticl", "Radeon RX 7900 XTX (radeonsi, navi31)", "OpenCL 3.0 ", GPU, 96, 64, 2304, at(amd, 3)},
	"zink":       {"rusticl", "zink Vulkan 1.3(Radeon RX 7900 XTX (RADV NAVI31))", "OpenCL 3.0 ", GPU, 96, 64, 2500, at(amd, 3)},
	"clvk":       {"clvk", "Radeon RX 7900 XTX (RADV NAVI31)", "OpenCL 3.0 CLVK", GPU, 96, 64, 2400, driver.Card{Vendor: amd}},
	"clover":     {"Clover", "Radeon RX 7900 XTX (radeonsi, navi31)", "OpenCL 1.1 Mesa 24.0.9", GPU, 96, 64, 2600, driver.Card{Vendor: amd}},
	"rocm-igpu":  {rocm, "gfx1036", "OpenCL 2.0 ", GPU, 1, 64, 2200, at(amd, 14)},
	"neo":        {"Intel(R) OpenCL Graphics", "Iris Xe", "OpenCL 3.0 NEO ", GPU, 96, 8, 1300, at(intel, 0)},
	"on12":       {"OpenCLOn12", "Iris Xe", "OpenCL 1.2 D3D12 Implementation", GPU, 1, 16, 12, driver.Card{Vendor: intel}},
	"cuda":       {"NVIDIA CUDA", "RTX 3060", "OpenCL 3.0 CUDA", GPU, 28, 128, 1777, at(nvidia, 1)},
	"pocl-cuda":  {poclName, "RTX 3060", "OpenCL 3.0 PoCL", GPU, 28, 128, 1800, driver.Card{Vendor: nvidia}},
	"fermi":      {"NVIDIA CUDA", "GTX 580", "OpenCL 1.1 CUDA", GPU, 16, 128, 1544, at(nvidia, 2)},
	"pocl":       {poclName, "cpu-znver4", "OpenCL 3.0 PoCL", CPU, 2, 8, 2000, driver.Card{Vendor: amd}},
	"warp":       {"OpenCLOn12", "Microsoft Basic Render Driver", "OpenCL 1.2 D3D12 Implementation", GPU, 1, 16, 12, driver.Card{Vendor: 0x1414}},
	"lavapipe":   {"rusticl", "zink Vulkan 1.3(llvmpipe (LLVM 19.1.7, 256 bits))", "OpenCL 3.0 ", GPU, 8, 16, 1000, driver.Card{}},
	"fpga":       {"Intel(R) FPGA Emulation Platform", "Intel(R) FPGA Emulation Device", "OpenCL 1.2 ", Accelerator, 2, 16, 2000, driver.Card{Vendor: 0x1172}},
	"no-version": {"Other", "other", "", GPU, 1, 16, 1, driver.Card{}},
}

// chooseAmong takes and returns keys of fakes.
func chooseAmong(names []string, opts ...Option) (ranked []string, err error) {
	var c choice
	for _, opt := range opts {
		opt(&c)
	}
	var platforms []*Platform
	for _, name := range names {
		f, p := fakes[name], &Platform{name: fakes[name].platform}
		p.devices = []*Device{{
			platform: p, index: name, name: f.name, version: f.version, kind: f.kind, lanes: f.lanes, available: true,
			limits: Limits{ComputeUnits: f.units, ClockMHz: f.clock},
		}}
		platforms = append(platforms, p)
	}
	list, err := c.among(platforms, func(d *Device) driver.Card { return fakes[d.index].card })
	for _, d := range list {
		ranked = append(ranked, d.index)
	}
	return ranked, err
}

func TestDirectDriversComeFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, order := range []string{
		"rocm radeonsi pocl",
		"radeonsi zink clvk",
		"radeonsi rocm-igpu", // another card of the same vendor
		"rocm-igpu clvk",     // which clvk may be driving too
		"radeonsi neo",
		"rocm neo radeonsi on12 pocl",
		"cuda pocl-cuda",
		"on12 pocl warp",
		"pocl lavapipe fpga",
		"no-version pocl",
	} {
		want := strings.Fields(order)
		for range 8 {
			present := append(slices.Clone(want), "clover", "fermi")
			random.Shuffle(len(present), func(i, j int) { present[i], present[j] = present[j], present[i] })
			if got, err := chooseAmong(present); !slices.Equal(got, want) {
				t.Fatalf("%v: got %v (%v), want %v", present, got, err, want)
			}
		}
	}
}

func TestCallersCanPreferAnIndirectDriver(t *testing.T) {
	for _, opt := range []Option{Matching("rusticl"), RankBy((*Device).Throughput)} {
		if got, err := chooseAmong([]string{"rocm", "radeonsi"}, opt); err != nil || got[0] != "radeonsi" {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestOnlyOldDevices(t *testing.T) {
	for name, fix := range map[string]string{"clover": "RUSTICL_ENABLE", "fermi": "newer driver"} {
		_, err := chooseAmong([]string{name})
		if !errors.Is(err, ErrNoDevice) || !strings.Contains(err.Error(), "has only OpenCL 1.1, where 1.2 is needed") || !strings.Contains(err.Error(), fix) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
