package cache

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clkit/clkit/cache/internal/format"
)

var update = flag.Bool("update", false, "write the golden files that are missing")

// golden never rewrites a file: each stands for caches that users have.
func golden(t testing.TB, name string, fresh []byte) []byte {
	path := filepath.Join("testdata", name)
	if *update && !exists(path) {
		write(t, path, fresh)
	}
	return read(t, path)
}

func goldenEntry() *Entry {
	e := sample(16, Ready)
	e.Key, e.Note, e.Host, e.Created = sampleKey(16), "note", "host", time.Unix(1_700_000_000, 5).UTC()
	e.SetPart("unknown", bytes.Repeat([]byte("optional "), 100))
	return e
}

func encoded(t failer, e *Entry) []byte {
	t.Helper()
	data, err := (&format.Entry{Info: e.stored(), Parts: e.parts}).Encode()
	ok(t, err)
	return data
}

func decoded(t failer, data []byte, k Key) *Entry {
	t.Helper()
	e, err := format.DecodeEntry(data, k)
	ok(t, err)
	return entryOf(e)
}

func TestLargeFilesAreRefusedInLittleMemory(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	for _, size := range []int64{32 << 20, format.MaxEntrySize + 1} {
		ok(t, os.Truncate(c.Path(sampleKey(1)), size))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := c.Get(sampleKey(1))
		runtime.ReadMemStats(&after)
		wantErr(t, err, ErrDamaged)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("a file of %d bytes allocated %d", size, used)
		}
	}
}

func sameEntry(t failer, got, want *Entry) {
	t.Helper()
	info := got.Info
	info.Size, info.RawSize = 0, 0
	gotJSON, err := json.Marshal(info)
	ok(t, err)
	wantJSON, err := json.Marshal(want.Info)
	ok(t, err)
	equal(t, "info", string(gotJSON), string(wantJSON))
	equal(t, "parts", len(got.parts), len(want.parts))
	for name := range want.parts {
		equal(t, name, part(t, got, Part(name)), part(t, want, Part(name)))
	}
}

func TestGoldenKeys(t *testing.T) {
	equal(t, "key", sampleKey(16).String(), "5e685284134dc4ae1d51ac8f8901db1decd8965f77f72e61edd0ec9747ef5cfb")
	equal(t, "record id", Digest(recordID(sampleRef(16), format.AnyDevice)).String(), "da4108c9342d95270cf9f5a8a47b5e66e6a80646da0479d7b531c6ce88fe7ed6")
}

func TestGoldenFiles(t *testing.T) {
	want := goldenEntry()
	data := golden(t, "format1.entry", encoded(t, want))
	e := decoded(t, data, want.Key)
	sameEntry(t, e, want)
	equal(t, "a clone encodes alike", bytes.Equal(encoded(t, e.Clone()), data), true)

	rec := format.Record{Ref: format.Ref(sampleRef(16)), Key: want.Key, Source: want.Inputs.Source}
	data = golden(t, "format1.name", rec.Encode())
	gotRec, err := format.DecodeRecord(data)
	ok(t, err)
	equal(t, "record is alike", reflect.DeepEqual(gotRec, rec) && bytes.Equal(data, rec.Encode()), true)

	l := format.Ledger{Scanned: true, Size: 1, Added: 2, Counts: format.Counts{Hits: 3, Misses: 4, Saved: 5}}
	gotLedger, err := format.DecodeLedger(golden(t, "format1.ledger", l.Encode()))
	ok(t, err)
	equal(t, "ledger", gotLedger, l)
}

func TestKeyCoversEveryInput(t *testing.T) {
	seen := map[Key]string{sampleKey(1): "nothing"}
	for name, change := range map[string]func(*Inputs){
		"version":          func(in *Inputs) { in.Version = "13" },
		"source":           func(in *Inputs) { in.Source[31]++ },
		"option order":     func(in *Inputs) { in.Options[0], in.Options[1] = in.Options[1], in.Options[0] },
		"joined options":   func(in *Inputs) { in.Options = []string{strings.Join(in.Options, "")} },
		"empty option":     func(in *Inputs) { in.Options = append(in.Options, "") },
		"platform":         func(in *Inputs) { in.Fingerprint.Platform += "x" },
		"platform version": func(in *Inputs) { in.Fingerprint.PlatformVersion += "x" },
		"device":           func(in *Inputs) { in.Fingerprint.Device += "x" },
		"device version":   func(in *Inputs) { in.Fingerprint.DeviceVersion += "x" },
		"driver":           func(in *Inputs) { in.Fingerprint.Driver += "x" },
		"trait":            func(in *Inputs) { in.Fingerprint.Traits["arch"] = "arm64" },
		"empty setting":    func(in *Inputs) { in.Fingerprint.Settings["X"] = "" },
		"swapped maps":     func(in *Inputs) { f := &in.Fingerprint; f.Traits, f.Settings = f.Settings, f.Traits },
	} {
		in := sampleInputs(1)
		change(&in)
		if other, clash := seen[in.Key()]; clash {
			t.Errorf("changing %s gives the same key as changing %s", name, other)
		}
		seen[in.Key()] = name
	}
	in := sampleInputs(1)
	in.Files = nil
	equal(t, "key without files", in.Key(), sampleKey(1))
}

func TestInfoAsJSON(t *testing.T) {
	want := goldenEntry().Info
	data, err := json.Marshal(want)
	ok(t, err)
	equal(t, "state is a word", bytes.Contains(data, []byte(`"state":"ready"`)), true)
	var got Info
	ok(t, json.Unmarshal(data, &got))
	equal(t, "round trip", reflect.DeepEqual(got, want), true)
	wantText(t, new(Key).UnmarshalText([]byte("abcd")), "64 hexadecimal")
	wantText(t, new(State).UnmarshalText([]byte("done")), "pending")
}

func TestAnyEntrySurvivesEncoding(t *testing.T) {
	text := rapid.String()
	rapid.Check(t, func(t *rapid.T) {
		e := &Entry{Info: Info{
			Label: text.Draw(t, "label"), Note: strings.Repeat("n", rapid.IntRange(0, 8<<10).Draw(t, "note")),
			Inputs:      rapid.Make[Inputs]().Draw(t, "inputs"),
			Kernels:     rapid.SliceOf(text).Draw(t, "kernels"),
			CompileTime: time.Duration(rapid.Int64().Draw(t, "time")),
			Created:     time.Unix(0, rapid.Int64().Draw(t, "created")).UTC(),
		}}
		e.Key = e.Inputs.Key()
		for name, data := range rapid.MapOfN(text, rapid.SliceOf(rapid.Byte()), 0, 4).Draw(t, "parts") {
			e.SetPart(Part(name), bytes.Repeat(data, rapid.IntRange(1, 5000).Draw(t, "repeats")))
		}
		data := encoded(t, e)
		got := decoded(t, data, e.Key)
		sameEntry(t, got, e)
		info, err := format.DecodeInfo(bytes.NewReader(data), int64(len(data)), e.Key)
		ok(t, err)
		equal(t, "listing agrees", reflect.DeepEqual(infoOf(info), got.Info), true)
	})
}
