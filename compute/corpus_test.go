package compute_test

import (
	"image/color"
	"image/jpeg"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestDarktableKernelFromACachedBinary(t *testing.T) {
	corpus, u := testenv.Need(t, "CLKIT_TEST_CORPUS"), newCacheUser(t)
	file := must(os.Open(filepath.Join(corpus, "..", "style", "image-1.jpg")))(t)
	photo := must(jpeg.Decode(file))(t)
	check(t, file.Close())
	u.warm(compute.Source{File: filepath.Join(corpus, "bloom.cl"), Name: "darktable/bloom", Options: []string{"-w", "-I", corpus}})

	c := u.open()
	p := must(c.Load(t.Context(), compute.Ref{Name: "darktable/bloom", Options: []string{"-w"}}))(t)
	if p.Origin() != compute.FromDisk {
		t.Errorf("origin %v", p.Origin())
	}
	const scale, threshold = 1.5, 0.305
	width, height := photo.Bounds().Dx(), photo.Bounds().Dy()
	out := must(compute.NewImage2D[float32](c, compute.RGBA, width, height))(t)
	check(t, must(p.Kernel("bloom_threshold"))(t).Run(t.Context(), compute.Grid(width, height),
		must(compute.UploadImage[float32](t.Context(), c, photo))(t), out, width, height, scale, threshold))
	got := make([]float32, 4*width*height)
	check(t, out.Read(t.Context(), got))

	lit := 0
	for i := range width * height {
		want := float64(color.RGBAModel.Convert(photo.At(i%width, i/width)).(color.RGBA).R) / 255 * scale
		if want > threshold {
			lit++
		} else {
			want = 0
		}
		if math.Abs(float64(got[4*i])-want) > 1e-6 {
			t.Fatalf("pixel %d,%d is %v, want %v", i%width, i/width, got[4*i], want)
		}
	}
	if lit == 0 || lit == width*height {
		t.Errorf("%d pixels pass the threshold, which tests only one side of it", lit)
	}
}
