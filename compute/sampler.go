package compute

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/stream"
)

// Addressing says what a read outside an image gives.
type Addressing int

// The ways of addressing. Repeat and MirroredRepeat need normalized coordinates.
const (
	ClampToEdge   Addressing = iota // the nearest pixel
	ClampToBorder                   // zeros
	Repeat
	MirroredRepeat
)

// Sampling describes a sampler. The zero value reads the nearest pixel, by pixel coordinates.
type Sampling struct {
	Addressing Addressing
	Linear     bool // interpolate between pixels
	Normalized bool // coordinates run from 0 to 1
}

// Sampler is the argument for a sampler_t.
type Sampler struct {
	sampler sampler // a launch recognises a sampler by this field
}

type sampler struct {
	context *Context
	life    *life.Resource
	handle  cl.Sampler
	cleanup runtime.Cleanup
}

// NewSampler makes a sampler.
func NewSampler(c *Context, s Sampling) (*Sampler, error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	for _, d := range co.streams.Devices {
		if d.Limits.MaxImage2D[0] == 0 {
			return nil, errs.Unsupported(d, "images")
		}
	}
	if s.Addressing < ClampToEdge || s.Addressing > MirroredRepeat || s.Addressing >= Repeat && !s.Normalized {
		return nil, errs.Invalid("making a sampler: use ClampToEdge or ClampToBorder, or Repeat or MirroredRepeat with Normalized")
	}
	handle, err := co.samplers.get(co.streams.Handle, s)
	if err != nil {
		return nil, fmt.Errorf("making a sampler: %w", err)
	}
	lifetime := co.NewChild("sampler", 0, func() error { return nil })
	defer lifetime.Release()
	result := &Sampler{sampler{context: c, life: lifetime, handle: handle}}
	result.sampler.cleanup = life.CloseWhenDropped(result, lifetime, lifetime.Close)
	return result, nil
}

// Close ends the use of the sampler. Launches that have started keep it.
func (s *Sampler) Close() error {
	if s == nil || s.sampler.life == nil {
		return nil
	}
	s.sampler.cleanup.Stop()
	return s.sampler.life.Close()
}

func (s *sampler) asArgument(c *stream.Command) (*life.Resource, cl.Sampler, error) {
	if s == nil || s.life == nil {
		return nil, 0, errs.Closed("sampler")
	}
	return s.life, s.handle, c.Retain(s.life)
}

// samplerTable keeps a context's samplers, of which there are at most 12 kinds, until it is freed.
// NVIDIA's driver reads freed memory if one ends at the same time as an image.
type samplerTable struct {
	mu      sync.Mutex
	handles map[Sampling]cl.Sampler
}

func (t *samplerTable) get(c cl.Context, s Sampling) (cl.Sampler, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if handle := t.handles[s]; handle != 0 {
		return handle, nil
	}
	filter := uint32(cl.FilterNearest)
	if s.Linear {
		filter = cl.FilterLinear
	}
	handle, err := c.NewSampler(s.Normalized, cl.AddressClampToEdge+uint32(s.Addressing), filter)
	if err != nil {
		return 0, err
	}
	if t.handles == nil {
		t.handles = map[Sampling]cl.Sampler{}
	}
	t.handles[s] = handle
	return handle, nil
}

func (t *samplerTable) release() (err error) {
	for _, handle := range t.handles {
		err = errors.Join(err, handle.Release())
	}
	return err
}
