package build_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/build"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/testenv"
)

// junk is refused by every driver, and is long enough that none reads past its end.
var junk = bytes.Repeat([]byte("no driver takes this. "), 100)

// run is a whole process that builds the request. It returns the entry that it leaves.
func run(t *testing.T, dir string, exporter driver.Exporter, want build.Origin) *cache.Entry {
	t.Helper()
	p := start(t, dir, exporter)
	p.build(want)
	p.close()
	return p.entry()
}

// expect checks an entry's state, whether it has machine code, and its note.
func expect(t *testing.T, e *cache.Entry, state cache.State, machineCode bool, note string) {
	t.Helper()
	if e.State != state || e.Has(cache.PartBinary) != (state != cache.Pending) || e.Has(cache.PartMachineCode) != machineCode ||
		!strings.HasPrefix(e.Note, note) || note == "" && e.Note != "" {
		t.Errorf("the entry is %v, machine code %v, note %q; want %v, %v, %q", e.State, e.Has(cache.PartMachineCode), e.Note, state, machineCode, note)
	}
}

func (f *fakeAssembler) expectCalls(t *testing.T, exports, attempts int32) {
	t.Helper()
	if f.exports.Load() != exports || f.attempts.Load() != attempts {
		t.Errorf("%d exports and %d assemblies, want %d and %d", f.exports.Load(), f.attempts.Load(), exports, attempts)
	}
}

// spoil puts junk in parts of the request's entry.
func spoil(t *testing.T, dir string, parts ...cache.Part) {
	t.Helper()
	p := start(t, dir, new(fakeExporter))
	e := p.entry().Clone()
	for _, part := range parts {
		e.SetPart(part, junk)
	}
	check(t, p.Cache.Replace(e))
}

func TestPTXIsStoredAtOnceAndAssembledInTheBackground(t *testing.T) {
	dir, nvidia := testenv.CacheDir(t), &fakeAssembler{hold: make(chan struct{})}
	p := start(t, dir, nvidia)
	p.build(build.Compiled)
	first := p.entry()
	close(nvidia.hold)
	expect(t, first, cache.Binary, false, "")
	p.close()
	expect(t, p.entry(), cache.Ready, true, "")
	nvidia.expectCalls(t, 1, 1)

	spoil(t, dir, cache.PartBinary) // so a hit shows that it took the machine code
	expect(t, run(t, dir, nvidia, build.FromDisk), cache.Ready, true, "")
	nvidia.expectCalls(t, 1, 1)
}

func TestMissingAssemblerIsLeftToTheNextMachine(t *testing.T) {
	dir, without, with := testenv.CacheDir(t), &fakeAssembler{missing: true}, new(fakeAssembler)
	for _, origin := range []build.Origin{build.Compiled, build.FromDisk} {
		expect(t, run(t, dir, without, origin), cache.Binary, false, "no machine code: NVIDIA's assembler is not available")
		without.expectCalls(t, 1, 1)
	}
	expect(t, run(t, dir, with, build.FromDisk), cache.Ready, true, "")
	with.expectCalls(t, 0, 1)
}

func TestRefusedAssemblyIsRememberedUntilStore(t *testing.T) {
	dir, later := testenv.CacheDir(t), new(fakeAssembler)
	expect(t, run(t, dir, &fakeAssembler{refusal: errors.New("odd option")}, build.Compiled), cache.Binary, false, "no machine code: odd option")
	expect(t, run(t, dir, later, build.FromDisk), cache.Binary, false, "no machine code: odd option")
	check(t, start(t, dir, later, cache.ReadOnly).build(build.FromDisk).Store())
	later.expectCalls(t, 0, 0)

	p := start(t, dir, later)
	check(t, p.build(build.FromDisk).Store())
	expect(t, p.entry(), cache.Ready, true, "")
	later.expectCalls(t, 0, 1)
}

func TestRejectedMachineCodeFallsBackOnPTX(t *testing.T) {
	dir, later := testenv.CacheDir(t), new(fakeAssembler)
	run(t, dir, new(fakeAssembler), build.Compiled)
	spoil(t, dir, cache.PartMachineCode)
	for range 2 {
		expect(t, run(t, dir, later, build.FromDisk), cache.Binary, false, "no machine code: ")
	}
	later.expectCalls(t, 0, 0)
}

func TestRejectedEntryIsReplacedThoughItWasReady(t *testing.T) {
	dir := testenv.CacheDir(t)
	run(t, dir, new(fakeAssembler), build.Compiled)
	spoil(t, dir, cache.PartMachineCode, cache.PartBinary)
	expect(t, run(t, dir, new(fakeAssembler), build.Compiled), cache.Ready, true, "")
	spoil(t, dir, cache.PartMachineCode, cache.PartBinary)
	expect(t, run(t, dir, &fakeExporter{cost: time.Hour}, build.Compiled), cache.Ready, false, "")
	run(t, dir, new(fakeExporter), build.FromDisk)
}

func TestReadOnlyCacheAssemblesNothing(t *testing.T) {
	dir, reader := testenv.CacheDir(t), new(fakeAssembler)
	run(t, dir, &fakeAssembler{missing: true}, build.Compiled)
	p := start(t, dir, reader, cache.ReadOnly)
	if err := p.build(build.FromDisk).Store(); !errors.Is(err, errs.ErrUncacheable) {
		t.Errorf("Store: %v", err)
	}
	p.close()
	reader.expectCalls(t, 0, 0)
}

func TestOnlyMachineCodeIsAddedToABundlesEntry(t *testing.T) {
	dir := testenv.CacheDir(t)
	key := run(t, dir, &fakeAssembler{missing: true}, build.Compiled).Key
	var exported bytes.Buffer
	must(start(t, dir, new(fakeExporter)).Cache.Export(t.Context(), &exported, func(cache.Info) bool { return true }))(t)
	bundle := cache.Bundle(fstest.MapFS{"bundle": {Data: exported.Bytes()}}, "bundle")

	p := start(t, testenv.CacheDir(t), &fakeExporter{cost: time.Millisecond, variants: true}, bundle)
	p.build(build.FromBundle).Launched.Store(true)
	p.close()
	if _, err := os.Stat(p.Cache.Path(key)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory has the entry: %v", err)
	}

	p = start(t, testenv.CacheDir(t), new(fakeAssembler), bundle)
	p.build(build.FromBundle)
	p.close()
	expect(t, p.entry(), cache.Ready, true, "")
}

func TestSlowExportWaitsForCloseAndGainsVariants(t *testing.T) {
	dir, pocl := testenv.CacheDir(t), &fakeExporter{cost: time.Millisecond, variants: true}
	p := start(t, dir, pocl)
	p.build(build.Compiled)
	expect(t, p.entry(), cache.Pending, false, "")
	p.close()
	expect(t, p.entry(), cache.Binary, false, "")
	expect(t, run(t, dir, pocl, build.FromDisk), cache.Binary, false, "")

	p = start(t, dir, pocl)
	p.build(build.FromDisk).Launched.Store(true)
	p.close()
	expect(t, p.entry(), cache.Ready, false, "")
	if n := pocl.exports.Load(); n != 2 {
		t.Errorf("%d exports, want 2", n)
	}
}

func TestFailedExportLeavesAPendingEntry(t *testing.T) {
	dir := testenv.CacheDir(t)
	expect(t, run(t, dir, &fakeExporter{failure: errors.New("no binary")}, build.Compiled), cache.Pending, false, "")
	expect(t, run(t, dir, new(fakeExporter), build.Compiled), cache.Ready, false, "")
}

func TestProgramWithVariablesIsCopiedForLaterCallers(t *testing.T) {
	for _, variables := range []bool{false, true} {
		p := start(t, testenv.CacheDir(t), &fakeAssembler{fakeExporter: fakeExporter{variables: variables}})
		if shared := p.build(build.Compiled).Handle == p.build(build.FromMemory).Handle; shared == variables {
			t.Errorf("with variables: %v; shared: %v", variables, shared)
		}
	}
}
