package compute

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/stream"
)

// Kernel is one function of a program. Arguments belong to a launch, not to the
// kernel, so many goroutines may share it.
//
// A launch checks its arguments against the kernel's signature:
//
//	global or constant T*   *Buffer of T, or of T's scalar or vectors of it
//	local T*                Local[T](n)
//	image2d_t, image3d_t    *Image
//	sampler_t               *Sampler
//	a scalar                the Go type of its size; int and float64 convert if the value fits
//	a vector or a struct    a Go value with the same layout, such as a Vec4
//	any value               []byte, whose content is not checked
type Kernel struct {
	program   *Program
	life      *life.Resource
	name      string
	instances []*kernelInstance // by device; nil where the kernel was compiled out
	cleanup   runtime.Cleanup
}

// kernelInstance is a kernel on one device.
type kernelInstance struct {
	program   *build.Program
	device    *stream.Device
	handle    cl.Kernel
	signature *signature.Kernel
	limits    KernelLimits // as the driver reports them
	bounds    func() *driver.Bounds

	mu    sync.Mutex // held from the first argument until the enqueue
	slots []slot
}

// KernelLimits are what a kernel can do on one device.
type KernelLimits struct {
	MaxWorkGroup      int    // work-items in a group; some drivers take more than they say
	WorkGroupMultiple int    // groups run best in multiples of this
	RequiredWorkGroup [3]int // from reqd_work_group_size, or zeros
	LocalMemory       int64  // bytes used apart from the arguments
}

// Param describes a kernel's parameter. Both fields are empty where the driver does not tell.
type Param struct {
	Name string
	Type string // such as "global const float*"
}

// Kernel returns the kernel with the given name. Closing the program closes it.
func (p *Program) Kernel(name string) (*Kernel, error) {
	if err := p.retain(); err != nil {
		return nil, err
	}
	defer p.life.Release()
	instances := make([]*kernelInstance, len(p.results))
	release := func() (err error) {
		for _, k := range instances {
			if k != nil {
				err = errors.Join(err, k.handle.Release())
			}
		}
		return err
	}
	for i, r := range p.results {
		sig, ok := r.Signatures.Kernel(name)
		if !ok {
			continue
		}
		var err error
		d := p.context.core.streams.Devices[i]
		if instances[i], err = newKernelInstance(r.Program, d, sig); err != nil {
			return nil, errors.Join(fmt.Errorf("making kernel %s on %v: %w", name, d, err), release())
		}
	}
	if cmp.Or(instances...) == nil {
		return nil, fmt.Errorf("kernel %q is %w in %s, which has [%s]", name, ErrNotFound, p.results[0].Label(), strings.Join(p.KernelNames(), " "))
	}
	k := &Kernel{program: p, name: name, instances: instances, life: p.life.NewChild("kernel", 0, release)}
	defer k.life.Release()
	k.cleanup = life.CloseWhenDropped(k, k.life, k.life.Close)
	return k, nil
}

func newKernelInstance(p *build.Program, on *stream.Device, sig *signature.Kernel) (*kernelInstance, error) {
	handle, err := p.Handle.NewKernel(sig.Name)
	if err != nil {
		return nil, err
	}
	d := on.ID
	if sig, err = sig.Completed(d, handle); err != nil {
		return nil, errors.Join(err, handle.Release())
	}
	limits := KernelLimits{
		MaxWorkGroup:      int(cl.Gather[uintptr](handle.WorkGroupInfo(d, cl.KernelWorkGroupSize), &err)),
		WorkGroupMultiple: max(int(cl.Gather[uintptr](handle.WorkGroupInfo(d, cl.KernelGroupMultiple), &err)), 1), // PoCL 7 may say 0 of a binary
		LocalMemory:       cl.Gather[int64](handle.WorkGroupInfo(d, cl.KernelLocalMemSize), &err),
		RequiredWorkGroup: sig.RequiredGroup,
	}
	if err != nil {
		return nil, errors.Join(err, handle.Release())
	}
	k := &kernelInstance{program: p, device: on, handle: handle, signature: sig, limits: limits, slots: make([]slot, len(sig.Params))}
	k.bounds = sync.OnceValue(func() *driver.Bounds { return p.Bounds(handle, sig.Name, limits.LocalMemory) })
	return k, nil
}

// Close closes the kernel. Launches under way go on.
func (k *Kernel) Close() error {
	if k == nil || k.life == nil {
		return nil
	}
	k.cleanup.Stop()
	return k.life.Close()
}

// Name returns the kernel's name.
func (k *Kernel) Name() string { return k.name }

// Params describes the kernel's parameters.
func (k *Kernel) Params() []Param {
	instance := cmp.Or(k.instances...)
	if instance == nil {
		return nil
	}
	params := make([]Param, len(instance.signature.Params))
	for i, p := range instance.signature.Params {
		if instance.signature.Known {
			params[i] = Param{p.Name, p.String()}
		}
	}
	return params
}

// Limits returns what the kernel can do on one of its context's devices.
func (k *Kernel) Limits(d *devices.Device) (KernelLimits, error) {
	if k == nil || k.life == nil {
		return KernelLimits{}, errs.Closed("kernel")
	}
	own, err := k.program.context.core.find(d)
	if err != nil {
		return KernelLimits{}, err
	}
	instance, err := k.on(own)
	if err != nil {
		return KernelLimits{}, err
	}
	limits := instance.limits
	if k.life.Retain() == nil {
		defer k.life.Release()
		limits.MaxWorkGroup = max(min(limits.MaxWorkGroup, instance.bounds().Items), 1)
	}
	return limits, nil
}

func (k *Kernel) on(d *stream.Device) (*kernelInstance, error) {
	if instance := k.instances[d.Index]; instance != nil {
		return instance, nil
	}
	return nil, fmt.Errorf("kernel %s is %w on %v", k.name, ErrNotFound, d)
}
