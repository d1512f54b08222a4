package gen_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/gen/sample"
	"github.com/clkit/clkit/internal/testenv"
)

func upload[T any](t *testing.T, data ...T) *compute.Buffer[T] {
	t.Helper()
	b, err := compute.Upload(t.Context(), sharedContext(t), data)
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

func expect[T comparable](t *testing.T, b *compute.Buffer[T], want ...T) {
	t.Helper()
	got, err := b.Download(t.Context())
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParameters(t *testing.T) {
	ctx, c, one := t.Context(), sharedContext(t), compute.Grid(1)
	s, err := sample.BuildShapes(ctx, c)
	check(t, err)

	particles := upload(t, sample.ShapesParticle{}, sample.ShapesParticle{Flags: 1, Position: compute.Vec3[float32]{1, 2, 3}, Mass: 2, Id: 1 << 40})
	check(t, s.Move(ctx, one.Offset(1), particles, sample.ShapesBody{Flags: 2, Position: compute.Vec3[float32]{1, 1, 1}, Id: 5}, 0.5))
	moved, err := particles.Download(ctx)
	check(t, err)
	if p := moved[1]; p.Flags != 3 || [3]float32(p.Position[:]) != [3]float32{2, 3, 4} || p.Mass != 3 || p.Id != 1<<40+15 {
		t.Errorf("moved to %+v", p)
	}

	packed := sample.ShapesPacked{Tag: 8, Last: 9}
	binary.NativeEndian.PutUint32(packed.Value[:], 5)
	filled := upload(t, sample.ShapesSource2{})
	check(t, s.Fill(ctx, one, filled, packed, 1))
	want := sample.ShapesSource2{Type: 1, Either: [16]byte{4, 4, 4, 4}, Speed: 1, Packed: packed, Done: [1]byte{1}, AB: 5, AB2: 6, X: 7}
	want.Corners[1].Y, want.Grid[1][2] = 2, 3
	if !testenv.Is(t, testenv.Rusticl) { // Mesa 25 reads a packed struct's member as if it were aligned
		expect(t, filled, want)
	}

	sums := upload[uint32](t, 0, 0)
	done, err := s.LaunchSumGroups(c.Queue(), compute.Grid(8), sums, upload[uint16](t, 1, 2, 3, 4, 5, 6, 7, 8), 4)
	check(t, err)
	check(t, done.Wait(ctx))
	expect(t, sums, 10, 26)

	image, err := compute.NewImage2D[float32](c, compute.RGBA, 2, 1)
	check(t, err)
	check(t, image.Write(ctx, []float32{0, 0, 0, 0, 1, 2, 3, 4}))
	sampler, err := compute.NewSampler(c, compute.Sampling{})
	check(t, err)
	pixel := upload[float32](t, 0, 0, 0, 0)
	check(t, s.Gather(ctx, one, pixel, image, sampler, upload(t, compute.NewHalf(2)), compute.Vec2[int32]{1, 0}, 16))
	expect(t, pixel, 2, 4, 6, 8)

	check(t, s.Close())
	if err := s.Fill(ctx, one, filled, packed, 1); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestAwkwardNames(t *testing.T) {
	ctx, one := t.Context(), compute.Grid(1)
	program, err := sharedContext(t).Build(ctx, sample.X2NamesSource())
	check(t, err)
	n := sample.NewX2Names(program)
	defer func() { check(t, n.Close()) }()
	out := upload[int32](t, 0)
	check(t, n.Func(ctx, one, out, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14))
	expect(t, out, 14*15*29/6) // the sum of the squares, which any other order lowers
	check(t, n.CloseKernel(ctx, one, out))
	expect(t, out, 1)
	check(t, n.LaunchFunc2(ctx, one, out))
	expect(t, out, 3)
	check(t, n.AB2(ctx, one, out))
	expect(t, out, 4)

	mass := upload[float32](t, 0)
	check(t, n.Rotate(ctx, one, mass, upload(t, sample.ShapesParticle{Mass: 6}), sample.X2NamesLength{Min: 1}))
	expect(t, mass, 7)
}

func TestKeyIsThatOfTheFile(t *testing.T) {
	c, r := sharedContext(t), sampleRequest("testdata/project")
	want, err := c.Keys(compute.Source{File: r.Files[0], Version: r.Version, Options: append(r.Options, "-DMORE")})
	check(t, err)
	got, err := c.Keys(sample.ShapesSource("-DMORE"))
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("the bindings' key is %v, and the file's %v", got, want)
	}
}

func TestErrorsNameTheFiles(t *testing.T) {
	_, err := sample.BuildShapes(t.Context(), sharedContext(t), "-Dreal_t=0")
	if e, ok := errors.AsType[*compute.BuildError](err); !ok || !strings.Contains(e.Log, "shared/types.h:3") {
		t.Errorf("got %+v", err)
	}
}
