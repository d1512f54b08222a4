package kernels

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/devices"
)

// path is the family of devices that a kernel is shaped for.
type path int

const (
	// cpuPath gives each of a few work-items a long run of elements.
	cpuPath path = iota + 1
	// gpuPath has work-groups cooperate, and assumes only OpenCL 1.2.
	gpuPath
	// nvidiaPath adds inline PTX, and relies on started work-groups making progress.
	nvidiaPath
)

// target is the device that a call runs on, and the path that suits it.
type target struct {
	device    *devices.Device
	limits    devices.Limits
	path      path
	noFloat64 bool
	// lookBackKeys is the most keys that a sort may place by look-back.
	lookBackKeys int
}

// volta is the first compute capability that guarantees progress, and has the instructions in use.
const volta = 7

func targetOf(d *devices.Device) target {
	t := target{device: d, limits: d.Limits(), path: gpuPath, noFloat64: !d.HasExtension("cl_khr_fp64")}
	if d.Type() == devices.CPU {
		t.path = cpuPath
	} else if strings.Contains(d.Platform().Name(), "NVIDIA") && t.computeCapability() >= volta {
		t.path, t.lookBackKeys = nvidiaPath, sortMaxLookBack
	}
	return t
}

func (t target) computeCapability() uint32 {
	const majorNV = 0x4000
	major, _ := devices.Info[uint32](t.device, majorNV)
	return major
}

// supports refuses an element type that the device lacks.
func (t target) supports(e element) error {
	if e.float && e.size == 8 && t.noFloat64 {
		return fmt.Errorf("%v has no float64 (cl_khr_fp64): %w", t.device, errors.ErrUnsupported)
	}
	return nil
}

// elements lists the types that the device supports, in a fixed order.
func (t target) elements() []element {
	var list []element
	for _, kind := range slices.Sorted(maps.Keys(elements)) {
		if t.supports(elements[kind]) == nil {
			list = append(list, elements[kind])
		}
	}
	return list
}
