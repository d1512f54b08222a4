package alloc

import "github.com/clkit/clkit/internal/cl"

// Direction is which way a copy goes, and the name of its command.
type Direction string

// The directions.
const (
	ToHost   Direction = "read"
	ToDevice Direction = "write"
)

// A HostCopy is a copy between host memory and as many bytes of a buffer.
type HostCopy struct {
	Direction Direction
	Host      []byte
	Buffer    cl.Mem
	Offset    int // in Buffer
}

// Enqueue has the driver make the copy.
func (h HostCopy) Enqueue(cmd *cl.Command) error {
	if h.Direction == ToHost {
		return cmd.Read(h.Buffer, h.Offset, h.Host)
	}
	return cmd.Write(h.Buffer, h.Offset, h.Host)
}

// Cut takes up to size bytes off the start of the copy.
func (h *HostCopy) Cut(size int) HostCopy {
	piece := h.through(h.Host, 0, min(size, len(h.Host)))
	h.Host, h.Offset = h.Host[len(piece.Host):], h.Offset+len(piece.Host)
	return piece
}

// through returns size bytes of the copy, from start on, with pinned in the place of the host memory.
func (h HostCopy) through(pinned []byte, start, size int) HostCopy {
	return HostCopy{h.Direction, pinned[:size], h.Buffer, h.Offset + start}
}
