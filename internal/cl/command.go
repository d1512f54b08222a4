package cl

import (
	"errors"
	"sync"
	"unsafe"
)

// Command enqueues work without allocating: it is the heap memory that the
// driver reads a call's arguments from. Get one from NewCommand, set its
// fields, call its methods and Free it.
type Command struct {
	Queue    Queue
	Wait     []Event // what the command waits for
	Blocking bool    // transfers and maps return only when done
	Signal   bool    // the command sets Event, which the caller then releases
	Event    Event
	Guard    *SubBufferGuard

	args  [maxArgs]uintptr
	sizes [3][3]uintptr
	value []byte
	host  []byte // held here so that it is on the heap and alive
	code  int32
}

var commands = sync.Pool{New: func() any { return new(Command) }}

// NewCommand returns a command for q that neither blocks nor signals.
func NewCommand(q Queue) *Command {
	c := commands.Get().(*Command)
	c.Queue = q
	return c
}

// Free gives the command back for reuse.
func (c *Command) Free() {
	c.Wait, c.Blocking, c.Signal, c.Event, c.Guard, c.host = c.Wait[:0], false, false, 0, nil, nil
	commands.Put(c)
}

// Flags of a map.
const (
	MapRead       = 1 << 0
	MapWrite      = 1 << 1
	MapInvalidate = 1 << 2
)

var (
	enqueueNDRange   = declare("clEnqueueNDRangeKernel")
	enqueueMarker    = declare("clEnqueueMarkerWithWaitList")
	enqueueRead      = declare("clEnqueueReadBuffer")
	enqueueWrite     = declare("clEnqueueWriteBuffer")
	enqueueCopy      = declare("clEnqueueCopyBuffer")
	enqueueFill      = declare("clEnqueueFillBuffer")
	enqueueReadRect  = declare("clEnqueueReadBufferRect")
	enqueueWriteRect = declare("clEnqueueWriteBufferRect")
	enqueueCopyRect  = declare("clEnqueueCopyBufferRect")
	enqueueMap       = declare("clEnqueueMapBuffer")
	enqueueUnmap     = declare("clEnqueueUnmapMemObject")
	enqueueReadImg   = declare("clEnqueueReadImage")
	enqueueWriteImg  = declare("clEnqueueWriteImage")
	enqueueCopyImg   = declare("clEnqueueCopyImage")
)

func (c *Command) list(args ...uintptr) []uintptr { return append(c.args[:0], args...) }

func (c *Command) vector(slot int) uintptr { return uintptr(unsafe.Pointer(&c.sizes[slot])) }

func (c *Command) store(slot int, v [3]int) uintptr {
	c.sizes[slot] = [3]uintptr{uintptr(v[0]), uintptr(v[1]), uintptr(v[2])}
	return c.vector(slot)
}

func (c *Command) hold(host []byte) uintptr {
	c.host = host
	return uintptr(first(host))
}

// frame puts the queue before args, and the wait list and the event after them.
func (c *Command) frame(args ...uintptr) []uintptr {
	var event uintptr
	if c.Event = 0; c.Signal || c.waitsItself() {
		event = uintptr(unsafe.Pointer(&c.Event))
	}
	return append(append(c.list(uintptr(c.Queue)), args...), uintptr(len(c.Wait)), uintptr(first(c.Wait)), event)
}

func (c *Command) enqueue(f *function, args ...uintptr) error {
	c.Guard.lock()
	err := f.status(c.frame(args...))
	c.Guard.unlock()
	return c.conclude(err)
}

// waitsItself is true where blocking in the driver would hold the guard for the whole command.
func (c *Command) waitsItself() bool { return c.Blocking && c.Guard != nil }

func (c *Command) blockingFlag() uintptr { return boolean(c.Blocking && !c.waitsItself()) }

// conclude follows an enqueue that returned err.
func (c *Command) conclude(err error) error {
	if err != nil || c.Event == 0 {
		return err
	}
	objects.Add(1)
	if !c.waitsItself() {
		return nil
	}
	if err = c.Event.Wait(); err != nil || !c.Signal {
		err, c.Event = errors.Join(err, c.Event.Release()), 0
	}
	return err
}

// InSteps makes one command of several that step enqueues, each waiting for the one before.
func (c *Command) InSteps(step func() (more bool, err error)) error {
	var previous Event
	for {
		more, err := step()
		if previous != 0 {
			if err != nil { // no event will keep the memory for the earlier steps, and a retry starts afresh
				err, c.Wait = errors.Join(err, previous.Wait()), c.Wait[:0]
			}
			err = errors.Join(err, previous.Release())
		}
		if err != nil || !more {
			return err
		}
		if previous = c.Event; previous != 0 {
			c.Wait = append(c.Wait[:0], previous)
		}
	}
}

// Launch runs a kernel. A local size of zero leaves the choice to the driver.
func (c *Command) Launch(k Kernel, dims int, offset, global, local [3]int) error {
	var offsets, locals uintptr
	if offset != [3]int{} {
		offsets = c.store(0, offset)
	}
	if local[0] != 0 {
		locals = c.store(2, local)
	}
	return c.enqueue(enqueueNDRange, uintptr(k), uintptr(dims), offsets, c.store(1, global), locals)
}

// Marker does nothing after Wait or, if that is empty, after all earlier commands.
func (c *Command) Marker() error { return c.enqueue(enqueueMarker) }

// Read copies from a buffer. Unless the command blocks, the caller keeps dst alive until it ends.
func (c *Command) Read(m Mem, offset int, dst []byte) error {
	return c.enqueue(enqueueRead, uintptr(m), c.blockingFlag(), uintptr(offset), uintptr(len(dst)), c.hold(dst))
}

// Write copies to a buffer. Unless the command blocks, the caller keeps src alive until it ends.
func (c *Command) Write(m Mem, offset int, src []byte) error {
	return c.enqueue(enqueueWrite, uintptr(m), c.blockingFlag(), uintptr(offset), uintptr(len(src)), c.hold(src))
}

// Copy copies between buffers.
func (c *Command) Copy(dst Mem, dstOffset int, src Mem, srcOffset, size int) error {
	return c.enqueue(enqueueCopy, uintptr(src), uintptr(dst), uintptr(srcOffset), uintptr(dstOffset), uintptr(size))
}

// Fill repeats a pattern whose length is a power of two up to 128.
func (c *Command) Fill(m Mem, offset, size int, pattern []byte) error {
	c.value = append(c.value[:0], pattern...)
	return c.enqueue(enqueueFill, uintptr(m), uintptr(first(c.value)), uintptr(len(pattern)), uintptr(offset), uintptr(size))
}

// Box places a rectangle in linear memory. The first coordinate and the pitches are in bytes.
type Box struct {
	Origin               [3]int
	RowPitch, SlicePitch int
}

// ReadRect copies a rectangle from a buffer, under Read's rules.
func (c *Command) ReadRect(m Mem, in Box, dst []byte, inHost Box, region [3]int) error {
	return c.hostRect(enqueueReadRect, m, in, dst, inHost, region)
}

// WriteRect copies a rectangle to a buffer, under Write's rules.
func (c *Command) WriteRect(m Mem, in Box, src []byte, inHost Box, region [3]int) error {
	return c.hostRect(enqueueWriteRect, m, in, src, inHost, region)
}

func (c *Command) hostRect(f *function, m Mem, in Box, host []byte, inHost Box, region [3]int) error {
	return c.enqueue(f, uintptr(m), c.blockingFlag(), c.store(0, in.Origin), c.store(1, inHost.Origin), c.store(2, region),
		uintptr(in.RowPitch), uintptr(in.SlicePitch), uintptr(inHost.RowPitch), uintptr(inHost.SlicePitch), c.hold(host))
}

// CopyRect copies a rectangle between buffers.
func (c *Command) CopyRect(dst Mem, to Box, src Mem, from Box, region [3]int) error {
	return c.enqueue(enqueueCopyRect, uintptr(src), uintptr(dst), c.store(0, from.Origin), c.store(1, to.Origin), c.store(2, region),
		uintptr(from.RowPitch), uintptr(from.SlicePitch), uintptr(to.RowPitch), uintptr(to.SlicePitch))
}

// Map returns the driver's memory for part of a buffer, valid from the command's end until Unmap.
func (c *Command) Map(m Mem, flags uint64, offset, size int) ([]byte, error) {
	c.code = 0
	args := c.frame(uintptr(m), c.blockingFlag(), uintptr(flags), uintptr(offset), uintptr(size))
	c.Guard.lock()
	address, err := enqueueMap.invoke(append(args, uintptr(unsafe.Pointer(&c.code))))
	c.Guard.unlock()
	if err == nil {
		err = enqueueMap.check(c.code)
	}
	if err := c.conclude(err); err != nil {
		return nil, err
	}
	return foreign(address, size), nil
}

// Unmap ends a Map.
func (c *Command) Unmap(m Mem, mapped []byte) error {
	return c.enqueue(enqueueUnmap, uintptr(m), Address(mapped))
}

// ReadImage copies tightly packed pixels from an image, under Read's rules.
func (c *Command) ReadImage(m Mem, origin, region [3]int, dst []byte) error {
	return c.enqueue(enqueueReadImg, uintptr(m), c.blockingFlag(), c.store(0, origin), c.store(1, region), 0, 0, c.hold(dst))
}

// WriteImage copies tightly packed pixels to an image, under Write's rules.
func (c *Command) WriteImage(m Mem, origin, region [3]int, src []byte) error {
	return c.enqueue(enqueueWriteImg, uintptr(m), c.blockingFlag(), c.store(0, origin), c.store(1, region), 0, 0, c.hold(src))
}

// CopyImage copies between images of one format.
func (c *Command) CopyImage(dst Mem, to [3]int, src Mem, from, region [3]int) error {
	return c.enqueue(enqueueCopyImg, uintptr(src), uintptr(dst), c.store(0, from), c.store(1, to), c.store(2, region))
}
