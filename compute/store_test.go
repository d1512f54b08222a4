package compute_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/internal/testfs"
)

func onlyOnPlatform(t *testing.T, platform string) {
	t.Helper()
	if !testenv.Is(t, platform) {
		t.Skipf("only for %s", platform)
	}
}

func (u cacheUser) replaceEntry(e *cache.Entry) {
	u.Helper()
	store := must(cache.Open(cache.Dir(u.dir)))(u)
	check(u, errors.Join(store.Replace(e), store.Close()))
}

func (u cacheUser) entryOf(src compute.Source) *cache.Entry {
	u.Helper()
	c := u.open()
	return must(c.Cache().Get(must(c.Keys(src))(u)[0]))(u)
}

func TestRejectedBinaryIsReplaced(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	e := u.warm(src).Clone()
	e.State = cache.Ready
	e.SetPart(cache.PartMachineCode, nil)
	e.SetPart(cache.PartBinary, []byte(strings.Repeat("no driver takes this. ", 100)))
	u.replaceEntry(e)
	p := must(u.open(cache.ReadOnly).Build(t.Context(), src))(t)
	if err := p.Store(t.Context()); !errors.Is(err, compute.ErrUncacheable) || strings.Contains(string(must(p.Binaries(t.Context()))(t)[0]), "no driver") {
		t.Errorf("the rejected entry came back; Store: %v", err)
	}
	u.build(src, compute.Compiled, 1)
	u.build(src, compute.FromDisk, 1)
}

func TestTimeSavedLeavesOutTheLoad(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	e := u.warm(src).Clone()
	e.CompileTime = time.Hour
	u.replaceEntry(e)
	u.build(src, compute.FromDisk, 1)
	coarse := runtime.GOOS == "windows" // a load can end within one tick of its clock
	if saved := u.stats().Saved; saved > time.Hour || saved == time.Hour && !coarse || saved < time.Hour/2 {
		t.Errorf("a hit on an hour's compile saved %v", saved)
	}
}

func TestDamagedEntryHeals(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1"), Name: "n"}
	path := u.open().Cache().Path(u.warm(src).Key)
	other := u.open().Cache().Path(u.warm(compute.Source{Code: answerCode("", "2")}).Key)
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:len(b)*2/3] },
		func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		func([]byte) []byte { return must(os.ReadFile(other))(t) },
	} {
		check(t, os.WriteFile(path, damage(must(os.ReadFile(path))(t)), 0o600))
		if _, err := u.open().Load(t.Context(), compute.Ref{Name: "n"}); !errors.Is(err, cache.ErrDamaged) {
			t.Errorf("Load: %v", err)
		}
		u.build(src, compute.Compiled, 1)
		u.build(src, compute.FromDisk, 1)
	}
}

func TestUnusableDirectoryCostsOneWarning(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1"), Name: "n"}
	u.warm(src)
	check(t, testfs.Expose(u.dir))
	for _, dir := range []string{u.dir, filepath.Join(saveFile(t, filepath.Join(t.TempDir(), "file"), ""), "cache")} {
		log := new(transcript)
		c := testenv.Context(t, compute.WithCache(cache.Dir(dir)), log.at(slog.LevelWarn))
		p := must(c.Build(t.Context(), src))(t)
		u.expect(c, p, compute.Compiled, 1)
		u.expect(c, must(c.Load(t.Context(), compute.Ref{Name: "n"}))(t), compute.FromMemory, 1)
		if p.Store(t.Context()) == nil {
			t.Error("Store claims to have stored")
		}
		check(t, c.Close())
		if strings.Count(log.String(), "WARN") != 1 {
			t.Errorf("want one warning for %s, got:\n%s", dir, log)
		}
	}
	u.build(src, compute.FromDisk, 1, cache.AllowShared())
}

func TestStoreRestoresAPurgedEntry(t *testing.T) {
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1"), Name: "n"}
	u.warm(src)
	p := must(u.open().Build(t.Context(), src))(t)
	check(t, os.RemoveAll(u.dir))
	check(t, p.Store(t.Context()))
	u.load(compute.Ref{Name: "n"}, compute.FromDisk, 1)
}

func TestCloseLeavesALockedEntryToItsHolder(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the timeout of Close on the lock")
	}
	onlyOnPlatform(t, testenv.PoCL)
	u, src := newCacheUser(t), compute.Source{Code: answerCode("", "1")}
	c := u.open()
	key := must(c.Build(t.Context(), src))(t).Builds()[0].Key
	defer must(u.open().Cache().Lock(t.Context(), key))(t)()
	check(t, c.Close())
	if e := u.entryOf(src); e.State != cache.Pending {
		t.Errorf("Close outwaited the holder, and the entry is %v", e.State)
	}
}

func TestMemoryHoldsABoundedNumberOfPrograms(t *testing.T) {
	u := newCacheUser(t)
	e, c := u.warm(compute.Source{Code: answerCode("", "1")}).Clone(), u.open()
	// A version changes the key and not the code, so the variants need no compile.
	version := func(i int) compute.Source { return compute.Source{Code: answerCode("", "1"), Version: fmt.Sprint(i)} }
	before := cl.LiveObjects()
	var held *compute.Program
	for i := range 300 {
		e.Inputs.Version = version(i).Version
		check(t, c.Cache().Put(e))
		if p := must(c.Build(t.Context(), version(i)))(t); i == 0 {
			held = p
		} else {
			check(t, p.Close())
		}
	}
	if _, err := c.Lookup(version(1)); !errors.Is(err, compute.ErrNotFound) || cl.LiveObjects()-before > 280 {
		t.Errorf("%d programs are in memory; Lookup of the oldest: %v", cl.LiveObjects()-before, err)
	}
	must(c.Lookup(version(0)))(t)
	u.expect(c, held, compute.FromDisk, 1)
}

func TestPoCLExportsOnlyWhatIsCheap(t *testing.T) {
	onlyOnPlatform(t, testenv.PoCL)
	// A source that PoCL's own cache has never seen, and so holds no variants of.
	u, small := newCacheUser(t), compute.Source{Code: answerCode(fmt.Sprint("constant long nonce = ", time.Now().UnixNano(), ";"), "1")}
	c := u.open()
	must(c.Build(t.Context(), small))(t)
	if e := u.entryOf(small); e.State != cache.Pending {
		t.Errorf("before Close the entry is %v", e.State)
	}
	check(t, c.Close())
	plain := u.entryOf(small)
	u.build(small, compute.FromDisk, 1)
	if e := u.entryOf(small); plain.State != cache.Binary || e.State != cache.Ready || e.RawSize <= plain.RawSize {
		t.Errorf("unlaunched: %v, %d bytes; launched: %v, %d bytes", plain.State, plain.RawSize, e.State, e.RawSize)
	}

	large := compute.Source{Code: answerCode("", "2"), Name: "large"}
	for i := range 500 {
		large.Code += fmt.Sprintf("kernel void k%d(void) {}\n", i)
	}
	u.build(large, compute.Compiled, 2)
	u.load(compute.Ref{Name: "large"}, compute.Compiled, 2)
	if e := u.entryOf(large); e.State != cache.Pending {
		t.Errorf("a large program's entry is %v", e.State)
	}
}

// assembledCode touches what assembling could change: arithmetic, local and constant memory, offsets and structs.
const assembledCode = `
typedef struct { float scale; int shift; } params;
constant float table[4] = {0.1f, 1e-39f, 3.7f, -0.0f};
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void mix_up(global float *out, constant float *in, local float *room, params p) {
	local float mirror[64];
	size_t i = get_global_id(0) - get_global_offset(0), l = get_local_id(0);
	room[l] = in[i] * p.scale + table[i & 3];
	mirror[63 - l] = sqrt(in[i]) / (in[i] + 0.3) + sin(in[i]) * get_global_id(0);
	barrier(CLK_LOCAL_MEM_FENCE);
	out[i] = i & 4 ? room[(l + p.shift) & 63] * mirror[l] - in[i] : table[i & 3] * in[i];
}`

func runAssembledCode(t *testing.T, c *compute.Context, src compute.Source, origin compute.Origin) []byte {
	t.Helper()
	p := must(c.Build(t.Context(), src))(t)
	if p.Origin() != origin {
		t.Errorf("origin %v, want %v", p.Origin(), origin)
	}
	in := make([]float32, 256)
	for i := range in {
		in[i] = float32(i) / 7
	}
	type params struct {
		Scale float32
		Shift int32
	}
	out := must(compute.NewBuffer[float32](c, len(in)))(t)
	check(t, must(p.Kernel("mix_up"))(t).Run(t.Context(), compute.Grid(len(in)).Offset(64),
		out, must(compute.Upload(t.Context(), c, in))(t), compute.Local[float32](64), params{1.1, 3}))
	return cl.Bytes(must(out.Download(t.Context()))(t))
}

func TestNVIDIAMachineCodeMatchesTheSourceBuild(t *testing.T) {
	onlyOnPlatform(t, testenv.NVIDIA)
	if !inChildWith(t, "CUDA_CACHE_DISABLE=0", "CUDA_CACHE_PATH="+t.TempDir()) {
		return
	}
	u := newCacheUser(t)
	var sources []compute.Source
	var results [][]byte
	c := u.open()
	for _, option := range driver.OptionsThatEndAtPTX {
		src := compute.Source{Code: assembledCode, Options: []string{option}}
		sources, results = append(sources, src), append(results, runAssembledCode(t, c, src, compute.Compiled))
	}
	check(t, c.Close())
	c = u.open()
	for i, src := range sources {
		e := must(c.Cache().Get(must(c.Keys(src))(t)[0]))(t)
		if e.State != cache.Ready || !e.Has(cache.PartMachineCode) || !e.Has(cache.PartBinary) {
			t.Errorf("%v: the entry is %v (%s)", src.Options, e.State, e.Note)
		}
		if !slices.Equal(runAssembledCode(t, c, src, compute.FromDisk), results[i]) {
			t.Errorf("%v: the results differ", src.Options)
		}
		file := must(elf.NewFile(bytes.NewReader(must(e.Part(cache.PartMachineCode))(t))))(t)
		if !driverCacheHolds(t, must(file.Section(".text.mix_up").Data())(t)) {
			t.Errorf("%v: the instructions are not those of the source build", src.Options)
		}
	}
}

// driverCacheHolds looks for code in NVIDIA's own cache, where a source build leaves its machine code.
func driverCacheHolds(t *testing.T, code []byte) bool {
	t.Helper()
	files := must(filepath.Glob(filepath.Join(os.Getenv("CUDA_CACHE_PATH"), "*", "*", "*")))(t)
	return slices.ContainsFunc(files, func(file string) bool { return bytes.Contains(must(os.ReadFile(file))(t), code) })
}

func TestNVIDIAStaysWithPTXOnTrouble(t *testing.T) {
	onlyOnPlatform(t, testenv.NVIDIA)
	u := newCacheUser(t)
	untested := compute.Source{Code: answerCode("", "1"), Options: []string{"-cl-nv-maxrregcount=32"}}
	u.warm(untested)

	rejected := compute.Source{Code: answerCode("", "1")}
	e := u.warm(rejected).Clone()
	e.SetPart(cache.PartMachineCode, []byte("no machine runs this"))
	u.replaceEntry(e)

	for _, src := range []compute.Source{untested, rejected} {
		u.build(src, compute.FromDisk, 1)
		if e := u.entryOf(src); e.State != cache.Binary || e.Has(cache.PartMachineCode) || e.Note == "" {
			t.Errorf("%v: %v, note %q", src.Options, e.State, e.Note)
		}
	}

	// PTX from a process that did not close, or from a machine with no assembler, is assembled by the next.
	for _, note := range []string{"", "no machine code: NVIDIA's assembler is not available: nvptxJitCompiler64.dll: not found"} {
		e.State, e.Note = cache.Binary, note
		e.SetPart(cache.PartMachineCode, nil)
		u.replaceEntry(e)
		u.build(rejected, compute.FromDisk, 1)
		if e := u.entryOf(rejected); e.State != cache.Ready || e.Note != "" {
			t.Errorf("the entry is still %v, with the note %q", e.State, e.Note)
		}
	}
}
