package compute

import "github.com/clkit/clkit/internal/alloc"

// Hooks that make the device under test stand in for one that is not at hand.

// StageAlways sends transfers through pinned memory even where that gains nothing.
func (c *Context) StageAlways() { c.core.allocator.StageAlways() }

// StagingChunks counts the pairs of pinned chunks that staging has set up.
func (c *Context) StagingChunks() int { return c.core.allocator.StagingWorkers() }

// OpenServiceQueues opens all that the first device may come to have, and keeps until it is closed.
func (c *Context) OpenServiceQueues() {
	for range 100 {
		defer c.core.streams.Devices[0].Borrow().Return()
	}
}

// PretendCapacity sets the size of the device's memory as the pool sees it.
func (c *Context) PretendCapacity(bytes int64) { c.core.allocator.Capacity = bytes }

// PretendNoImages takes away the first device's images.
func (c *Context) PretendNoImages() {
	limits := &c.core.streams.Devices[0].Limits
	limits.MaxImage2D, limits.MaxImage3D = [2]int{}, [3]int{}
}

// The sizes at which staging changes its ways.
const (
	StagingChunk     = alloc.StagingChunk
	StagingThreshold = alloc.StagingThreshold
)

// StackSubBuffers treats sub-buffers as on NVIDIA. Call it before the first launch.
func (c *Context) StackSubBuffers() { c.core.streams.StacksSubBuffers = true }
