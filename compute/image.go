package compute

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/stream"
)

// Channels says what a pixel holds, in memory order.
type Channels string

// The channel orders. Every device with images has RGBA.
const (
	R    Channels = "R"
	RG   Channels = "RG"
	RGBA Channels = "RGBA"
	BGRA Channels = "BGRA"
)

var channelOrders = map[Channels]uint32{R: 0x10B0, RG: 0x10B2, RGBA: 0x10B5, BGRA: 0x10B6}

// Sample lists the types of a pixel's channels. Kernels see 8- and 16-bit
// integers as floats from 0 (or -1) to 1, unless the image has [IntegerChannels].
type Sample interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | Half | float32
}

// IntegerChannels makes kernels see an image's 8- or 16-bit samples as the
// integers they are, through read_imagei and read_imageui.
func IntegerChannels() MemoryOption {
	return memoryOption(func(c *memoryConfig) { c.integer = true })
}

// channelTypes has each Sample's cl_channel_type: the usual one, and the one for IntegerChannels.
var channelTypes = map[reflect.Type]struct{ usual, integer uint32 }{
	reflect.TypeFor[int8]():    {0x10D0, 0x10D7},
	reflect.TypeFor[int16]():   {0x10D1, 0x10D8},
	reflect.TypeFor[int32]():   {0x10D9, 0x10D9},
	reflect.TypeFor[uint8]():   {0x10D2, 0x10DA},
	reflect.TypeFor[uint16]():  {0x10D3, 0x10DB},
	reflect.TypeFor[uint32]():  {0x10DC, 0x10DC},
	reflect.TypeFor[Half]():    {0x10DD, 0x10DD},
	reflect.TypeFor[float32](): {0x10DE, 0x10DE},
}

// Image is a 2-D or 3-D image in device memory. In a slice its pixels lie row
// after row, with one T for each channel.
type Image[T Sample] struct {
	surface surface // a launch recognises an image by this field
}

type surface struct {
	memory   *memory
	kind     uint32
	size     [3]int
	channels Channels
	format   cl.ImageFormat
}

// AnyImage is an *[Image] of any sample type. Only this package implements it.
type AnyImage interface {
	Size() (width, height, depth int)
	pixels() *surface
}

// NewImage2D makes a zeroed image for an image2d_t.
func NewImage2D[T Sample](c *Context, channels Channels, width, height int, opts ...MemoryOption) (*Image[T], error) {
	return newImage[T](c, surface{kind: cl.MemImage2D, size: [3]int{width, height, 1}, channels: channels}, configureMemory(opts))
}

// NewImage3D makes a zeroed image for an image3d_t.
func NewImage3D[T Sample](c *Context, channels Channels, width, height, depth int, opts ...MemoryOption) (*Image[T], error) {
	return newImage[T](c, surface{kind: cl.MemImage3D, size: [3]int{width, height, depth}, channels: channels}, configureMemory(opts))
}

func newImage[T Sample](c *Context, s surface, cfg memoryConfig) (*Image[T], error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	sample := reflect.TypeFor[T]()
	if s.format = (cl.ImageFormat{Order: channelOrders[s.channels], Type: channelTypes[sample].usual}); cfg.integer {
		s.format.Type = channelTypes[sample].integer
	}
	if err := s.checkSupport(co, cfg, sample); err != nil {
		return nil, fmt.Errorf("making an image: %w", err)
	}
	handle, err := errs.RetryShortage(co.allocator.Reclaim, func() (cl.Mem, error) {
		return co.streams.Handle.NewImage(cfg.access.describe().memoryFlags, s.kind, s.format, s.size)
	})
	if err != nil {
		return nil, fmt.Errorf("making an image: %w", err)
	}
	s.memory = newMemory(c, co.allocator.Adopt("image", handle, s.samples(s.size)*cl.SizeOf[T](), handle.Release), cfg.access)
	img := &Image[T]{s}
	if !cfg.uninitialized {
		if err := img.Write(context.Background(), make([]T, s.samples(s.size)), onServiceQueue); err != nil {
			return nil, errors.Join(err, img.Close())
		}
	}
	return img, nil
}

func (s *surface) samples(size [3]int) int { return size[0] * size[1] * size[2] * len(s.channels) }

func (s *surface) checkSupport(c *core, cfg memoryConfig, sample reflect.Type) error {
	if cfg.pooled || cfg.shared {
		return errs.Invalid("Pooled and SharedVirtual are for buffers")
	}
	if s.format.Order == 0 {
		return errs.Invalid("%q is none of R, RG, RGBA and BGRA", s.channels)
	}
	for _, d := range c.streams.Devices {
		limit := d.Limits.MaxImage3D
		if s.kind == cl.MemImage2D {
			limit = [3]int{d.Limits.MaxImage2D[0], d.Limits.MaxImage2D[1], 1}
		}
		if limit[0] == 0 {
			return errs.Unsupported(d, "images")
		}
		for i, size := range s.size {
			if size < 1 || size > limit[i] {
				return errs.Invalid("the size is %v, and %v takes 1×1×1 to %v", extent{3, s.size}, d, extent{3, limit})
			}
		}
	}
	if err := c.allocator.CheckSize(s.samples(s.size), int(sample.Size())); err != nil {
		return err
	}
	formats, err := c.streams.Handle.ImageFormats(cfg.access.describe().memoryFlags, s.kind)
	if err == nil && !slices.Contains(formats, s.format) {
		return errs.Unsupported(c.streams.Devices[0], fmt.Sprintf("%v %s images of %v", cfg.access, s.channels, sample))
	}
	return err
}

// Close frees the image once its commands have ended.
func (img *Image[T]) Close() error {
	if img.pixels().check() != nil {
		return nil
	}
	return img.surface.memory.close()
}

// Size returns the image's size in pixels. A 2-D image has depth 1.
func (img *Image[T]) Size() (width, height, depth int) {
	return img.surface.size[0], img.surface.size[1], img.surface.size[2]
}

// Channels returns what each pixel holds.
func (img *Image[T]) Channels() Channels { return img.surface.channels }

func (img *Image[T]) pixels() *surface {
	if img == nil {
		return nil
	}
	return &img.surface
}

func (s *surface) check() error {
	if s == nil || s.memory == nil || s.memory.Life.Closed() {
		return errs.Closed("image")
	}
	return nil
}

func (s *surface) asArgument(c *stream.Command, p *signature.Param) (*life.Resource, cl.Mem, error) {
	if err := s.check(); err != nil {
		return nil, 0, err
	}
	m := s.memory
	switch kind := p.Type.Kind; {
	case kind == signature.Image2D && s.kind != cl.MemImage2D, kind == signature.Image3D && s.kind != cl.MemImage3D:
		return nil, 0, errs.Invalid("the image has another number of dimensions")
	case kind == signature.Unknown:
	case m.access == ReadOnly && p.Access != signature.ReadOnly, m.access == WriteOnly && p.Access != signature.WriteOnly:
		return nil, 0, errs.Invalid("the image is %v", m.access)
	}
	return m.Life, m.Handle, m.RetainFor(c)
}
