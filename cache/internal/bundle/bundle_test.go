package bundle

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/clkit/clkit/cache/internal/format"
)

func TestALayerServesAgainAfterClose(t *testing.T) {
	l := &Layer{Name: "../../testdata/format1.bundle", Policy: format.Policy{Unsigned: true}}
	f, err := Open(nil, l.Name, l.Policy)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	keys, _ := f.Keys()
	if len(keys) != 2 {
		t.Fatalf("got %d keys, want 2", len(keys))
	}
	for _, k := range keys {
		if e, err := l.Entry(t.Context(), format.AnyDevice, k); err != nil || e.Key != k {
			t.Errorf("entry %x: %v", k, err)
		}
		l.Close()
	}
}

func TestAMissingBundleIsNoOrdinaryMiss(t *testing.T) {
	if _, err := Open(fstest.MapFS{}, "gone", format.Policy{}); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got error %v", err)
	}
}
