package compute

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// ColorSample lists the sample types that convert from and to an [image.Image].
type ColorSample interface {
	uint8 | uint16 | Half | float32
}

// UploadImage makes an RGBA image of src's pixels, with alpha not premultiplied
// and colours as they are encoded. The corner of src's bounds becomes 0,0.
func UploadImage[T ColorSample](ctx context.Context, c *Context, src image.Image, opts ...MemoryOption) (*Image[T], error) {
	if src == nil {
		return nil, errs.Invalid("the picture is nil")
	}
	cfg, size := configureMemory(opts), src.Bounds().Size()
	cfg.uninitialized = true
	img, err := newImage[T](c, surface{kind: cl.MemImage2D, size: [3]int{size.X, size.Y, 1}, channels: RGBA}, cfg)
	if err != nil {
		return nil, err
	}
	if err := img.Write(ctx, samplesOf[T](src), onServiceQueue); err != nil {
		return nil, errors.Join(err, img.Close())
	}
	return img, nil
}

func samplesOf[T ColorSample](src image.Image) []T {
	bounds := src.Bounds()
	if photo, ok := src.(*image.YCbCr); ok {
		// The library has a fast path for this, and opaque pixels need no division by alpha.
		opaque := image.NewRGBA(bounds)
		draw.Draw(opaque, bounds, photo, bounds.Min, draw.Src)
		src = (*image.NRGBA)(opaque)
	}
	encode := encoder[T]()
	samples := make([]T, 0, 4*bounds.Dx()*bounds.Dy())
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		if plain, ok := src.(*image.NRGBA); ok {
			for _, level := range plain.Pix[plain.PixOffset(bounds.Min.X, y):][:4*bounds.Dx()] {
				samples = append(samples, encode(uint16(level)*0x101))
			}
			continue
		}
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			p := unpremultiplied(src.At(x, y))
			samples = append(samples, encode(p.R), encode(p.G), encode(p.B), encode(p.A))
		}
	}
	return samples
}

func unpremultiplied(c color.Color) color.NRGBA64 {
	if p, ok := c.(color.NRGBA); ok { // the model would multiply by alpha and lose bits
		return color.NRGBA64{R: uint16(p.R) * 0x101, G: uint16(p.G) * 0x101, B: uint16(p.B) * 0x101, A: uint16(p.A) * 0x101}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

// encoder converts from 16-bit levels.
func encoder[T ColorSample]() func(uint16) T {
	switch any(T(0)).(type) {
	case uint8:
		return func(level uint16) T { return T((uint32(level) + 0x80) / 0x101) }
	case uint16:
		return func(level uint16) T { return T(level) }
	case Half:
		return func(level uint16) T { return T(NewHalf(float32(level) / math.MaxUint16)) }
	}
	return func(level uint16) T { return T(float32(level) / math.MaxUint16) }
}

// decoder converts to 16-bit levels, clamping floats to between 0 and 1.
func decoder[T ColorSample]() func(T) uint16 {
	fromFloat := func(f float32) uint16 {
		if f > 0 { // NaN is not
			return uint16(min(f, 1)*math.MaxUint16 + 0.5)
		}
		return 0
	}
	switch any(T(0)).(type) {
	case uint8:
		return func(sample T) uint16 { return uint16(sample) * 0x101 }
	case uint16:
		return func(sample T) uint16 { return uint16(sample) }
	case Half:
		return func(sample T) uint16 { return fromFloat(Half(sample).Float32()) }
	}
	return func(sample T) uint16 { return fromFloat(float32(sample)) }
}

// DownloadImage returns a 2-D image as an *[image.NRGBA] if T is uint8, and
// otherwise as an *[image.NRGBA64]. One channel becomes grey.
func DownloadImage[T ColorSample](ctx context.Context, img *Image[T], opts ...TransferOption) (image.Image, error) {
	s := img.pixels()
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.kind != cl.MemImage2D {
		return nil, errs.Invalid("only a 2-D image converts to a picture")
	}
	samples := make([]T, s.samples(s.size))
	if err := img.Read(ctx, samples, opts...); err != nil {
		return nil, err
	}
	width, decode := cl.SizeOf[T](), decoder[T]()
	pix := make([]byte, 0, s.size[0]*s.size[1]*4*min(width, 2))
	for at := 0; at < len(samples); at += len(s.channels) {
		levels := [4]uint16{3: math.MaxUint16}
		for i := range len(s.channels) {
			levels[i] = decode(samples[at+i])
		}
		switch s.channels {
		case R:
			levels[1], levels[2] = levels[0], levels[0]
		case BGRA:
			levels[0], levels[2] = levels[2], levels[0]
		}
		for _, level := range levels {
			if pix = append(pix, byte(level>>8)); width > 1 {
				pix = append(pix, byte(level))
			}
		}
	}
	bounds := image.Rect(0, 0, s.size[0], s.size[1])
	if width == 1 {
		return &image.NRGBA{Pix: pix, Stride: 4 * s.size[0], Rect: bounds}, nil
	}
	return &image.NRGBA64{Pix: pix, Stride: 8 * s.size[0], Rect: bounds}, nil
}
