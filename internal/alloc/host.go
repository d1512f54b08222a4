package alloc

import (
	"errors"
	"slices"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// HostMemory is memory of the driver's that Go code can use: a mapped buffer, or pinned memory.
type HostMemory struct {
	Bytes []byte
	free  func() error
}

// Free gives the memory back. On the zero HostMemory it does nothing.
func (h HostMemory) Free() error {
	if h.free == nil {
		return nil
	}
	return h.free()
}

// Map maps a range of m through a service queue of d. Until that is freed, commands cannot use m.
func (m *Memory) Map(d *stream.Device, flags uint64, offset, size int) (HostMemory, error) {
	if err := m.Life.Retain(); err != nil {
		return HostMemory{}, err
	}
	bytes, err := mapBuffer(d, stream.Transfer, m.Handle, flags, offset, size)
	if err != nil {
		m.Life.Release()
		return HostMemory{}, err
	}
	m.mapped.Add(1)
	return HostMemory{bytes, func() error {
		defer m.Life.Release()
		defer m.mapped.Add(-1)
		return unmapBuffer(d, stream.Transfer, m.Handle, bytes)
	}}, nil
}

// NewPinned makes page-locked memory. OpenCL's way to that is a host buffer that stays mapped.
func (a *Allocator) NewPinned(size int) (HostMemory, error) {
	handle, err := a.streams.Handle.NewBuffer(cl.MemReadWrite|cl.MemAllocHostPtr, size)
	if err != nil {
		return HostMemory{}, errs.Shortage(err)
	}
	d := a.streams.Devices[0]
	bytes, err := mapBuffer(d, stream.Unrecorded, handle, cl.MapInvalidate, 0, size)
	if err != nil {
		return HostMemory{}, errors.Join(err, handle.Release())
	}
	return HostMemory{bytes, func() error { return errors.Join(unmapBuffer(d, stream.Unrecorded, handle, bytes), handle.Release()) }}, nil
}

func mapBuffer(d *stream.Device, category stream.Category, handle cl.Mem, flags uint64, offset, size int) (bytes []byte, err error) {
	if size == 0 {
		return nil, nil
	}
	service := d.Borrow()
	defer service.Return()
	_, err = service.NewCommand("map", category, size, stream.Blocking).SubmitNow(nil, func(cmd *cl.Command) (err error) {
		bytes, err = cmd.Map(handle, flags, offset, size)
		return err
	})
	return bytes, err
}

func unmapBuffer(d *stream.Device, category stream.Category, handle cl.Mem, bytes []byte) error {
	if len(bytes) == 0 {
		return nil
	}
	return runOn(d, "unmap", category, func(cmd *cl.Command) error { return cmd.Unmap(handle, bytes) })
}

// mappingTable lists the host memory that users have.
type mappingTable struct {
	mu   sync.RWMutex
	list []mapping
}

type mapping struct {
	bytes []byte
	life  *life.Resource
}

// Register gives host memory a lifetime, which closes with the context and ends
// in free. From then on [Allocator.Mapping] finds it.
func (a *Allocator) Register(kind string, bytes []byte, free func() error) (r *life.Resource) {
	t := &a.mappings
	r = a.streams.Context.NewChild(kind, len(bytes), func() error {
		t.mu.Lock()
		t.list = slices.DeleteFunc(t.list, func(m mapping) bool { return m.life == r })
		t.mu.Unlock()
		return free()
	})
	defer r.Release()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.list = append(t.list, mapping{bytes, r})
	return r
}

// Mapping returns the lifetime of the registered memory that host lies in, or nil.
func (a *Allocator) Mapping(host []byte) *life.Resource {
	if len(host) == 0 {
		return nil
	}
	a.mappings.mu.RLock()
	defer a.mappings.mu.RUnlock()
	for _, m := range a.mappings.list {
		if cl.Address(host)-cl.Address(m.bytes) < uintptr(len(m.bytes)) {
			return m.life
		}
	}
	return nil
}
