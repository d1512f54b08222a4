package expr

import (
	encoding "encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// args holds slices for elements, and scalars.
type args map[string]any

func goType(t Type) reflect.Type { return reflect.TypeOf(number{whole: zero}.as(t)) }

func typeOf(t reflect.Type) Type {
	for candidate := Char; candidate <= Double; candidate++ {
		if goType(candidate) == t {
			return candidate
		}
	}
	return Long
}

const maxRows = 8

// A trial is one expression for rows of elements.
type trial struct {
	text      string
	args      args
	result    Type
	rows      int
	noFloat64 bool
}

func (tr trial) bind() (*Code, []any, error) {
	scope := Scope{Variables: map[string]Variable{"i": {Kind: Index, Type: Long}}, Result: tr.result, Float64: !tr.noFloat64}
	var weak []any
	for name, arg := range tr.args {
		switch t := reflect.TypeOf(arg); t.Kind() {
		case reflect.Slice:
			scope.Variables[name] = Variable{Kind: Element, Type: typeOf(t.Elem())}
		case reflect.Int, reflect.Float64:
			scope.Variables[name], weak = Variable{Kind: Weak, Type: typeOf(t), Position: len(weak)}, append(weak, arg)
		default:
			scope.Variables[name] = Variable{Kind: Sized, Type: typeOf(t)}
		}
	}
	e, err := Parse(tr.text, scope)
	if err != nil {
		return nil, nil, err
	}
	return e.Bind(weak, tr.rows)
}

// evaluate returns each trial's slice of results, or the error that refused it. They share one program, as compiles are dear.
func evaluate(t *testing.T, trials []trial) []any {
	t.Helper()
	var functions, calls strings.Builder
	var memory []byte
	place := func(value any) int {
		start := len(memory)
		memory = append(memory, slices.Repeat([]byte{1}, 8*maxRows)...) // no divisor is 0
		must(encoding.Encode(memory[start:], encoding.NativeEndian, value))(t)
		return start
	}
	results, starts := make([]any, len(trials)), make([]int, len(trials))
	for k, tr := range trials {
		code, constants, err := tr.bind()
		if err != nil {
			results[k] = err
			continue
		}
		named := maps.Clone(tr.args)
		maps.DeleteFunc(named, func(_ string, v any) bool {
			kind := reflect.TypeOf(v).Kind()
			return kind == reflect.Int || kind == reflect.Float64
		})
		for j, p := range code.Params {
			named[p.Name] = constants[j]
		}
		params, loads := "long i", "i"
		for _, name := range slices.Sorted(maps.Keys(named)) {
			goType, index := reflect.TypeOf(named[name]), "0"
			if goType.Kind() == reflect.Slice {
				goType, index = goType.Elem(), "i"
			}
			params += fmt.Sprintf(", %v %s", typeOf(goType), name)
			loads += fmt.Sprintf(", ((global %v *)(m + %d))[%s]", typeOf(goType), place(named[name]), index)
		}
		results[k] = reflect.MakeSlice(reflect.SliceOf(goType(tr.result)), tr.rows, tr.rows).Interface()
		starts[k] = place(results[k])
		fmt.Fprintf(&functions, "static %v f%d(%s) { return (%s); }\n", tr.result, k, params, code.Text)
		// Every trial has room for all rows, so the kernel needs no branches.
		fmt.Fprintf(&calls, "((global %v *)(m + %d))[i] = f%d(%s);\n", tr.result, starts[k], k, loads)
	}
	source := "#pragma clang diagnostic ignored \"-Weverything\"\n#pragma OPENCL FP_CONTRACT OFF\n" +
		Helpers + functions.String() + "kernel void all_trials(global uchar *m) {\nlong i = get_global_id(0);\n" + calls.String() + "}"

	ctx, c := t.Context(), testenv.Context(t, compute.WithCache(cache.Off))
	program := must(c.Build(ctx, compute.Source{Code: source, Options: []string{"-cl-opt-disable"}}))(t)
	buffer := must(compute.Upload(ctx, c, memory))(t)
	if err := must(program.Kernel("all_trials"))(t).Run(ctx, compute.Grid(maxRows), buffer); err != nil {
		t.Fatal(err)
	}
	memory = must(buffer.Download(ctx))(t)
	for k, result := range results {
		if _, refused := result.(error); !refused {
			must(encoding.Decode(memory[starts[k]:][:encoding.Size(result)], encoding.NativeEndian, result))(t)
		}
	}
	return results
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%+v", err)
		}
		return value
	}
}
