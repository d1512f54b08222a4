package cache

import (
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/cache/internal/format"
)

//go:embed testdata/format1.bundle
var goldenBundle embed.FS

func TestGoldenBundle(t *testing.T) {
	const name = "testdata/format1.bundle"
	c := open(t, Bundle(goldenBundle, name), trustUs)
	wantName(t, c, "A", "v1 for A", TierBundle)
	wantName(t, c, "B", "v1 for B", TierBundle)
	wantName(t, c, "C", "v1", TierBundle)
	if exists(c.Dir()) {
		t.Error("a bundle's hit wrote to the directory")
	}

	// Through an import, so that the parts are not compressed again.
	c = open(t, SignWith(ours))
	done, err := c.Import(t.Context(), nil, name)
	ok(t, err)
	equal(t, "imported", done, Transferred{Entries: 2, Names: 2, Bytes: done.Bytes})
	if !bytes.Equal(export(t, c), read(t, name)) {
		t.Error("the format has changed")
	}
	wantName(t, c, "C", "v1", TierDisk)
	e := get(t, c, variant("A", "v1", Binary).Inputs.Key())
	equal(t, "an imported entry's host", e.Host, "")
	done, err = c.Import(t.Context(), goldenBundle, name)
	ok(t, err)
	equal(t, "imported again", done, Transferred{Present: 2})
}

func TestExportIsReproducible(t *testing.T) {
	a, b := variant("A", "v1", Binary), variant("B", "v1", Ready)
	first := export(t, with(t, open(t, SignWith(ours)), a, b))
	a.Host, a.Created, a.CompileTime = "elsewhere", time.Unix(5, 0), time.Hour
	if !bytes.Equal(first, export(t, with(t, open(t, SignWith(ours)), b, a))) {
		t.Error("the bundles differ")
	}
}

func TestExportChoosesAndCounts(t *testing.T) {
	c := with(t, open(t), variant("A", "v1", Binary), variant("B", "v1", Pending), variant("C", "v1", Ready))
	notC := func(i Info) bool {
		return i.Name() == blurName.Name && slices.Contains([]string{"A", "B"}, i.Inputs.Fingerprint.Device)
	}
	done, err := c.Export(t.Context(), io.Discard, notC)
	ok(t, err)
	equal(t, "exported", done, Transferred{Entries: 1, Names: 1, Pending: 1, Bytes: done.Bytes})

	write(t, c.Path(variant("C", "v1", Ready).Inputs.Key()), []byte("junk"))
	_, err = c.Export(t.Context(), io.Discard, notC)
	ok(t, err)
	_, err = c.Export(t.Context(), io.Discard, nil)
	wantErr(t, err, ErrDamaged)
}

func TestBundleWithoutSource(t *testing.T) {
	full := with(t, open(t), variant("A", "v1", Binary), variant("B", "v1", Binary))
	bundle := Bundle(asFS(export(t, open(t, Dir(full.Dir()), OmitSource()))))
	for _, mode := range []Mode{On, Off, ReadOnly, Refresh} {
		c := open(t, bundle, mode)
		e, _, err := c.LookupName(t.Context(), blurName, deviceNamed("A"))
		ok(t, err)
		equal(t, "source and log", part(t, e, PartSource)+part(t, e, PartLog), "")
		_, _, err = c.LookupName(t.Context(), blurName, deviceNamed("C"))
		wantErr(t, err, ErrMiss, fs.ErrNotExist)
		wantText(t, err, "A (NVIDIA CUDA, driver 580.159)")
		wantText(t, err, "B (NVIDIA CUDA, driver 580.159)")
	}
	alike := deviceNamed("A")
	alike.Settings["FAST_MATH"] = "1"
	_, _, err := open(t, bundle).LookupName(t.Context(), blurName, alike)
	wantText(t, err, "FAST_MATH")
}

func TestBundleSignatures(t *testing.T) {
	e := variant("A", "v1", Binary)
	signed := export(t, with(t, open(t, SignWith(ours)), e))
	start := len(signed) - signatureSize - int(binary.LittleEndian.Uint64(signed[len(signed)-signatureSize+envelopeHead:]))
	renamed := resealed(bytes.Replace(signed[start:len(signed)-signatureSize], []byte("app/blur"), []byte("app/evil"), 1))
	patched := resealed(bytes.Replace(signed[envelopeHead:start], []byte("v1 for A"), []byte("v6 for A"), 1))
	for name, test := range map[string]struct {
		data []byte
		want error
		text string
	}{
		"unsigned":      {export(t, with(t, open(t), e)), ErrUnsigned, "unsigned"},
		"stranger":      {export(t, with(t, open(t, SignWith(theirs)), e)), ErrBadSignature, "unknown signer"},
		"other name":    {slices.Concat(signed[:start], renamed, signed[len(signed)-signatureSize:]), ErrBadSignature, "altered"},
		"other content": {slices.Concat(signed[:envelopeHead], patched, signed[start:]), ErrBadSignature, "altered"},
		"truncated":     {signed[:len(signed)-1], ErrDamaged, "cut short"},
		"no bundle":     {[]byte("version https://git-lfs"), ErrDamaged, "not a clkit bundle"},
	} {
		t.Run(name, func(t *testing.T) {
			var log logBuffer
			c := open(t, Bundle(asFS(test.data)), trustUs, log.option())
			_, _, lookupErr := c.Lookup(t.Context(), e.Inputs)
			_, _, nameErr := c.LookupName(t.Context(), blurName, e.Inputs.Fingerprint)
			fsys, file := asFS(test.data)
			_, importErr := c.Import(t.Context(), fsys, file)
			for _, err := range []error{lookupErr, nameErr, importErr} {
				wantErr(t, err, test.want)
				wantText(t, err, test.text)
			}
			equal(t, "warnings", log.warnings(), 1)
			wantText(t, errors.New(log.String()), test.text)
			equal(t, "files", len(filesUnder(t, c.Dir())), 0)
		})
	}
}

func TestEveryDamagedBundleIsRefusedWhole(t *testing.T) {
	good, c := read(t, "testdata/format1.bundle"), open(t)
	for at := range good {
		flipped := bytes.Clone(good)
		flipped[at] ^= 1
		for _, data := range [][]byte{flipped, good[:at]} {
			fsys, name := asFS(data)
			if _, err := c.Import(t.Context(), fsys, name); !format.Refused(err) {
				t.Fatalf("damage at byte %d gave the error %v", at, err)
			}
		}
	}
	equal(t, "files", len(filesUnder(t, c.Dir())), 0)
}

func TestImportStaysInsideTheCache(t *testing.T) {
	from, e := open(t), variant("../A", "v1", Binary)
	e.Label = "../../label"
	e.SetPart("../part", []byte("x"))
	ok(t, from.Put(e))
	ok(t, from.Record(Ref{Name: "../../name"}, e.Inputs))
	root := t.TempDir()
	c := openSync(t, Dir(filepath.Join(root, "a", "b", "cache")))
	fsys, name := asFS(export(t, from))
	_, err := c.Import(t.Context(), fsys, name)
	ok(t, err)
	equal(t, "files", len(filesUnder(t, root)), len(filesUnder(t, c.Dir())))

	for option, text := range map[Option]string{ReadOnly: "writes nothing", Off: "writes nothing"} {
		_, err = open(t, option).Import(t.Context(), fsys, name)
		wantText(t, err, text)
	}
	_, err = open(t, MaxSize(100)).Import(t.Context(), fsys, name)
	wantText(t, err, envMax)
}

// A meteredFS counts the bytes read, and can hide ReadAt.
type meteredFS struct {
	fs.FS
	bytes      *int
	sequential bool
}

type meteredFile struct {
	fs.File
	bytes *int
}

func (m meteredFS) Open(name string) (fs.File, error) {
	f, err := m.FS.Open(name)
	if m.sequential {
		return struct{ fs.File }{f}, err
	}
	return meteredFile{f, m.bytes}, err
}

func (f meteredFile) ReadAt(p []byte, at int64) (int, error) {
	*f.bytes += len(p)
	return f.File.(io.ReaderAt).ReadAt(p, at)
}

func TestBundleReadsOnlyWhatIsAsked(t *testing.T) {
	large := variant("B", "v1", Binary)
	large.SetPart(PartBinary, noise(100_000))
	fsys, name := asFS(export(t, with(t, open(t), variant("A", "v1", Binary), large)))
	var n int
	wantName(t, open(t, Bundle(meteredFS{fsys, &n, false}, name)), "A", "v1 for A", TierBundle)
	if n == 0 || n > 10_000 {
		t.Errorf("read %d bytes", n)
	}
	wantName(t, open(t, Bundle(meteredFS{fsys, &n, true}, name)), "A", "v1 for A", TierBundle)
}

func TestLayersFromTheEnvironment(t *testing.T) {
	dir, file := with(t, open(t), variant("A", "v1", Binary)), filepath.Join(t.TempDir(), "a bundle")
	write(t, file, export(t, with(t, open(t), variant("B", "v1", Binary))))
	t.Setenv(envLayers, strings.Join([]string{dir.Dir(), "", file}, string(os.PathListSeparator)))
	c := open(t)
	wantName(t, c, "A", "v1 for A", TierDisk)
	wantName(t, c, "B", "v1 for B", TierBundle)

	t.Setenv(envLayers, file+"s")
	_, err := Open()
	wantText(t, err, envLayers)
	t.Setenv(envLayers, "")
	_, _, err = open(t, Bundle(nil, file+"s"), Layer(file+"d")).Lookup(t.Context(), sampleInputs(0))
	wantText(t, err, "a bundles: cannot be read")
	wantText(t, err, "a bundled: it does not exist")
}
