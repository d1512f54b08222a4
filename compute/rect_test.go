package compute_test

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

// rectCells lists the elements that one side of r covers.
func rectCells(r compute.Rect, p compute.Position) (cells []int) {
	row := cmp.Or(p.RowLength, r.Width)
	plane := cmp.Or(p.PlaneLength, row*(p.Y+r.Height))
	for z := range max(r.Depth, 1) {
		for y := range r.Height {
			for x := range r.Width {
				cells = append(cells, (p.Z+z)*plane+(p.Y+y)*row+p.X+x)
			}
		}
	}
	return cells
}

func randomRect(random *rand.Rand) compute.Rect {
	r := compute.Rect{Width: 1 + random.IntN(4), Height: 1 + random.IntN(3), Depth: random.IntN(4)}
	for _, p := range []*compute.Position{&r.From, &r.To} {
		p.Y, p.Z = random.IntN(3), random.IntN(2)
		if random.IntN(4) > 0 {
			p.X = random.IntN(3)
			p.RowLength = p.X + r.Width + random.IntN(3)
			p.PlaneLength = random.IntN(2) * p.RowLength * (p.Y + r.Height + random.IntN(2))
		}
	}
	return r
}

func TestRectsMatchGo(t *testing.T) {
	ctx, c, random := t.Context(), testenv.Context(t), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		r := randomRect(random)
		from, to := rectCells(r, r.From), rectCells(r, r.To)
		// Both sides end at the box, or just after it, and the buffers are slices at any offset.
		src, dst := counting(slices.Max(from)+1+random.IntN(2), 1), counting(slices.Max(to)+1+random.IntN(2), -1000)
		want := slices.Clone(dst)
		for i := range from {
			want[to[i]] = src[from[i]]
		}
		upload := func(data []int32) *compute.Buffer[int32] {
			skip := random.IntN(2) * random.IntN(9)
			return must(must(compute.Upload(ctx, c, append(make([]int32, skip), data...)))(t).Slice(skip, skip+len(data)))(t)
		}
		source, written, copied := upload(src), upload(dst), upload(dst)
		if err := errors.Join(written.Write(ctx, src, r), copied.CopyFrom(ctx, source, r), source.Read(ctx, dst, r)); err != nil {
			t.Fatalf("%+v: %v", r, err)
		}
		for what, got := range map[string][]int32{"read": dst, "write": must(written.Download(ctx))(t), "copy": must(copied.Download(ctx))(t)} {
			if !slices.Equal(got, want) {
				t.Fatalf("%s of %+v:\ngot  %v\nwant %v", what, r, got, want)
			}
		}
		refused(t, written.Write(ctx, src[:slices.Max(from)], r), compute.ErrInvalid, "source")
		refused(t, source.Read(ctx, dst[:slices.Max(to)], r), compute.ErrInvalid, "destination")
	}
}

func TestRectsWithinOneBuffer(t *testing.T) {
	ctx, c, random := t.Context(), testenv.Context(t), rand.New(rand.NewPCG(3, 4))
	b := must(compute.NewBuffer[int32](c, 6*5*5))(t)
	for range 300 {
		r := compute.Rect{Width: 1 + random.IntN(3), Height: 1 + random.IntN(3), Depth: 1 + random.IntN(3)}
		for _, p := range []*compute.Position{&r.From, &r.To} {
			*p = compute.Position{X: random.IntN(4), Y: random.IntN(3), Z: random.IntN(3), RowLength: 6, PlaneLength: 6 * 5}
		}
		want := counting(b.Len(), 0)
		check(t, b.Write(ctx, want))
		from, to := rectCells(r, r.From), rectCells(r, r.To)
		err := b.CopyFrom(ctx, b, r)
		if slices.ContainsFunc(from, func(cell int) bool { return slices.Contains(to, cell) }) {
			refused(t, err, compute.ErrInvalid, "overlap")
			continue
		}
		if err != nil {
			t.Fatalf("%+v: %v", r, err)
		}
		for i := range from {
			want[to[i]] = int32(from[i])
		}
		holds(t, b, want)
	}
	uneven := compute.Rect{Width: 1, Height: 2, To: compute.Position{Y: 5, RowLength: 3}}
	refused(t, b.CopyFrom(ctx, b, uneven), compute.ErrInvalid, "same RowLength")
}

func TestExtremeRects(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t)
	b, dst := must(compute.Upload(ctx, c, counting(16, 1)))(t), make([]int32, 16)
	const huge = math.MaxInt
	for _, r := range []compute.Rect{
		{Width: -1, Height: 1}, {Width: 1, Height: -1}, {Width: 1, Height: 1, Depth: -1},
		{Width: huge, Height: 1}, {Width: 1, Height: huge}, {Width: 1, Height: 1, Depth: huge}, {Width: huge, Height: huge, Depth: huge},
	} {
		refused(t, b.Read(ctx, dst, r), compute.ErrInvalid)
	}
	for _, p := range []compute.Position{
		{X: -1}, {Y: -1}, {Z: -1}, {RowLength: -1}, {PlaneLength: -1}, {X: 1}, {RowLength: 1}, {RowLength: 2, PlaneLength: 5}, {PlaneLength: 2},
		{X: huge}, {Y: huge}, {Z: huge}, {RowLength: huge}, {X: huge - 2, RowLength: huge}, {PlaneLength: huge - 1}, {RowLength: huge/2 + 1, Y: 3},
	} {
		refused(t, b.Read(ctx, dst, compute.Rect{Width: 2, Height: 2, Depth: 2, From: p}), compute.ErrInvalid)
	}
	check(t, b.Read(ctx, dst, compute.Rect{Width: 0, Height: 3}))
	sameElements(t, dst, make([]int32, 16))
	// Distances that the box never steps over do not matter.
	check(t, b.Read(ctx, dst, compute.Rect{Width: 2, Height: 1, From: compute.Position{X: 3, RowLength: huge}}))
	check(t, b.Read(ctx, dst[2:], compute.Rect{Width: 1, Height: 2, From: compute.Position{RowLength: 2, PlaneLength: huge - 1}}))
	sameElements(t, dst[:5], []int32{4, 5, 1, 3, 0})
}
