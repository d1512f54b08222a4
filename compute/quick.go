package compute

import (
	"context"
	"errors"

	"github.com/clkit/clkit/internal/cl"
)

// transferQuickly is the commonest transfer, a plain one with nothing ahead of
// it, without the bookkeeping that would add a sixth to a small one on a GPU.
// It reports false for anything else, failures too, which the full path explains.
func (v *view) transferQuickly(ctx context.Context, dir direction, host []byte) bool {
	if v.check() != nil || len(host) != v.size || len(host) == 0 || len(host) >= stagingThreshold || ctx.Err() != nil {
		return false
	}
	m, co := v.memory, v.memory.context.core
	d := co.devices[0]
	if co.profiler != nil || m.mapped.Load() != 0 || !d.main.idle() || m.life.Retain() != nil {
		return false
	}
	defer m.life.Release()
	if pinned := co.mappings.containing(host); pinned != nil {
		if pinned.Retain() != nil {
			return false
		}
		defer pinned.Release()
	}
	cmd := cl.NewCommand(d.service.handle)
	defer cmd.Free()
	cmd.Guard = co.guard
	cmd.Blocking, cmd.Signal = true, dir == toDevice && !co.traits.BlockingIsComplete
	err := dir.enqueue(cmd, m.handle, v.offset, host)
	if err == nil && cmd.Signal {
		err = errors.Join(cmd.Event.Wait(), cmd.Event.Release())
	}
	return err == nil
}

// idle reports whether all that was enqueued is known to have ended.
func (q *queue) idle() bool {
	return !q.exposed.Load() && q.backlog.count.Load() == 0 && q.events.empty()
}
