package algo

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

// transfer returns b's bytes and the options that make a transfer the next command, unless the call has failed.
func (c *Call) transfer(b Buffer) (bytes *compute.Buffer[byte], opts []compute.TransferOption, ok bool) {
	if c.err != nil {
		return nil, nil, false
	}
	bytes, err := b.bytes()
	return bytes, []compute.TransferOption{compute.On(c.queue), compute.After(c.after...)}, !c.Fail(err)
}

// Fill sets every byte of b. On a GPU a transfer costs more than a launch, so spare a small call this.
func (c *Call) Fill(b Buffer, value byte) {
	bytes, opts, ok := c.transfer(b)
	if !ok {
		return
	}
	if words, err := compute.Cast[uint32](bytes); err == nil { // some drivers store one pattern at a time
		c.follow(words.StartFill(uint32(value)*0x01010101, opts...))
	} else {
		c.follow(bytes.StartFill(value, opts...))
	}
}

// Copy copies src to dst, which has its size and does not overlap it.
func (c *Call) Copy(dst, src Buffer) {
	to, opts, _ := c.transfer(dst)
	if from, _, ok := c.transfer(src); ok {
		c.follow(to.StartCopyFrom(from, opts...))
	}
}

// Upload returns scratch memory that the next command finds filled with data, which must not change.
func Upload[T any](c *Call, data []T) Buffer {
	b := c.Scratch(TypeOf[T](), len(data))
	Write(c, b, data)
	return b
}

// Write has the next command find b filled with data, which has its size and must not change.
func Write[T any](c *Call, b Buffer, data []T) { c.write(b, cl.Bytes(data)) }

func (c *Call) write(b Buffer, data []byte) {
	if bytes, opts, ok := c.transfer(b); ok {
		c.follow(bytes.StartWrite(data, opts...))
	}
}

// Download waits for the commands so far and returns b's bytes as elements of T. They mean nothing if the call has failed.
func Download[T any](c *Call, b Buffer) []T {
	data := make([]T, b.Size()/cl.SizeOf[T]())
	bytes, opts, ok := c.transfer(b)
	switch {
	case !ok:
	case !c.Device.UnifiedMemory():
		c.Fail(bytes.Read(c.ctx, cl.Bytes(data), opts...))
	default:
		// The memory is not the caller's, so the read may outlive the call, and need not be waited for twice.
		if read, err := bytes.StartRead(cl.Bytes(data), opts...); c.Fail(err) || c.Fail(read.Wait(c.ctx)) {
			return make([]T, len(data))
		}
	}
	c.after, c.busy = nil, false
	return data
}
