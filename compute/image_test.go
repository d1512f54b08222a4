package compute_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

func pixelsOf[T compute.Sample](t *testing.T, img *compute.Image[T]) []T {
	t.Helper()
	width, height, depth := img.Size()
	samples := make([]T, width*height*depth*len(img.Channels()))
	check(t, img.Read(t.Context(), samples))
	return samples
}

func ramp[T compute.Sample](n int) []T {
	samples := make([]T, n)
	for i := range samples {
		samples[i] = T(i + 1)
	}
	return samples
}

func keepsSamples[T compute.Sample](t *testing.T, c *compute.Context, opts ...compute.MemoryOption) {
	for _, channels := range []compute.Channels{compute.R, compute.RG, compute.RGBA, compute.BGRA} {
		img, err := compute.NewImage2D[T](c, channels, 5, 3, opts...)
		if err != nil && (channels != compute.RGBA || len(opts) == 0 && T(0)-1 < 0 && cl.SizeOf[T]() < 4) { // not every device has these
			refused(t, err, errors.ErrUnsupported, c.Device().Name(), string(channels))
			continue
		}
		check(t, err)
		want := ramp[T](5 * 3 * len(channels))
		sameElements(t, pixelsOf(t, img), make([]T, len(want)))
		check(t, img.Write(t.Context(), want))
		sameElements(t, pixelsOf(t, img), want)
		check(t, img.Close())
	}
}

func TestImageFormats(t *testing.T) {
	c := testenv.Context(t)
	for _, opts := range [][]compute.MemoryOption{nil, {compute.IntegerChannels()}} {
		keepsSamples[int8](t, c, opts...)
		keepsSamples[int16](t, c, opts...)
		keepsSamples[uint8](t, c, opts...)
		keepsSamples[uint16](t, c, opts...)
	}
	keepsSamples[int32](t, c)
	keepsSamples[uint32](t, c)
	keepsSamples[compute.Half](t, c)
	keepsSamples[float32](t, c)
}

func TestImageBoxes(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	newVolume := func() *compute.Image[uint8] {
		return must(compute.NewImage3D[uint8](r.Context, compute.RGBA, 4, 3, 3, compute.IntegerChannels()))(t)
	}
	a, b, all := newVolume(), newVolume(), ramp[uint8](4*3*3*4)
	at := func(x, y, z int) []uint8 { return all[4*(x+4*y+12*z):][:4] }
	copied := must(b.StartCopyFrom(a, compute.After(must(a.StartWrite(all))(t))))(t)
	got, corner := make([]uint8, 16), compute.Position{X: 2, Y: 1, Z: 1}
	check(t, must(b.StartRead(got, compute.Rect{Width: 2, Height: 1, Depth: 2, From: corner}, compute.After(copied)))(t).Wait(ctx))
	sameElements(t, got, slices.Concat(at(2, 1, 1), at(3, 1, 1), at(2, 1, 2), at(3, 1, 2)))

	check(t, b.Write(ctx, []uint8{200, 201, 202, 203}, compute.Rect{Width: 1, Height: 1, To: corner}))
	check(t, b.CopyFrom(ctx, b, compute.Rect{Width: 1, Height: 1, From: corner, To: compute.Position{Y: 2}}))
	copy(at(2, 1, 1), []uint8{200, 201, 202, 203})
	copy(at(0, 2, 0), at(2, 1, 1))
	sameElements(t, pixelsOf(t, b), all)
	check(t, b.Read(ctx, nil, compute.Rect{}))

	out := must(compute.NewBuffer[uint32](r.Context, 1))(t)
	check(t, r.kernel("voxel").Run(ctx, compute.Grid(1), b, compute.Vec4[int32]{2, 1, 1}, out))
	holds(t, out, []uint32{201})
}

func TestSamplers(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	k, out := r.kernel("sample"), must(compute.NewBuffer[float32](r.Context, 1))(t)
	img := must(compute.NewImage2D[float32](r.Context, compute.RGBA, 4, 1, compute.ReadOnly))(t)
	check(t, img.Write(ctx, []float32{0: 10, 4: 20, 8: 30, 12: 40, 15: 0}))
	for _, c := range []struct {
		how     compute.Sampling
		x, want float32
	}{
		{compute.Sampling{}, 1.9, 20},
		{compute.Sampling{}, 9, 40},
		{compute.Sampling{Addressing: compute.ClampToBorder}, 9, 0},
		{compute.Sampling{Linear: true}, 2, 25},
		{compute.Sampling{Normalized: true}, 0.6, 30},
		{compute.Sampling{Addressing: compute.Repeat, Normalized: true}, 1.1, 10},
		{compute.Sampling{Addressing: compute.MirroredRepeat, Normalized: true}, 1.3, 30},
	} {
		s := must(compute.NewSampler(r.Context, c.how))(t)
		check(t, errors.Join(r.Queue().Enqueue(k, compute.Grid(1), img, s, compute.Vec2[float32]{c.x, 0.5}, out), s.Close()))
		if got := must(out.Download(ctx))(t)[0]; got != c.want {
			t.Errorf("%+v at %v gave %v, want %v", c.how, c.x, got, c.want)
		}
	}
	for _, how := range []compute.Sampling{{Addressing: compute.Repeat}, {Addressing: -1}, {Addressing: 9, Normalized: true}} {
		refused(t, failureOf(compute.NewSampler(r.Context, how)), compute.ErrInvalid)
	}
	refusesEach(t, k, []any{img, must(compute.NewSampler(r.Context, compute.Sampling{}))(t), compute.Vec2[float32]{}, out},
		wrong(0, out, "Image"), wrong(0, make([]byte, 8)), wrong(1, 0, "Sampler"), wrong(1, img), wrong(3, img, "Buffer"),
		wrong(0, must(compute.NewImage3D[float32](r.Context, compute.RGBA, 2, 2, 2))(t), "dimensions"),
		wrong(0, must(compute.NewImage2D[float32](r.Context, compute.RGBA, 2, 2, compute.WriteOnly))(t), "write-only"),
		wrong(1, must(compute.NewSampler(testenv.Context(t), compute.Sampling{}))(t), "another context"),
		badArgument{0, (*compute.Image[uint8])(nil), compute.ErrClosed, nil}, badArgument{1, (*compute.Sampler)(nil), compute.ErrClosed, nil},
	)
}

func TestBadImages(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t)
	flat := func(channels compute.Channels, width, height int, opts ...compute.MemoryOption) (*compute.Image[uint8], error) {
		return compute.NewImage2D[uint8](c, channels, width, height, opts...)
	}
	img, one := must(flat(compute.RGBA, 4, 4))(t), compute.Position{X: 1}
	for says, err := range map[string]error{
		"0×4×1":          failureOf(flat(compute.RGBA, 0, 4)),
		"takes 1×1×1 to": failureOf(flat(compute.RGBA, math.MaxInt, math.MaxInt)),
		"4×4×-1":         failureOf(compute.NewImage3D[uint8](c, compute.RGBA, 4, 4, -1)),
		`"RGB"`:          failureOf(flat("RGB", 4, 4)),
		"for buffers":    failureOf(flat(compute.RGBA, 4, 4, compute.Pooled())),
		"64 samples":     img.Write(ctx, make([]uint8, 16)),
		"does not lie":   img.Read(ctx, make([]uint8, 16), compute.Rect{Width: 4, Height: 1, From: one}),
		"no position":    img.Read(ctx, make([]uint8, 4), compute.Rect{Width: 1, Height: 1, To: one}),
		"overlap":        img.CopyFrom(ctx, img, compute.Rect{Width: 2, Height: 2, To: one}),
		"differ":         img.CopyFrom(ctx, must(flat(compute.RGBA, 4, 2))(t)),
		"format":         img.CopyFrom(ctx, must(flat(compute.RGBA, 4, 4, compute.IntegerChannels()))(t)),
	} {
		refused(t, err, compute.ErrInvalid, says)
	}
	c.PretendNoImages()
	refused(t, failureOf(flat(compute.RGBA, 4, 4)), errors.ErrUnsupported, c.Device().Name(), "images")
	refused(t, failureOf(compute.NewSampler(c, compute.Sampling{})), errors.ErrUnsupported, c.Device().Name(), "images")
}
