package array

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

const numpySide = `
import numpy as np, sys, os
os.chdir(sys.argv[1])
x = np.arange(6).reshape(2, 3)
assert (np.load("ours.npy") == x.T).all() and np.load("ours.npy").dtype == np.int32
ours = np.load("ours.npz")
assert ours["größe"].shape == () and ours["größe"] == 1 + 2j and ours["none"].shape == (0, 2) and ours["none"].dtype == bool
with open("versions.npy", "wb") as file:
    for version in (1, 0), (2, 0), (3, 0):
        for array in x.astype("<c8"), np.asfortranarray(x.astype(">c8")):
            np.lib.format.write_array(file, array, version)
np.savez_compressed("theirs.npz", halves=x.astype(">f2"))
np.save("objects.npy", np.array([{}]))
np.save("records.npy", np.zeros(1, [("a", "f4")]))
np.save("text.npy", np.array(["a"]))
x.dump("pickle.npy")
`

func TestFilesWithNumPy(t *testing.T) {
	python, c, ctx, dir := testenv.Need(t, "CLKIT_TEST_NUMPY"), sharedContext(t), t.Context(), t.TempDir()
	var single, archive bytes.Buffer
	check(t, WriteNPY(ctx, &single, of(t, c, []int32{0, 1, 2, 3, 4, 5}, 2, 3).T()))
	check(t, WriteNPZ(ctx, &archive, map[string]AnyArray{"größe": Full[complex64](c, 1+2i), "none": Zeros[bool](c, 0, 2)}))
	check(t, os.WriteFile(filepath.Join(dir, "ours.npy"), single.Bytes(), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "ours.npz"), archive.Bytes(), 0o600))
	if out, err := exec.CommandContext(ctx, python, "-c", numpySide, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	open := func(name string) *bytes.Reader {
		return bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name)))(t))
	}

	versions := open("versions.npy")
	for range 6 {
		holds(t, must(ReadNPY[complex64](ctx, c, versions))(t), "[2 3] [(0+0i) (1+0i) (2+0i) (3+0i) (4+0i) (5+0i)]")
	}
	_, err := ReadNPY[complex64](ctx, c, versions)
	refused(t, err, io.EOF)

	theirs := must(zip.NewReader(open("theirs.npz"), open("theirs.npz").Size()))(t)
	holds(t, must(ReadNPZ[compute.Half](ctx, c, theirs, "halves"))(t), "[2 3] [0 1 2 3 4 5]")
	_, err = ReadNPZ[float32](ctx, c, theirs, "absent")
	refused(t, err, compute.ErrInvalid, `"halves"`)
	theirs.File[0].CRC32++
	_, err = ReadNPZ[compute.Half](ctx, c, theirs, "halves")
	refused(t, err, zip.ErrChecksum)

	for name, word := range map[string]string{"ours.npy": "int32", "objects.npy": "pickled", "records.npy": "records", "text.npy": "U1", "pickle.npy": "pickle", "ours.npz": "ReadNPZ"} {
		_, err := ReadNPY[float32](ctx, c, open(name))
		refused(t, err, compute.ErrInvalid, word)
	}
}

func TestDamagedFiles(t *testing.T) {
	c := sharedContext(t)
	file := func(shape string) string {
		header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape)
		return string(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))) + header + "\x00\x00\x80\x3f"
	}
	holds(t, must(ReadNPY[float32](t.Context(), c, strings.NewReader(file("1L,"))))(t), "[1] [1]")
	bad := map[string]string{
		file("1000000, 1000000"): "promises 4000000000000 bytes", file("-1,"): "negative", file("x"): `"x"`, file("99999999999, 99999999999"): "too many",
		"\x93NUMPY\x02\x00\xff\xff\xff\xff": "limit", "\x93NUMPY\x04\x00": "version 4", "\x93NUMPY\x01\x00\x02\x00{}": "lacks", "1,2,3\n": "no .npy",
	}
	for whole := file("1,"); whole != ""; {
		whole = whole[:len(whole)-1]
		bad[whole] = "the file "
	}
	for text, word := range bad {
		_, err := ReadNPY[float32](t.Context(), c, strings.NewReader(text))
		refused(t, err, compute.ErrInvalid, word)
	}
}

func TestImages(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	colour := image.NewNRGBA(image.Rect(3, 5, 6, 6))
	copy(colour.Pix, []byte{9, 9, 9, 9, 1, 2, 3, 0, 200, 100, 50, 128})
	x := must(UploadImage[uint8](ctx, c, colour.SubImage(image.Rect(4, 5, 6, 6))))(t)
	holds(t, x, "[1 2 4] [1 2 3 0 200 100 50 128]")
	if got := must(DownloadImage(ctx, x.Slice(2, 0, 3)))(t).At(1, 0); got != (color.NRGBA{200, 100, 50, 255}) {
		t.Errorf("got %v", got)
	}

	grey := image.NewGray16(image.Rect(0, 0, 1, 2))
	grey.SetGray16(0, 1, color.Gray16{Y: 258})
	y := must(UploadImage[uint16](ctx, c, grey))(t)
	holds(t, y, "[2 1] [0 258]")
	if got := must(DownloadImage(ctx, y))(t); !reflect.DeepEqual(got, grey) {
		t.Errorf("got %v", got)
	}
	_, err := DownloadImage(ctx, x.Slice(2, 0, 2))
	refused(t, err, compute.ErrInvalid, "(1, 2, 2)")
	_, err = UploadImage[uint8](ctx, c, image.White)
	refused(t, err, compute.ErrInvalid, "bounds")
}

// The texts are NumPy's.
func TestPrinting(t *testing.T) {
	data := make([]int, 2000)
	for i := range data {
		data[i] = i
	}
	x := of(t, sharedContext(t), data)
	for got, want := range map[*Array[int]]string{
		x:                                  "[   0    1    2 ... 1997 1998 1999]",
		x.Index(0, 7):                      "7",
		x.Slice(0, 0, 0):                   "[]",
		x.Slice(0, 7, 11).Reshape(2, 1, 2): "[[[ 7  8]]\n\n [[ 9 10]]]",
		x.Reshape(2, -1).T().Flip(0):       "[[ 999 1999]\n [ 998 1998]\n [ 997 1997]\n ...\n [   2 1002]\n [   1 1001]\n [   0 1000]]",
		x.Slice(0, 1000, 1016).Reshape(-1): "[1000 1001 1002 1003 1004 1005 1006 1007 1008 1009 1010 1011 1012 1013\n 1014 1015]",
	} {
		if text := fmt.Sprint(got); text != want {
			t.Errorf("got\n%s\nwant\n%s", text, want)
		}
	}
	if text := fmt.Sprintf("%02x", x.Slice(0, 9, 11)); text != "[09 0a]" {
		t.Errorf("got %s", text)
	}
	if text := x.Sum(4).String(); !strings.Contains(text, "no axis 4") {
		t.Errorf("got %s", text)
	}
}
