package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func wantDamage(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrDamaged) {
		t.Fatalf("got error %v, want damage", err)
	}
}

// golden reads one of the files that package cache's tests compare its output with.
func golden(t testing.TB, kind string) []byte {
	data, err := os.ReadFile("../../testdata/format1." + kind)
	ok(t, err)
	return data
}

func goldenEntry(t testing.TB) *Entry {
	data := golden(t, "entry")
	e, err := DecodeEntry(data, Digest(data[entryHead:]))
	ok(t, err)
	return e
}

func TestEveryFlipAndCutIsDamage(t *testing.T) {
	e, good := goldenEntry(t), golden(t, "entry")
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 2
		for _, data := range [][]byte{flipped, good[:i]} {
			_, err := DecodeEntry(data, e.Key)
			wantDamage(t, err)
			if len(data) < len(good) || int64(i) < metadataEnd(good) {
				_, err = DecodeInfo(bytes.NewReader(data), int64(len(data)), e.Key)
				wantDamage(t, err)
			}
		}
	}
}

func TestAnEntryMustHaveTheKeyOfItsInputs(t *testing.T) {
	e := goldenEntry(t)
	e.Key[0]++
	if _, err := DecodeEntry(joinEntry(encodeMetadata(e.Info, nil)), e.Key); err == nil || !strings.Contains(err.Error(), "another key") {
		t.Errorf("got error %v", err)
	}
}

func TestFalseSizesAreRefusedInLittleMemory(t *testing.T) {
	e, noise := goldenEntry(t), make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	small, err := compress(noise)
	ok(t, err)
	bomb, err := compress(make([]byte, 32<<20))
	ok(t, err)
	claim := func(packed []byte, rawSize int) []byte {
		return joinEntry(encodeMetadata(e.Info, []extent{{PartBinary, rawSize, len(packed)}}), packed)
	}
	for i, file := range [][]byte{
		claim(small, maxRawSize+1), claim(small, maxRawSize), claim(small, -1), claim(small[:10], maxRawSize), claim(bomb, 100),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := DecodeEntry(file, e.Key)
		if err == nil {
			err = got.Parts.Verify()
		}
		runtime.ReadMemStats(&after)
		wantDamage(t, err)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("case %d allocated %d bytes", i, used)
		}
	}
}

func FuzzReaders(f *testing.F) {
	key := goldenEntry(f).Key
	named, err := DecodeRecord(golden(f, "name"))
	ok(f, err)
	for _, kind := range []string{"entry", "name", "ledger"} {
		f.Add(golden(f, kind), true)
		f.Add(golden(f, kind), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, fixSums bool) {
		if fixSums && len(data) >= entryHead+trailerSize {
			data = bytes.Clone(data)
			if end := metadataEnd(data); magic(data[:magicSize]) == entryMagic && end <= int64(len(data)) {
				binary.LittleEndian.PutUint32(data[envelopeHead+4:], crc32.ChecksumIEEE(data[entryHead:end]))
			}
			data = seal(data[:len(data)-trailerSize])
		}
		if rec, err := DecodeRecord(data); err == nil && rec.Ref.ID(rec.Device) == named.Ref.ID(AnyDevice) && rec.Ref.Name != "app/blur" {
			t.Fatalf("the record is of %q", rec.Ref.Name)
		}
		if _, err := DecodeLedger(data); err == nil && len(data) != ledgerSize {
			t.Fatalf("accepted a ledger of %d bytes", len(data))
		}
		_, infoErr := DecodeInfo(bytes.NewReader(data), int64(len(data)), key)
		e, err := DecodeEntry(data, key)
		if err != nil {
			return
		}
		ok(t, infoErr)
		if e.Inputs.Key() != key {
			t.Fatal("accepted an entry of another key")
		}
		for name, p := range e.Parts {
			if raw, err := e.Parts.Get(name); err == nil && len(raw) != p.rawSize {
				t.Fatalf("part %q has %d bytes, not %d", name, len(raw), p.rawSize)
			}
		}
	})
}

// FuzzBundle seals the index that it is given, or checksums would stop every input.
func FuzzBundle(f *testing.F) {
	good := golden(f, "bundle")
	s, err := decodeSignature(good[len(good)-signatureSize:], maxIndexSize)
	ok(f, err)
	start := len(good) - signatureSize - int(s.size)
	f.Add(good[:start], good[start:len(good)-signatureSize-trailerSize])
	f.Fuzz(func(t *testing.T, members, index []byte) {
		index = seal(bytes.Clone(index))
		for _, data := range [][]byte{members, slices.Concat(members, index, Sign(index, nil))} {
			b, err := ReadBundle(bytes.NewReader(data), int64(len(data)), Policy{Unsigned: true})
			if err != nil {
				if !Refused(err) {
					t.Fatal(err)
				}
				continue
			}
			for _, n := range b.names {
				b.record(n)
			}
			for _, m := range b.members {
				if e, err := b.Entry(m.key); err == nil && e.Inputs.Key() != m.key || err != nil && !Refused(err) {
					t.Fatalf("member %x: %v", m.key, err)
				}
			}
		}
	})
}
