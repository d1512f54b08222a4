package algo

import (
	"errors"
	"fmt"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/driver"
)

// Path is the family of devices that a kernel is shaped for.
type Path int

const (
	// CPUPath gives each of a few work-items a long run of elements.
	CPUPath Path = iota + 1
	// GPUPath has work-groups cooperate, and assumes only OpenCL 1.2.
	GPUPath
	// WarpPath adds inline PTX, and relies on started work-groups making progress.
	WarpPath
)

// Target is the device that a call runs on, and the path that suits it.
type Target struct {
	Device    *devices.Device
	Limits    devices.Limits
	Path      Path
	NoFloat64 bool
	Features  driver.Features
	// LookBackKeys is the most keys that a sort may place by look-back.
	LookBackKeys int
}

// TargetOf describes d.
func TargetOf(d *devices.Device) Target {
	t := Target{Device: d, Limits: d.Limits(), Path: GPUPath, NoFloat64: !d.HasExtension("cl_khr_fp64")}
	t.Features = driver.FeaturesOf(cl.Device(d.Handle()))
	if d.Type() == devices.CPU {
		t.Path = CPUPath
	} else if t.Features.WarpPTX && t.Features.ForwardProgress {
		t.Path, t.LookBackKeys = WarpPath, MaxLookBack
	}
	return t
}

// MaxLookBack leaves two bits of each of a sort's counts for a tag.
const MaxLookBack = 1 << 30

// Supports refuses an element type that the device lacks.
func (t Target) Supports(e codegen.Scalar) error {
	if e.Float && e.Size == 8 && t.NoFloat64 {
		return fmt.Errorf("%v has no float64 (cl_khr_fp64): %w", t.Device, errors.ErrUnsupported)
	}
	return nil
}

// Types lists the types that the device supports, in a fixed order.
func (t Target) Types() []codegen.Scalar {
	var list []codegen.Scalar
	for _, e := range codegen.Scalars {
		if t.Supports(e) == nil {
			list = append(list, e)
		}
	}
	return list
}
