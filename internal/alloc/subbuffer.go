package alloc

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// SubBuffer returns a window on m that lasts until c ends, and what stands for it. c has retained m.
func (m *Memory) SubBuffer(c *stream.Command, offset, size int) (*life.Resource, cl.Mem, error) {
	if m.streams.StacksSubBuffers {
		return m.stackedSubBuffer(c, region{m.RootOffset + offset, size})
	}
	handle, err := m.streams.Guard.SubBuffer(m.Root, m.RootOffset+offset, size)
	if err != nil {
		return nil, 0, err
	}
	sub := m.Life.NewChild("sub-buffer", size, func() error { return m.streams.Guard.Retire(handle) })
	c.TakeOver(sub)
	return sub, handle, sub.Close()
}

// A subBufferStack keeps a buffer's sub-buffers for a driver that needs them released newest
// first, and made and released only while no command uses their part of the buffer.
type subBufferStack struct {
	used atomic.Bool // it has had one

	mu   sync.Mutex
	kept []subBuffer // oldest first
}

type subBuffer struct {
	region
	handle cl.Mem
	users  *life.Resource // commands retain it; it frees nothing, since they end in any order
}

type region struct{ offset, size int }

func (r region) overlaps(other region) bool {
	return r.offset < other.offset+other.size && other.offset < r.offset+r.size
}

// maxSubBuffers is how many a buffer keeps. Each one slows the commands on the whole buffer by about 10 ns.
const maxSubBuffers = 512

func (m *Memory) stackedSubBuffer(c *stream.Command, r region) (*life.Resource, cl.Mem, error) {
	s := &m.subBuffers
	s.mu.Lock()
	defer s.mu.Unlock()
	// Also for a region that is kept: once c retains that one, none below it can go.
	if len(s.kept) >= maxSubBuffers {
		if err := m.releaseUnused(); err != nil {
			return nil, 0, err
		}
	}
	i := slices.IndexFunc(s.kept, func(sub subBuffer) bool { return sub.region == r })
	if i < 0 {
		sub := subBuffer{region: r}
		err := m.streams.Pause(m.usersOf(r), func() (err error) {
			sub.handle, err = m.streams.Guard.SubBuffer(m.Root, r.offset, r.size)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		sub.users = m.Life.Owner().Open("sub-buffer", r.size, func() error { return nil })
		s.used.Store(true)
		i, s.kept = len(s.kept), append(s.kept, sub)
	}
	return s.kept[i].users, s.kept[i].handle, c.Retain(s.kept[i].users)
}

// usersOf picks the commands that may touch r: all of m's, apart from launches that have only other parts.
func (m *Memory) usersOf(r region) stream.Filter {
	return func(retained []*life.Resource) bool {
		uses := 0
		for _, other := range retained {
			if other == m.Life || other == m.earlier {
				uses++
			}
		}
		// A launch retains m once for each sub-buffer that it retains.
		for _, other := range retained {
			if uses > 0 && m.subBuffers.isApart(other, r) {
				uses--
			}
		}
		return uses > 0
	}
}

// isApart reports whether users stands for one of the sub-buffers, and that shares no byte with r.
func (s *subBufferStack) isApart(users *life.Resource, r region) bool {
	i, found := slices.BinarySearchFunc(s.kept, users.ID(), func(sub subBuffer, id uint64) int { return cmp.Compare(sub.users.ID(), id) })
	return found && !s.kept[i].overlaps(r)
}

// releaseUnused releases the newest sub-buffers, down to one that a command has yet to use.
func (m *Memory) releaseUnused() error {
	s, all := &m.subBuffers, m.usersOf(region{m.RootOffset, m.Size})
	var gone []subBuffer
	err := m.streams.Pause(all, func() error {
		n := len(s.kept)
		for n > 0 && s.kept[n-1].users.Unused() {
			n--
		}
		s.kept, gone = s.kept[:n], s.kept[n:]
		return m.releaseHandles(gone)
	})
	return errors.Join(err, closeUsers(gone))
}

// releaseSubBuffers is for memory that nothing uses any more. A sub-buffer would keep it allocated.
func (m *Memory) releaseSubBuffers() error {
	return errors.Join(m.releaseHandles(m.subBuffers.kept), closeUsers(m.subBuffers.kept), m.streams.Guard.Sweep())
}

func (m *Memory) releaseHandles(subs []subBuffer) (err error) {
	for _, sub := range slices.Backward(subs) {
		err = errors.Join(err, m.streams.Guard.Retire(sub.handle))
	}
	return err
}

func closeUsers(subs []subBuffer) (err error) {
	for _, sub := range subs {
		err = errors.Join(err, sub.users.Close())
	}
	return err
}
