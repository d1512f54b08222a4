package compute

import (
	"context"
	"sync"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/driver"
)

// variablesTest returns the value for b.hasVariables. After a hit the PTX is
// unpacked only for a second caller, so that the first does not wait for it.
func (b *build) variablesTest() func() bool {
	if !b.core.traits.ExportsPTX {
		has := b.core.traits.HasVariables(b.handle, b.device.id, b.recipe.flags(), b.recipe.isSPIRV())
		return func() bool { return has }
	}
	entry := b.entry
	if entry == nil || !entry.Has(cache.PartBinary) {
		ptx, err := b.handle.Binary(b.device.id)
		has := err != nil || driver.PTXHasVariables(ptx)
		return func() bool { return has }
	}
	return sync.OnceValue(func() bool {
		ptx, err := entry.Part(cache.PartBinary)
		return err != nil || driver.PTXHasVariables(ptx)
	})
}

// withOwnVariables returns p, or a copy of its program if that has variables at
// program scope which another caller may have changed. It takes over p's use.
func (c *core) withOwnVariables(ctx context.Context, p part) (part, error) {
	if !p.handedOut.Swap(true) || !p.hasVariables() {
		return p, nil
	}
	own, err := c.buildOnce(ctx, p.device, p.recipe, p.origin, func() (*build, error) {
		defer p.Release()
		p.storing.Lock()
		entry := p.entry
		p.storing.Unlock()
		if entry.State == cache.Pending {
			return c.compile(p.device, p.recipe, entry)
		}
		return c.load(p.device, p.recipe, entry, p.origin)
	})
	if err == nil && !own.exported {
		own.origin = Compiled
	}
	return own, err
}
