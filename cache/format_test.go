package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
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
	data, err := encodeEntry(e)
	ok(t, err)
	return data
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
		equal(t, string(name), part(t, got, name), part(t, want, name))
	}
}

func TestGoldenKeys(t *testing.T) {
	equal(t, "key", sampleKey(16).String(), "5e685284134dc4ae1d51ac8f8901db1decd8965f77f72e61edd0ec9747ef5cfb")
	equal(t, "record id", recordID(sampleRef(16), anyDevice).String(), "da4108c9342d95270cf9f5a8a47b5e66e6a80646da0479d7b531c6ce88fe7ed6")
}

func TestGoldenFiles(t *testing.T) {
	want := goldenEntry()
	data := golden(t, "format1.entry", encoded(t, want))
	e, err := decodeEntry(data, want.Key)
	ok(t, err)
	sameEntry(t, e, want)
	equal(t, "a clone encodes alike", bytes.Equal(encoded(t, e.Clone()), data), true)

	rec := record{ref: sampleRef(16), key: want.Key, source: want.Inputs.Source}
	data = golden(t, "format1.name", rec.encode())
	gotRec, err := decodeRecord(data, recordID(rec.ref, anyDevice))
	ok(t, err)
	equal(t, "record is alike", reflect.DeepEqual(gotRec, rec) && bytes.Equal(data, rec.encode()), true)

	l := ledger{scanned: true, size: 1, added: 2, tally: tally{3, 4, 5}}
	gotLedger, err := decodeLedger(golden(t, "format1.ledger", l.encode()))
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
			Label: text.Draw(t, "label"), Note: strings.Repeat("n", rapid.IntRange(0, 2*usualMetadataSize).Draw(t, "note")),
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
		got, err := decodeEntry(data, e.Key)
		ok(t, err)
		sameEntry(t, got, e)
		info, err := decodeInfo(bytes.NewReader(data), int64(len(data)), e.Key)
		ok(t, err)
		equal(t, "listing agrees", reflect.DeepEqual(info, got.Info), true)
	})
}

func TestEveryFlipAndCutIsDamage(t *testing.T) {
	e := goldenEntry()
	good := encoded(t, e)
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 2
		for _, data := range [][]byte{flipped, good[:i]} {
			_, err := decodeEntry(data, e.Key)
			wantErr(t, err, ErrDamaged)
			if len(data) < len(good) || int64(i) < metadataEnd(good) {
				_, err = decodeInfo(bytes.NewReader(data), int64(len(data)), e.Key)
				wantErr(t, err, ErrDamaged)
			}
		}
	}
}

func TestFalseSizesAreRefusedInLittleMemory(t *testing.T) {
	c, e := openSync(t), goldenEntry()
	small, err := compress(noise(20_000))
	ok(t, err)
	bomb, err := compress(make([]byte, 32<<20))
	ok(t, err)
	claim := func(packed []byte, rawSize int) func() {
		return func() {
			write(t, c.Path(e.Key), assembleEntry(encodeMetadata(e.Info, []extent{{PartBinary, rawSize, len(packed)}}), packed))
		}
	}
	grow := func(size int64) func() { return func() { ok(t, os.Truncate(c.Path(e.Key), size)) } }
	for i, spoil := range []func(){
		claim(small, maxRawSize+1), claim(small, maxRawSize), claim(small, -1), claim(small[:10], maxRawSize), claim(bomb, 100),
		grow(2 * streamedCheckSize), grow(maxEntrySize + 1),
	} {
		spoil()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantErr(t, c.verifyEntry(e.Key), ErrDamaged)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("case %d allocated %d bytes", i, used)
		}
	}
}

func FuzzReaders(f *testing.F) {
	key, id := sampleKey(16), recordID(sampleRef(16), anyDevice)
	for _, name := range []string{"format1.entry", "format1.name", "format1.ledger"} {
		f.Add(read(f, filepath.Join("testdata", name)), true)
		f.Add(read(f, filepath.Join("testdata", name)), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, fixSums bool) {
		if fixSums && len(data) >= entryHead+trailerSize {
			data = bytes.Clone(data)
			if end := metadataEnd(data); magic(data[:magicSize]) == entryMagic && end <= int64(len(data)) {
				binary.LittleEndian.PutUint32(data[envelopeHead+4:], crc32.ChecksumIEEE(data[entryHead:end]))
			}
			data = resealed(data)
		}
		if rec, err := decodeRecord(data, id); err == nil {
			equal(t, "name", rec.ref.Name, "app/blur")
		}
		if _, err := decodeLedger(data); err == nil {
			equal(t, "ledger size", len(data), ledgerSize)
		}
		_, infoErr := decodeInfo(bytes.NewReader(data), int64(len(data)), key)
		e, err := decodeEntry(data, key)
		if err != nil {
			return
		}
		ok(t, infoErr)
		equal(t, "key", e.Inputs.Key(), key)
		for name, content := range e.parts {
			if raw, err := e.Part(name); err == nil {
				equal(t, "size", len(raw), content.rawSize)
			}
		}
	})
}
