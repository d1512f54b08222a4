package translate_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/testenv"
)

var (
	seed        = flag.Uint64("seed", 1, "of the random kernels")
	kernelCount = flag.Int("kernels", 10, "how many random kernels to run")
	keep        = flag.String("keep", "", "an empty directory in which to leave the random kernels and their program, for a machine with no Go")
)

// userModule makes a module outside the checkout that depends on it.
func userModule(t *testing.T, dir string) {
	t.Helper()
	const module = "github.com/clkit/clkit"
	root, err := filepath.Abs("../..")
	check(t, err)
	write(t, filepath.Join(dir, "go.sum"), read(t, "../../go.sum"))
	write(t, filepath.Join(dir, "go.mod"), strings.Replace(read(t, "../../go.mod"), module, "example.com/user", 1)+
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func runIn(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestRandomKernels(t *testing.T) {
	needGo(t)
	device, dir := testenv.Device(t), cmp.Or(*keep, t.TempDir())
	userModule(t, dir)
	write(t, filepath.Join(dir, "main.go"), read(t, "testdata/random/main.go"))
	write(t, filepath.Join(dir, "kernels.go"), randomKernels(*seed, *kernelCount))
	file, err := gen.Generate(t.Context(), nil, gen.Request{Files: []string{filepath.Join(dir, "kernels.go")}})
	check(t, err)
	check(t, file.Write())
	runIn(t, dir, nil, "go", "build", "-ldflags=-s", "-o", "random.exe")
	// Oclgrind's reports are in the output too.
	fmt.Print(runIn(t, dir, []string{"CLKIT_DEVICE=" + device.Index()}, filepath.Join(dir, "random.exe")))
}

// A fuzzer writes Go that always ends, and whose results the specification settles.
type fuzzer struct {
	*rand.Rand
	strings.Builder
	vars    []variable
	helpers []helper
	loops   []string // their labels
	used    map[string]bool
	count   int
	budget  int // of statements
	// risky code may panic, and uniform code is run by all work-items of the group.
	risky, uniform bool
}

type variable struct {
	name, t string
	fixed   bool
}

type helper struct {
	name            string
	params, results []string
}

var integerTypes = []string{"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "int", "uint", "word"}

const preamble = `package main

import (
	"math/bits"

	"github.com/clkit/clkit/work"
)

type word int32

type record struct {
	a    int8
	list [3]uint16
	b    int64
}

func (r *record) mix(x int64) { r.b, r.list[uint64(x)%3] = r.b*31+x, uint16(r.b) }

var table = [...]int16{3, -1, 4, 1, -5, 9, 2, -32768}

// opaque keeps a constant from being folded, which would refuse an overflow.
func opaque[T any](x T) T { return x }

func bump[T ~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint](p *T) T {
	*p = *p*5 + 1
	return *p
}

func small(x int64) float32 { return float32(x%1000) / 8 }

var _ = bits.Len
`

func randomKernels(seed uint64, count int) string {
	f := &fuzzer{used: map[string]bool{}}
	f.WriteString(preamble)
	list := ""
	for k := range count {
		f.Rand, f.helpers, f.risky = rand.New(rand.NewPCG(seed, uint64(k))), nil, k%4 == 3
		for range 2 {
			f.helper()
		}
		f.kernel(k)
		list += fmt.Sprintf("{k%d, p.K%[1]d}, ", k)
	}
	f.line("func kernelsOf(p *Kernels) []kernel { return []kernel{%s} }", list)
	text := f.String()
	for n := range f.count {
		if label := fmt.Sprint("loop", n+1); !f.used[label] {
			text = strings.Replace(text, label+":\n", "", 1)
		}
	}
	return text
}

func (f *fuzzer) line(format string, args ...any) { _, _ = fmt.Fprintf(f, format+"\n", args...) }

func pick[T any](f *fuzzer, list ...T) T { return list[f.IntN(len(list))] }

func (f *fuzzer) name(prefix string) string {
	f.count++
	return fmt.Sprint(prefix, f.count)
}

func (f *fuzzer) declare(t, value string) string {
	name := f.name("v")
	f.line("%s := %s\n_ = %[1]s", name, value)
	f.vars = append(f.vars, variable{name: name, t: t})
	return name
}

func (f *fuzzer) helper() {
	h := helper{name: f.name("h")}
	f.vars, f.budget, f.uniform = nil, 8, false
	var params []string
	for range 1 + f.IntN(3) {
		v := variable{name: f.name("p"), t: pick(f, integerTypes...)}
		h.params, f.vars, params = append(h.params, v.t), append(f.vars, v), append(params, v.name+" "+v.t)
	}
	for range 1 + f.IntN(2) {
		h.results = append(h.results, pick(f, integerTypes...))
	}
	f.line("func %s(in []int64, r record, %s) (%s) {\nvar room [4]int32", h.name, strings.Join(params, ", "), strings.Join(h.results, ", "))
	f.block(3, func() { f.line("if %s {\nreturn %s\n}", f.condition(1), f.list(h.results, 1)) })
	f.line("_ = room\nreturn %s\n}\n", f.list(h.results, 3))
	f.helpers = append(f.helpers, h)
}

func (f *fuzzer) kernel(k int) {
	f.vars, f.budget, f.uniform = nil, 24, k%3 == 2 || k%8 == 7
	f.line("//clkit:kernel")
	if !f.risky && k%5 == 1 {
		f.line("//clkit:unchecked")
	}
	f.line("func k%d(it work.Item, out []int64, sums []float32, in []int64) {\ni := it.Global(0)\nout = out[i*width:][:width]\nvar r record\nvar room [4]int32", k)
	if f.uniform {
		f.line("shared := work.MakeLocal[int64](it, group)\n_ = shared")
	}
	for n := range 5 {
		t := pick(f, integerTypes...)
		f.declare(t, fmt.Sprintf("%s(in[(i*%d+%d)%%items])", t, 2*n+1, n))
	}
	for f.budget > 0 {
		f.statement(3)
	}
	for n, v := range f.vars {
		f.line("out[%d] ^= int64(%s)", n%12, v.name)
	}
	f.line("out[12], out[13], out[14] = r.b, int64(r.a)+int64(r.list[0])+int64(r.list[2]), int64(room[0]^room[3])")
	// The docs' bounds add up here: a sum of positive terms loses nothing more, fused or not.
	bound := pick(f, [2]string{"(%[1]s*%[1]s + 1) / (work.Abs(%[2]s) + 1)", "4"}, [2]string{"work.Sqrt(work.Abs(float32(%s*3) - %s))", "4"},
		[2]string{"work.Exp(%s/16) + work.Abs(%s)", "5"}, [2]string{"max(float32(%s*0.1)+%s, -7)", "0"})
	f.line("sums[2*i], sums[2*i+1] = "+bound[0]+", "+bound[1]+"\n}\n", "small("+f.expr("int64", 1)+")", "small("+f.expr("int64", 1)+")")
}

func (f *fuzzer) list(types []string, depth int) string {
	var values []string
	for _, t := range types {
		values = append(values, f.expr(t, depth))
	}
	return strings.Join(values, ", ")
}

// index is in range, unless the kernel is risky and is unlucky.
func (f *fuzzer) index(length string, depth int) string {
	if f.risky && f.IntN(12) == 0 {
		return fmt.Sprintf("%s%%(%s+1)", f.expr("uint8", depth), length)
	}
	return fmt.Sprintf("%s%%%s", f.expr(pick(f, "uint8", "uint32", "uint64"), depth), length)
}

func (f *fuzzer) expr(t string, depth int) string {
	other := pick(f, integerTypes...)
	if depth == 0 {
		if v := pick(f, f.vars...); f.IntN(6) > 0 {
			return fmt.Sprintf("%s(%s)", t, v.name)
		}
		return fmt.Sprintf("%s(opaque[int64](%s))", t, pick(f, "0", "1", "-1", "7", "-128", "1<<31", "-1<<63", "1<<63-1", "0x5bd1e995"))
	}
	a := func() string { return f.expr(t, f.IntN(depth)) }
	switch depth--; f.IntN(16) {
	case 0:
		return fmt.Sprintf("(%s%s)", pick(f, "-", "^"), f.expr(t, depth))
	case 1:
		return fmt.Sprintf("%s(%s)", t, f.expr(other, depth))
	case 2:
		if f.risky && f.IntN(4) == 0 {
			return fmt.Sprintf("(%s %s %s)", f.expr(t, depth), pick(f, "/", "%"), f.expr(t, depth))
		}
		return fmt.Sprintf("(%s %s (%s | 1))", f.expr(t, depth), pick(f, "/", "%"), f.expr(t, depth))
	case 3:
		return fmt.Sprintf("(%s %s %d)", f.expr(t, depth), pick(f, "/", "%", "*", "+", "&", "&^", "<<", ">>"), 1+f.IntN(70))
	case 4:
		return fmt.Sprintf("(%s %s (%s & %d))", f.expr(t, depth), pick(f, "<<", ">>"), f.expr(other, depth), pick(f, 7, 31, 127))
	case 5:
		return fmt.Sprintf("%s(%s, %s)", pick(f, "min", "max"), f.expr(t, depth), f.expr(t, depth))
	case 6:
		return fmt.Sprintf("%s(%s)", t, pick(f, "in["+f.index("items", depth)+"]", "table["+f.index("8", depth)+"]", "room["+f.index("4", depth)+"]",
			"r.list["+f.index("3", depth)+"]", "r.b", "r.a", "len(in["+f.index("items", depth)+":])"))
	case 7:
		if h := f.helpers; len(h) > 0 && len(h[0].results) == 1 {
			return fmt.Sprintf("%s(%s(in, r, %s))", t, h[0].name, f.list(h[0].params, min(depth, 1)))
		}
	case 8:
		return fmt.Sprintf("%s(bits.%s(uint32(%s)))", t, pick(f, "Len32", "OnesCount32", "TrailingZeros32", "ReverseBytes32"), f.expr(other, depth))
	case 9:
		return fmt.Sprintf("%s(int32(small(%s) * 4))", t, f.expr("int64", depth))
	}
	depth++
	return fmt.Sprintf("(%s %s %s)", a(), pick(f, "+", "-", "*", "&", "|", "^", "&^"), a())
}

func (f *fuzzer) condition(depth int) string {
	t := pick(f, integerTypes...)
	switch f.IntN(6) {
	case 0:
		return fmt.Sprintf("(%s %s !(%s))", f.condition(depth), pick(f, "&&", "||"), f.condition(0))
	case 1:
		return fmt.Sprintf("%s&%d == 0", f.expr(t, depth), 1+f.IntN(3))
	}
	return fmt.Sprintf("%s %s %s", f.expr(t, depth), pick(f, "<", "<=", ">", ">=", "==", "!="), f.expr(t, depth))
}

// block writes statements in a scope, with extra among them.
func (f *fuzzer) block(depth int, extra func()) {
	outer := len(f.vars)
	for range 1 + f.IntN(3) {
		if f.statement(depth); extra != nil && f.IntN(3) == 0 {
			extra()
		}
	}
	f.vars = f.vars[:outer]
}

// divergent is block where the work-items of a group may part, so that it has no barrier and leaves no loop that has one.
func (f *fuzzer) divergent(write func()) {
	uniform, loops := f.uniform, f.loops
	if f.uniform {
		f.uniform, f.loops = false, nil
	}
	write()
	f.uniform, f.loops = uniform, loops
}

func (f *fuzzer) mutable() variable {
	return pick(f, slices.DeleteFunc(slices.Clone(f.vars), func(v variable) bool { return v.fixed })...)
}

func (f *fuzzer) statement(depth int) {
	f.budget--
	if f.uniform && f.IntN(3) == 0 {
		f.together(depth)
		return
	}
	if depth > 0 && f.budget > 0 && f.IntN(5) < 2 {
		f.divergent(func() { f.compound(depth - 1) })
		return
	}
	switch v, w, t := f.mutable(), f.mutable(), pick(f, integerTypes...); f.IntN(11) {
	case 0:
		f.declare(t, f.expr(t, 3))
	case 1:
		f.line("%s%s", v.name, pick(f, "++", "--"))
	case 2:
		f.line("%s, room[%s], %s = %s", v.name, f.index("4", 1), w.name, f.list([]string{v.t, "int32", w.t}, 2))
	case 3:
		f.line(pick(f, "r.mix(%s)", "r = record{a: int8(r.b), b: %s, list: r.list}", "r.a += int8(%s)"), f.expr("int64", 2))
	case 4:
		f.line("r.b = int64(bump(&%s)) - int64(bump(&%s))*3", v.name, w.name)
	case 5:
		f.line("copy(room[%s:], room[%s:])", f.index("4", 1), f.index("4", 0))
	case 6:
		if len(f.helpers) > 0 {
			h := pick(f, f.helpers...)
			call, names := fmt.Sprintf("%s(in, r, %s)", h.name, f.list(h.params, 1)), []string(nil)
			for _, t := range h.results {
				names = append(names, f.declare(t, t+"(0)"))
			}
			f.line("%s = %s", strings.Join(names, ", "), call)
		}
	default:
		f.line("%s %s %s", v.name, pick(f, "=", "+=", "-=", "*=", "^=", "|=", "&^="), f.expr(v.t, 3))
	}
}

func (f *fuzzer) compound(depth int) {
	switch f.IntN(5) {
	case 0:
		f.line("if %s {", f.condition(2))
		f.block(depth, nil)
		f.line("} else {")
		f.block(depth, nil)
		f.line("}")
	case 1:
		f.line("switch %s & 3 {", f.expr(pick(f, integerTypes...), 1))
		for k, clause := range []string{"case 0:", "default:", "case 1, 2:"} {
			f.line("%s", clause)
			if f.block(depth, f.leave); k < 2 && f.IntN(3) == 0 {
				f.line("fallthrough")
			}
		}
		f.line("}")
	case 2:
		f.indexLoop()
	default:
		t, counter := pick(f, integerTypes...), f.name("n")
		f.loop(variable{counter, t, true}, pick(f, fmt.Sprintf("%s := range %s & 3", counter, f.expr(t, 1)),
			fmt.Sprintf("%s := %s(%d); %[1]s > 0; %[1]s >>= 1", counter, t, f.IntN(9)), fmt.Sprintf("%s := %s(1); %[1]s <= %[3]s&3; %[1]s++", counter, t, "opaque["+t+"](3)")),
			func() { f.block(depth, f.leave) })
	}
}

// indexLoop has checks that can move out of it.
func (f *fuzzer) indexLoop() {
	t, counter, most := pick(f, "int", "int32", "uint32", "uint64"), f.name("n"), 5
	if f.risky {
		most = 9
	}
	f.line("{\nlimit, scale := %s(%s), %[1]s(%[3]s)", t, f.index(fmt.Sprint(most), 0), f.index("6", 0))
	f.loop(variable{counter, t, true}, fmt.Sprintf("%s := %s(%d); %[1]s %[4]s limit; %[1]s += %[5]d", counter, t, f.IntN(2), pick(f, "<", "<="), 1+f.IntN(2)), func() {
		f.line("r.b += in[%s]", pick(f, counter+"*scale+3", "31-scale*"+counter, "(limit-"+counter+")<<2+scale"))
	})
	f.line("_ = scale\n}")
}

func (f *fuzzer) loop(counter variable, head string, body func()) {
	label := f.name("loop")
	f.line("%s:\nfor %s {\n_ = %s", label, head, counter.name)
	f.vars, f.loops = append(f.vars, counter), append(f.loops, label)
	body()
	f.vars, f.loops = f.vars[:len(f.vars)-1], f.loops[:len(f.loops)-1]
	f.line("}")
}

func (f *fuzzer) leave() { f.leaveIf(f.condition(1)) }

func (f *fuzzer) leaveIf(condition string) {
	if len(f.loops) > 0 {
		label := pick(f, f.loops...)
		f.used[label] = true
		f.line("if %s {\n%s %s\n}", condition, pick(f, "break", "continue"), label)
	}
}

// together writes a statement with barriers. Its conditions are equal throughout the group, though often only by their values.
func (f *fuzzer) together(depth int) {
	agreed := func() string {
		return pick(f, "it.Group(0)+it.LocalSize(0)", "int(in[i/group])", "int(work.Reduce(it, "+f.expr("uint16", 1)+", work.Max))")
	}
	switch choice := f.IntN(5); {
	case choice == 0 && depth > 0:
		f.line("if %s&1 == 0 {", agreed())
		f.block(depth-1, nil)
		f.line("}")
	case choice <= 2 && depth > 0:
		counter := f.name("n")
		f.loop(variable{counter, "int", true}, fmt.Sprintf("%s := range %s & 3", counter, agreed()), func() {
			f.line("it.Barrier()")
			f.block(depth-1, func() { f.leaveIf(fmt.Sprintf("(%s+%s)&3 == 0", agreed(), counter)) })
		})
	case choice == 3:
		t := pick(f, integerTypes...)
		f.declare(t, fmt.Sprintf("work.InclusiveScan(it, %s, work.Add)", f.expr(t, 1)))
	default:
		f.line("shared[it.Local(0)] = %s\nit.Barrier()", f.expr("int64", 2))
		f.declare("int64", "shared["+f.index("group", 1)+"]")
		f.line("it.Barrier()")
	}
}
