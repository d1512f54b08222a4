package alloc

import (
	"errors"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// SubBuffer returns a window on m that lasts until c ends, and what owns it. c has retained m.
func (m *Memory) SubBuffer(c *stream.Command, offset, size int) (*life.Resource, cl.Mem, error) {
	if m.guard == nil { // where there is one, a buffer with sub-buffers makes more of its own
		if handle, err := m.subBuffers.get(m.Root, region{m.RootOffset + offset, size}); handle != 0 || err != nil {
			return m.Life, handle, err
		}
	}
	handle, err := m.guard.SubBuffer(m.Root, m.RootOffset+offset, size)
	if err != nil {
		return nil, 0, err
	}
	sub := m.Life.NewChild("sub-buffer", size, func() error { return m.guard.Retire(handle) })
	c.TakeOver(sub)
	return sub, handle, sub.Close()
}

type region struct{ offset, size int }

// subBuffers keeps those of one driver's buffer until that is released, since
// NVIDIA's driver reads freed memory if one ends during a write to its parent.
type subBuffers struct {
	mu   sync.Mutex
	kept map[region]cl.Mem
}

// maxSubBuffers bounds what a window that slides over a buffer leaves behind.
const maxSubBuffers = 1024

// get returns 0 if the region is new and there is no room for it.
func (s *subBuffers) get(parent cl.Mem, r region) (cl.Mem, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if handle := s.kept[r]; handle != 0 || len(s.kept) == maxSubBuffers {
		return handle, nil
	}
	handle, err := parent.SubBuffer(r.offset, r.size)
	if err != nil {
		return 0, err
	}
	if s.kept == nil {
		s.kept = map[region]cl.Mem{}
	}
	s.kept[r] = handle
	return handle, nil
}

// release is for a buffer that nothing uses any more.
func (s *subBuffers) release() (err error) {
	for _, handle := range s.kept {
		err = errors.Join(err, handle.Release())
	}
	return err
}
