package cache

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestEachRefusalWarnsOnce(t *testing.T) {
	var log logBuffer
	c := openSync(t, MaxSize(10_000), log.option())
	ok(t, c.Put(sample(1, Binary)))
	makeNewer(t, c.Path(sampleKey(1)))
	for n, test := range []struct {
		text  string
		spoil func(*Entry)
	}{
		{"65536 items", func(e *Entry) { e.Inputs.Options = make([]string, 70_000) }},
		{"its metadata", func(e *Entry) { e.Note = strings.Repeat("n", maxMetadataSize) }},
		{envMax, func(e *Entry) { e.SetPart(PartBinary, noise(20_000)) }},
		{"binary is empty", func(e *Entry) { e.SetPart(PartBinary, nil) }},
		{"newer format", func(*Entry) {}},
		{"cannot write to the cache", func(*Entry) {
			ok(t, os.Remove(c.Dir()+"/tmp"))
			write(t, c.Dir()+"/tmp", nil)
		}},
	} {
		for _, label := range []string{"first", "second"} {
			e := sample(1, Binary)
			e.Label = label
			test.spoil(e)
			wantText(t, c.Put(e), test.text)
		}
		equal(t, test.text+": warnings", log.warnings(), n+1)
	}
}

func TestDamageThatCannotHealWarns(t *testing.T) {
	dir := openSync(t)
	write(t, dir.Path(sampleKey(1)), []byte("junk"))
	for mode, want := range map[Mode]int{On: 0, ReadOnly: 1} {
		var log logBuffer
		_, _, err := open(t, Dir(dir.Dir()), mode, log.option()).Lookup(t.Context(), sampleInputs(1))
		wantErr(t, err, ErrDamaged)
		equal(t, "warnings", log.warnings(), want)
	}
}

func TestAFailedUploadDoesNotHideAnOutage(t *testing.T) {
	var log logBuffer
	s := newStore()
	s.hook = func(context.Context) error { return errors.New("down") }
	c := openSync(t, Remote(s), AllowUnsigned(), longTimeout, log.option())
	ok(t, c.Put(sample(1, Binary)))
	equal(t, "warnings", log.warnings(), 1)
	_, _, err := c.Lookup(t.Context(), sampleInputs(2))
	wantErr(t, err, ErrMiss)
	equal(t, "warnings", log.warnings(), 2)
}
