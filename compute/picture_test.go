package compute_test

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// samplePicture has translucent pixels, and bounds that start neither at 0,0 nor at the start of a row.
func samplePicture() *image.NRGBA {
	whole := image.NewNRGBA(image.Rect(-2, -2, 9, 9))
	for i := range whole.Pix {
		whole.Pix[i] = byte(i*37 + 11)
	}
	return whole.SubImage(image.Rect(-1, 2, 7, 6)).(*image.NRGBA)
}

// looksLike compares colours with alpha multiplied in, to within a level of 8 bits.
func looksLike(t *testing.T, got, want image.Image) {
	t.Helper()
	bounds := want.Bounds()
	if got.Bounds() != bounds.Sub(bounds.Min) {
		t.Fatalf("%T: bounds %v from %v", want, got.Bounds(), bounds)
	}
	levels := func(c color.Color) [4]float64 {
		r, g, b, a := c.RGBA()
		return [4]float64{float64(r), float64(g), float64(b), float64(a)}
	}
	for i := range bounds.Dx() * bounds.Dy() {
		x, y := i%bounds.Dx(), i/bounds.Dx()
		a, b := levels(got.At(x, y)), levels(want.At(bounds.Min.X+x, bounds.Min.Y+y))
		if !slices.EqualFunc(a[:], b[:], func(a, b float64) bool { return math.Abs(a-b) <= 0x101 }) {
			t.Fatalf("%T at %d,%d: got %v, want %v", want, x, y, a, b)
		}
	}
}

func roundTrip[T compute.ColorSample](t *testing.T, c *compute.Context, src image.Image) image.Image {
	t.Helper()
	got := must(compute.DownloadImage(t.Context(), must(compute.UploadImage[T](t.Context(), c, src))(t)))(t)
	looksLike(t, got, src)
	return got
}

func TestPictureRoundTrips(t *testing.T) {
	c, plain := testenv.Context(t), samplePicture()
	bounds := plain.Bounds()
	photo := image.NewYCbCr(image.Rect(0, 0, 8, 8), image.YCbCrSubsampleRatio420)
	for _, plane := range [][]byte{photo.Y, photo.Cb, photo.Cr} {
		copy(plane, plain.Pix)
	}
	sources := []image.Image{plain, photo.SubImage(image.Rect(1, 1, 6, 7))}
	for _, other := range []draw.Image{
		image.NewRGBA(bounds), image.NewNRGBA64(bounds), image.NewGray16(bounds), image.NewCMYK(bounds),
		image.NewPaletted(bounds, color.Palette{color.Black, color.NRGBA{R: 200, A: 100}, color.Transparent}),
	} {
		draw.Draw(other, bounds, plain, bounds.Min, draw.Src)
		sources = append(sources, other)
	}
	for _, src := range sources {
		roundTrip[uint8](t, c, src)
		roundTrip[uint16](t, c, src)
		roundTrip[compute.Half](t, c, src)
		roundTrip[float32](t, c, src)
	}
	// Nothing is lost where the samples have room, not even under an alpha of 0.
	deep := &image.NRGBA64{Pix: []byte{1, 2, 3, 4, 5, 6, 0, 0, 255, 254, 9, 8, 7, 6, 5, 4}, Stride: 16, Rect: image.Rect(0, 0, 2, 1)}
	sameElements(t, roundTrip[uint16](t, c, deep).(*image.NRGBA64).Pix, deep.Pix)
	sameElements(t, roundTrip[float32](t, c, deep).(*image.NRGBA64).Pix, deep.Pix)
	sameElements(t, roundTrip[uint8](t, c, plain).(*image.NRGBA).Pix[:32], plain.Pix[:32])

	refused(t, failureOf(compute.UploadImage[uint8](t.Context(), c, nil)), compute.ErrInvalid)
	refused(t, failureOf(compute.UploadImage[uint8](t.Context(), c, image.Black)), compute.ErrInvalid)
	refused(t, failureOf(compute.UploadImage[uint8](t.Context(), c, &image.RGBA{})), compute.ErrInvalid)
	refused(t, failureOf(compute.DownloadImage(t.Context(), must(compute.NewImage3D[uint8](c, compute.RGBA, 2, 2, 2))(t))), compute.ErrInvalid, "2-D")
}

func downloadsAs[T compute.ColorSample](t *testing.T, c *compute.Context, channels compute.Channels, samples []T, want color.Color) {
	t.Helper()
	img, err := compute.NewImage2D[T](c, channels, 1, 1)
	if channels != compute.RGBA && errors.Is(err, errors.ErrUnsupported) {
		return
	}
	check(t, errors.Join(err, img.Write(t.Context(), samples)))
	if got := must(compute.DownloadImage(t.Context(), img))(t).At(0, 0); got != want {
		t.Errorf("%s %v became %v, want %v", channels, samples, got, want)
	}
}

func TestPictureChannels(t *testing.T) {
	c := testenv.Context(t)
	downloadsAs(t, c, compute.R, []uint8{9}, color.NRGBA{9, 9, 9, 255})
	downloadsAs(t, c, compute.RG, []uint8{1, 2}, color.NRGBA{1, 2, 0, 255})
	downloadsAs(t, c, compute.BGRA, []uint8{1, 2, 3, 4}, color.NRGBA{3, 2, 1, 4})
	downloadsAs(t, c, compute.RGBA, []float32{-1, float32(math.NaN()), 7, 0.5}, color.NRGBA64{0, 0, 0xFFFF, 0x8000})
}

func TestKernelOnAPicture(t *testing.T) {
	ctx, r, picture := t.Context(), newRig(t), samplePicture()
	k, from := r.kernel("invert"), must(compute.UploadImage[uint8](ctx, r.Context, picture, compute.ReadOnly))(t)
	to := must(compute.NewImage2D[float32](r.Context, compute.RGBA, 8, 4, compute.WriteOnly))(t)
	check(t, k.Run(ctx, compute.Grid(8, 4), from, to))
	for i := range picture.Pix {
		if i%4 != 3 {
			picture.Pix[i] ^= 0xFF
		}
	}
	looksLike(t, must(compute.DownloadImage(ctx, to))(t), picture)
	refusesEach(t, k, []any{from, to}, wrong(1, from, "read-only"))
}
