package names

import (
	"path/filepath"
	"testing"

	"github.com/clkit/clkit/cache/internal/disk"
	"github.com/clkit/clkit/cache/internal/format"
	"github.com/clkit/clkit/cache/internal/warn"
)

var blur = format.Ref{Name: "blur"}

func newTable(t *testing.T) *Table {
	return &Table{Dir: disk.New(filepath.Join(t.TempDir(), "cache"), false, false, new(warn.Log))}
}

func build(t *testing.T, table *Table, device string, source byte) format.Record {
	t.Helper()
	rec := format.NewRecord(blur, format.Inputs{Source: format.Digest{source}, Fingerprint: format.Fingerprint{Device: device}}, format.Built)
	if changed, err := table.Record(rec); !changed || err != nil {
		t.Fatalf("Record = %v, %v", changed, err)
	}
	return rec
}

func TestADeviceWithoutABuildGetsTheLatest(t *testing.T) {
	table := newTable(t)
	a, b := build(t, table, "A", 1), build(t, table, "B", 2)
	for device, want := range map[format.Digest]format.Digest{a.Device: a.Key, b.Device: b.Key, {9}: b.Key} {
		if got, err := table.Resolve(blur, device); got != want || err != nil {
			t.Errorf("device %x got %x, %v", device, got, err)
		}
	}
}

func TestARetiredNameKeepsItsSource(t *testing.T) {
	table := newTable(t)
	old, latest := build(t, table, "A", 1), build(t, table, "A", 2)
	if err := table.Retire(t.Context(), func(format.Digest, string) bool { return true }); err != nil {
		t.Fatal(err)
	}
	if changed, err := table.Restore(old); changed || err != nil {
		t.Errorf("restoring older code gave %v, %v", changed, err)
	}
	if got, err := table.Get(blur, latest.Device); err != nil || !got.Retired() || got.Source != latest.Source {
		t.Errorf("got %+v, %v", got, err)
	}
}
