package array

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/kernels"
)

var (
	firstSeed    = flag.Int("seed", 0, "the first of the random programs, if not the driver's own")
	programCount = flag.Int("programs", 0, "how many random programs to run, if not as few as in CI")
)

// A step is one line of a program that testdata/programs.py made.
type step struct {
	Op, Type   string
	Args, Ints []int
}

// Each driver gets programs of its own, since compiling them is what takes the time.
func TestRandomProgramsAgreeWithNumPy(t *testing.T) {
	python, first, count, most := testenv.Need(t, "CLKIT_TEST_NUMPY"), 1, 20, 300_000
	switch {
	case testenv.Is(t, testenv.Oclgrind):
		first, count, most = 100, 16, 1200
	case testenv.Is(t, testenv.Intel):
		first = 200
	}
	if testing.Short() {
		first, count = first+50, 6
	}
	if *programCount > 0 {
		first, count = *firstSeed, *programCount
	}
	dir, hasFloat64 := t.TempDir(), map[bool]string{false: "0", true: "1"}[testenv.HasFloat64(t)]
	if out, err := exec.CommandContext(t.Context(), python, "-W", "ignore", "testdata/programs.py", dir, fmt.Sprint(first), fmt.Sprint(count), fmt.Sprint(most), hasFloat64).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var programs [][]step
	check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "programs.json")))(t), &programs))
	eachPath(t, func(t *testing.T, c *compute.Context) {
		for i, program := range programs {
			t.Run(fmt.Sprint(first+i), func(t *testing.T) {
				if testenv.Is(t, testenv.Intel) && c != sharedContext(t) && slices.ContainsFunc(program, func(s step) bool {
					return strings.HasPrefix(s.Op, "Top") && strings.HasSuffix(program[s.Args[0]].Type, "64")
				}) {
					t.Skip("Intel's compiler for CPUs crashes on the GPUs' top-k of 64-bit keys")
				}
				file := must(zip.OpenReader(filepath.Join(dir, fmt.Sprint(first+i, ".npz"))))(t)
				defer func() { check(t, file.Close()) }()
				if (replay{t, c, &file.Reader}).run(program, false); i%4 == 0 || t.Failed() {
					t.Run("unfused", func(t *testing.T) { replay{t, c, &file.Reader}.run(program, true) })
				}
			})
		}
	})
}

type replay struct {
	*testing.T
	context *compute.Context
	file    *zip.Reader
}

// run compares with NumPy's the values that nothing uses, or else every value as it is made.
func (r replay) run(program []step, unfused bool) {
	var values, results []AnyArray
	for i, s := range program {
		if len(s.Args) == 0 {
			values = append(values, testTypes[s.Type].read(r, i, s.Op == "Const"))
			continue
		}
		var args []AnyArray
		for _, arg := range s.Args {
			args = append(args, values[arg])
		}
		values = append(values, testTypes[program[s.Args[0]].Type].apply(s, args))
		if unfused || !slices.ContainsFunc(program, func(later step) bool { return slices.Contains(later.Args, i) }) {
			results = append(results, values[i])
		}
		if unfused {
			check(r, Eval(r.Context(), values[i]))
		}
	}
	plan := must(Explain(results...))(r)
	check(r, Eval(r.Context(), results...))
	for i, x := range values {
		if slices.Contains(results, x) {
			testTypes[program[i].Type].compare(r, i, x)
		}
	}
	for i, x := range values {
		if r.Failed() && !unfused {
			r.Logf("%d = %v %v", i, program[i], x.Shape())
		}
		check(r, x.Close())
	}
	if r.Failed() {
		r.Log(plan)
	}
}

// A testType runs steps whose first operand has one type.
type testType struct {
	read    func(r replay, i int, constant bool) AnyArray
	compare func(r replay, i int, got AnyArray)
	ops     []func(step, []AnyArray) AnyArray // which return nil for those that they lack
}

func (of testType) apply(s step, args []AnyArray) AnyArray {
	for _, op := range of.ops {
		if x := op(s, args); x != nil {
			return x
		}
	}
	panic("no test calls " + s.Op)
}

func typeWith[T Element](ops ...func(step, []AnyArray) AnyArray) testType {
	return testType{readValue[T], compareValue[T], append(ops, methods[T], moves[T], conversion[T])}
}

func integerType[T kernels.IntegerElement]() testType {
	return typeWith[T](realOps[T], bitOps[T], shifts[T])
}

var testTypes = map[string]testType{
	"int8": integerType[int8](), "int16": integerType[int16](), "int32": integerType[int32](), "int64": integerType[int64](),
	"uint8": integerType[uint8](), "uint16": integerType[uint16](), "uint32": integerType[uint32](), "uint64": integerType[uint64](),
	"float16":    typeWith[compute.Half](realOps[compute.Half], floatOps[compute.Half]),
	"float32":    typeWith[float32](realOps[float32], floatOps[float32]),
	"float64":    typeWith[float64](realOps[float64], floatOps[float64]),
	"complex64":  typeWith[complex64](complexOps[complex64, float32]),
	"complex128": typeWith[complex128](complexOps[complex128, float64]),
	"bool":       typeWith[bool](bitOps[bool], boolOps),
}

func readValue[T Element](r replay, i int, constant bool) AnyArray {
	x := must(ReadNPZ[T](r.Context(), r.context, r.file, fmt.Sprint("value", i)))(r)
	if constant {
		return x.Const(must(x.Item(r.Context()))(r))
	}
	return x
}

func compareValue[T Element](r replay, i int, result AnyArray) {
	expected := readValue[T](r, i, false).(*Array[T])
	if !slices.Equal(result.Shape(), expected.Shape()) {
		r.Errorf("value %d has the shape %v, want %v", i, result.Shape(), expected.Shape())
		return
	}
	want := must(expected.Download(r.Context()))(r)
	slack := must(must(ReadNPZ[float32](r.Context(), r.context, r.file, fmt.Sprint("slack", i)))(r).Download(r.Context()))(r)
	for at, got := range must(result.(*Array[T]).Download(r.Context()))(r) {
		if got != want[at] && !isNear(got, want[at], float64(slack[at])) {
			r.Errorf("value %d: element %d is %v, want %v ± %v", i, at, got, want[at], slack[at])
			return
		}
	}
}

func isNear[T Element](got, want T, slack float64) bool {
	number := func(x T) complex128 {
		switch v := reflect.ValueOf(x); {
		case v.CanComplex():
			return v.Complex()
		case v.CanFloat():
			return complex(v.Float(), 0)
		case v.Type() == reflect.TypeFor[compute.Half]():
			return complex(floatOf(compute.Half(v.Uint())), 0)
		}
		return 0
	}
	a, b := number(got), number(want)
	if kind := reflect.TypeFor[T](); kind.Kind() < reflect.Float32 && kind != reflect.TypeFor[compute.Half]() {
		return slack > 0
	}
	// Complex numbers with a part that is not finite are all alike, as in C.
	odd := func(z complex128) bool { return cmplx.IsNaN(z) || cmplx.IsInf(z) }
	return a == b || math.IsNaN(real(a)) && math.IsNaN(real(b)) || reflect.ValueOf(got).CanComplex() && odd(a) && odd(b) || math.IsInf(slack, 1) || cmplx.Abs(a-b) <= slack
}

// operands has a step's first two, of which the second may be the first again or of another type.
func operands[T Element](args []AnyArray) (x, y *Array[T]) {
	y, _ = args[min(1, len(args)-1)].(*Array[T])
	return args[0].(*Array[T]), y
}

func pick[F any, R Element](table map[string]F, op string, call func(F) *Array[R]) AnyArray {
	if f, ok := table[op]; ok {
		return call(f)
	}
	return nil
}

func firstOf(results ...AnyArray) AnyArray {
	if i := slices.IndexFunc(results, func(x AnyArray) bool { return x != nil }); i >= 0 {
		return results[i]
	}
	return nil
}

func ofOne[T, R Element](s step, x *Array[T], table map[string]func(*Array[T]) *Array[R]) AnyArray {
	return pick(table, s.Op, func(f func(*Array[T]) *Array[R]) *Array[R] { return f(x) })
}

func ofTwo[T, R Element](s step, x, y *Array[T], table map[string]func(x, y *Array[T]) *Array[R]) AnyArray {
	return pick(table, s.Op, func(f func(x, y *Array[T]) *Array[R]) *Array[R] { return f(x, y) })
}

func ofInts[T, R Element](s step, x *Array[T], table map[string]func(*Array[T], ...int) *Array[R]) AnyArray {
	return pick(table, s.Op, func(f func(*Array[T], ...int) *Array[R]) *Array[R] { return f(x, s.Ints...) })
}

func methods[T Element](s step, args []AnyArray) AnyArray {
	type A = *Array[T]
	x, y := operands[T](args)
	return firstOf(
		ofOne(s, x, map[string]func(A) A{"Neg": A.Neg, "Abs": A.Abs, "T": A.T, "Copy": A.Copy}),
		ofTwo(s, x, y, map[string]func(x, y A) A{"Add": A.Add, "Sub": A.Sub, "Mul": A.Mul, "Div": A.Div, "Minimum": A.Minimum, "Maximum": A.Maximum}),
		ofTwo(s, x, y, map[string]func(x, y A) *Array[bool]{"Equal": A.Equal, "NotEqual": A.NotEqual, "Less": A.Less, "GreaterEqual": A.GreaterEqual}),
		ofInts(s, x, map[string]func(A, ...int) A{"Sum": A.Sum, "Prod": A.Prod, "Min": A.Min, "Max": A.Max, "Flip": A.Flip, "Permute": A.Permute, "Reshape": A.Reshape, "BroadcastTo": A.BroadcastTo}),
		ofInts(s, x, map[string]func(A, ...int) *Array[int64]{"ArgMin": ArgMin[T], "ArgMax": ArgMax[T]}))
}

func moves[T Element](s step, args []AnyArray) AnyArray {
	switch x, y := operands[T](args); s.Op {
	case "Where":
		return Where(args[2].(*Array[bool]), x, y)
	case "Slice":
		return x.Slice(s.Ints[0], s.Ints[1], s.Ints[2])
	case "Step":
		return x.Step(s.Ints[0], s.Ints[1])
	case "Index":
		return x.Index(s.Ints[0], s.Ints[1])
	case "ExpandDims":
		return x.ExpandDims(s.Ints[0])
	case "Concat":
		return Concat(s.Ints[0], x, y, x)
	case "Stack":
		return Stack(s.Ints[0], x, y)
	case "Roll":
		return x.Roll(s.Ints[0], s.Ints[1])
	case "Pad":
		return x.Pad(s.Ints[0], s.Ints[1], s.Ints[2], kernels.Edge(s.Ints[3]))
	case "Replace":
		return x.Replace(y, s.Ints...)
	case "Take":
		return Take(x, args[1].(*Array[int32]), s.Ints[0])
	case "TakeAlong":
		return TakeAlong(x, args[1].(*Array[int64]), s.Ints[0])
	}
	return nil
}

func convertTo[To, From Element](x *Array[From]) AnyArray { return Convert[To](x) }

func conversion[T Element](s step, args []AnyArray) AnyArray {
	if s.Op != "Convert" {
		return nil
	}
	return map[string]func(*Array[T]) AnyArray{
		"int8": convertTo[int8, T], "int16": convertTo[int16, T], "int32": convertTo[int32, T], "int64": convertTo[int64, T],
		"uint8": convertTo[uint8, T], "uint16": convertTo[uint16, T], "uint32": convertTo[uint32, T], "uint64": convertTo[uint64, T],
		"float16": convertTo[compute.Half, T], "float32": convertTo[float32, T], "float64": convertTo[float64, T],
		"complex64": convertTo[complex64, T], "complex128": convertTo[complex128, T], "bool": convertTo[bool, T],
	}[s.Type](args[0].(*Array[T]))
}

func realOps[T kernels.Element](s step, args []AnyArray) AnyArray {
	switch x, y := operands[T](args); s.Op {
	case "Rem":
		return Rem(x, y)
	case "Sign":
		return Sign(x)
	case "MatMul":
		return MatMul(x, y)
	case "CumSum":
		return CumSum(x, s.Ints[0])
	case "Sort":
		return Sort(x, s.Ints[0])
	case "Argsort":
		return Argsort(x, s.Ints[0])
	case "ScatterAdd":
		return ScatterAdd(x, args[1].(*Array[int32]), args[2].(*Array[T]))
	case "TopK":
		values, _ := TopK(x, s.Ints[0], s.Ints[1])
		return values
	case "TopIndices":
		_, indices := TopK(x, s.Ints[0], s.Ints[1])
		return indices
	}
	return nil
}

func floatOps[T Float](s step, args []AnyArray) AnyArray {
	type A = *Array[T]
	x := args[0].(A)
	return firstOf(
		ofOne(s, x, map[string]func(A) A{"Exp": Exp[T], "Log": Log[T], "Sqrt": Sqrt[T], "Sin": Sin[T], "Tanh": Tanh[T], "Floor": Floor[T], "RoundToEven": RoundToEven[T]}),
		ofOne(s, x, map[string]func(A) *Array[bool]{"IsNaN": IsNaN[T]}),
		ofInts(s, x, map[string]func(A, ...int) A{"Mean": Mean[T], "Var": Var[T]}))
}

func complexOps[C kernels.ComplexElement, F kernels.FloatElement](s step, args []AnyArray) AnyArray {
	x := args[0].(*Array[C])
	if s.Op == "CumSum" {
		return CumSum(x, s.Ints[0])
	}
	return firstOf(
		ofOne(s, x, map[string]func(*Array[C]) *Array[C]{"Conj": Conj[C]}),
		ofOne(s, x, map[string]func(*Array[C]) *Array[F]{"Real": Real[F, C], "Imag": Imag[F, C]}),
		ofInts(s, x, map[string]func(*Array[C], ...int) *Array[C]{"Mean": Mean[C]}))
}

func bitOps[T Bitwise](s step, args []AnyArray) AnyArray {
	type A = *Array[T]
	x, y := operands[T](args)
	return firstOf(ofOne(s, x, map[string]func(A) A{"Not": Not[T]}), ofTwo(s, x, y, map[string]func(x, y A) A{"And": And[T], "Or": Or[T], "Xor": Xor[T]}))
}

func shifts[T kernels.IntegerElement](s step, args []AnyArray) AnyArray {
	x, y := operands[T](args)
	return ofTwo(s, x, y, map[string]func(x, y *Array[T]) *Array[T]{"ShiftLeft": ShiftLeft[T], "ShiftRight": ShiftRight[T]})
}

func boolOps(s step, args []AnyArray) AnyArray {
	type A = *Array[bool]
	return firstOf(
		ofInts(s, args[0].(A), map[string]func(A, ...int) A{"Any": Any, "All": All}),
		ofInts(s, args[0].(A), map[string]func(A, ...int) *Array[int64]{"Count": Count}))
}
