package array

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"image/draw"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// maxPixels refuses a picture without end, such as an image.Uniform.
const maxPixels = 1 << 32

// UploadImage makes an array of a picture, with 8 or 16 bits a sample. A grey picture has the shape (height, width).
// Any other has (height, width, 4): red, green, blue and alpha, by which the colours are not multiplied.
func UploadImage[T uint8 | uint16](ctx context.Context, c *compute.Context, picture image.Image) (*Array[T], error) {
	site := at("UploadImage")
	if picture == nil {
		return nil, blame(site, errs.Invalid("the picture is nil"))
	}
	bounds := picture.Bounds()
	shape := []int{bounds.Dy(), bounds.Dx(), 4}
	if model := picture.ColorModel(); model == color.GrayModel || model == color.Gray16Model {
		shape = shape[:2]
	}
	if graph.CheckShape(shape) != nil || shape[0]*shape[1] > maxPixels {
		return nil, blame(site, errs.Invalid("the picture's bounds %v have more than %d pixels", bounds, maxPixels))
	}
	copied, samples := newPicture[T](bounds, len(shape) == 2)
	copyPicture(copied, picture)
	swapSamples[T](samples)
	return upload[T](ctx, site, c, samples, shape)
}

// copyPicture keeps the colours of transparent pixels where the types agree, which package draw would lose.
func copyPicture(dst draw.Image, src image.Image) {
	bounds := src.Bounds()
	if opaque, ok := src.(interface{ Opaque() bool }); ok && opaque.Opaque() {
		draw.Draw(dst, bounds, src, bounds.Min, draw.Src)
		return
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			dst.Set(x, y, src.At(x, y))
		}
	}
}

// DownloadImage computes x and returns it as a picture. The shape is (height, width) for grey,
// or (height, width, channels) with 1 for grey, 3 for red, green and blue, or 4 with alpha.
func DownloadImage[T uint8 | uint16](ctx context.Context, x *Array[T]) (image.Image, error) {
	site := at("DownloadImage")
	pixels := derive[T](site, x, func(b builder, x node) node {
		if len(x.Shape) == 2 {
			x = b.expand(x, 2)
		}
		if len(x.Shape) != 3 || x.Shape[2] != 1 && x.Shape[2] != 3 && x.Shape[2] != 4 {
			b.Refuse("the shape %s is no picture's, which has a height, a width, and perhaps 1, 3 or 4 channels", graph.Describe(x.Shape))
		}
		if x.Shape[2] == 3 {
			return b.padWith(x, 2, 0, 1, constant(b, ^T(0)))
		}
		return x
	})
	var picture image.Image
	err := pixels.rowMajor(ctx, site, false, func(b *compute.Buffer[T]) error {
		shape := pixels.node.Shape
		var samples []byte
		picture, samples = newPicture[T](image.Rect(0, 0, shape[1], shape[0]), shape[2] == 1)
		defer swapSamples[T](samples)
		return b.Read(ctx, cl.Elements[T](samples))
	})
	if err = cmp.Or(err, pixels.Close()); err != nil {
		return nil, err
	}
	return picture, nil
}

func newPicture[T uint8 | uint16](bounds image.Rectangle, grey bool) (_ draw.Image, samples []byte) {
	switch wide := graph.TypeOf[T]() == graph.Uint16; {
	case grey && wide:
		p := image.NewGray16(bounds)
		return p, p.Pix
	case grey:
		p := image.NewGray(bounds)
		return p, p.Pix
	case wide:
		p := image.NewNRGBA64(bounds)
		return p, p.Pix
	}
	p := image.NewNRGBA(bounds)
	return p, p.Pix
}

// swapSamples turns the big-endian samples of package image into a device's, or back.
func swapSamples[T uint8 | uint16](samples []byte) {
	for i := 0; graph.TypeOf[T]() == graph.Uint16 && i < len(samples); i += 2 {
		samples[i], samples[i+1] = samples[i+1], samples[i]
	}
}
