package expr

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

// The model is NumPy's, with C's promotions and division, and with integers that stay exact
// wherever they fit the type that they meet. It leaves all other results undefined.

// A sample is a value in the model. A scalar's type is Unknown, and an undefined value is nil.
type sample struct {
	typ   Type
	whole *big.Int // nil for a float
	real  float64
}

func (s *sample) float(t Type) float64 {
	f := s.real
	if s.whole != nil {
		f, _ = s.whole.Float64()
	}
	if t == Float {
		return float64(float32(f))
	}
	return f
}

func sampleOf(v reflect.Value, t Type) *sample {
	switch {
	case v.CanInt():
		return &sample{typ: t, whole: big.NewInt(v.Int())}
	case v.CanUint():
		return &sample{typ: t, whole: new(big.Int).SetUint64(v.Uint())}
	}
	return &sample{typ: t, real: v.Float()}
}

// A term is a random expression, with its value at each row.
type term struct {
	text  string
	at    func(row int) *sample
	tests bool // it holds a comparison
}

type generator struct {
	*rand.Rand
	trial
}

func pick[T any](g *generator, values ...T) T { return values[g.IntN(len(values))] }

func (g *generator) name(arg any) string {
	name := fmt.Sprint("v", len(g.args))
	g.args[name] = arg
	return name
}

func (g *generator) elements(t Type) term {
	values := reflect.MakeSlice(reflect.SliceOf(goType(t)), g.rows, g.rows)
	for row := range g.rows {
		n := number{whole: big.NewInt(pick[int64](g, 0, 1, 3, 7, 100, -1, -5, 123456789, stamp+1, math.MaxInt32, 1<<53+1))}
		if t.isFloat() {
			n = number{real: pick(g, 0, 0.1, 0.5, -2.25, 3, 7, stamp)}
		}
		values.Index(row).Set(reflect.ValueOf(n.as(t)))
	}
	return term{g.name(values.Interface()), func(row int) *sample { return sampleOf(values.Index(row), t) }, false}
}

func (g *generator) scalar() term {
	v := pick[any](g, 0, 1, 2, 3, 7, 300, -1, -3, -256, 100000, math.MaxInt32, 1<<40, 0.5, 1.0, 0.1, -2.25, 7.0, stamp+0.5)
	s := term{g.name(v), func(int) *sample { return sampleOf(reflect.ValueOf(v), Unknown) }, false}
	if g.IntN(6) == 0 {
		return g.combine(pick(g, "+", "-"), s, g.scalar())
	}
	return s
}

func (g *generator) term(depth int, t Type) term {
	if depth == 0 {
		return g.elements(t)
	}
	a, b := g.term(depth-1, t), g.scalar()
	for a.tests && b.at(0).whole == nil {
		b = g.scalar() // a truth value leaves a float's type open, which the model does not follow
	}
	if g.IntN(2) == 0 {
		a, b = b, a
	}
	ops := []string{"+", "-", "*", "min", "max", "?", "<", "<=", ">", ">=", "==", "!="}
	if a.at(0) != nil && a.at(0).whole != nil && b.at(0) != nil && b.at(0).whole != nil {
		ops = append(ops, "/", "%", "&", "+", "-", "*")
	}
	return g.combine(pick(g, ops...), a, b)
}

func (g *generator) combine(op string, a, b term) term {
	text := fmt.Sprintf("(%s %s %s)", a.text, op, b.text)
	switch op {
	case "min", "max":
		text = fmt.Sprintf("%s(%s, %s)", op, a.text, b.text)
	case "?":
		text = fmt.Sprintf("(i & 1 ? %s : %s)", a.text, b.text)
	case "/", "%":
		for row := range g.rows {
			if divisor := b.at(row); divisor == nil || divisor.whole.Sign() == 0 {
				return g.combine("+", a, b) // the simulator would report it
			}
		}
	}
	return term{text, func(row int) *sample {
		x, y := a.at(row), b.at(row)
		switch {
		case x == nil || y == nil:
			return nil
		case x.whole != nil && y.whole != nil || isComparison(op) && !max(x.typ, y.typ).isFloat():
			return modelIntegers(op, row, x, y)
		}
		return g.modelFloats(op, row, x, y)
	}, a.tests || b.tests || isComparison(op)}
}

func modelOrder(op string, order int) *sample {
	holds := map[string]bool{"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0, "==": order == 0, "!=": order != 0}
	return &sample{typ: Int, whole: truthOf(holds[op]).whole}
}

func modelIntegers(op string, row int, x, y *sample) *sample {
	if isComparison(op) {
		return modelOrder(op, number{x.whole, x.real}.exactly().Cmp(number{y.whole, y.real}.exactly()))
	}
	z, a, b := new(big.Int), x.whole, y.whole
	switch op {
	case "+":
		z.Add(a, b)
	case "-":
		z.Sub(a, b)
	case "*":
		z.Mul(a, b)
	case "/":
		z.Quo(a, b)
	case "%":
		z.Rem(a, b)
	case "&":
		z.And(a, b)
	default:
		if z = b; op == "?" && row%2 == 1 || op == "min" && a.Cmp(b) < 0 || op == "max" && a.Cmp(b) > 0 {
			z = a
		}
	}
	t := max(x.typ, y.typ)
	if t != Unknown && !common(t).holds(z) {
		return nil
	}
	return &sample{typ: t, whole: z}
}

func (g *generator) modelFloats(op string, row int, x, y *sample) *sample {
	t := max(x.typ, y.typ)
	if t.isInteger() || t == Float && g.result == Double && !isComparison(op) && op != "min" && op != "max" && x.whole == nil && y.whole == nil {
		t = Double
	}
	a, b := x.float(t), y.float(t)
	if isComparison(op) {
		return modelOrder(op, big.NewFloat(a).Cmp(big.NewFloat(b)))
	}
	z := sample{real: map[string]float64{"+": a + b, "-": a - b, "*": a * b, "min": min(a, b), "max": max(a, b), "?": []float64{b, a}[row%2]}[op]}
	return &sample{typ: t, real: z.float(t)}
}

// agrees reports whether got is the model's value in the result's type, if that is defined.
func agrees(got, want *sample, tolerance float64) (defined, ok bool) {
	if want == nil {
		return false, true
	}
	if t := got.typ; t.isFloat() {
		return true, got.real == want.float(t) || math.Abs(got.real-want.float(t)) <= tolerance*math.Abs(got.real)
	}
	whole := want.whole
	if whole == nil {
		whole, _ = big.NewFloat(want.real).Int(nil)
	}
	if !got.typ.holds(whole) {
		return false, true
	}
	return true, whole.Cmp(got.whole) == 0
}

func TestAgainstModel(t *testing.T) {
	count := 400
	if testing.Short() || testenv.Is(t, testenv.PoCL) {
		count = 150
	}
	random := rand.New(rand.NewPCG(11, 50))
	trials, terms := make([]trial, count), make([]term, count)
	for k := range trials {
		g := &generator{random, trial{args: args{}, rows: maxRows, noFloat64: k%4 == 0 || !testenv.HasFloat64(t)}}
		depth, types := 1+g.IntN(3), []Type{Char, UChar, UShort, Int, Int, UInt, UInt, Long, ULong, Float, Float, Double}
		if g.noFloat64 {
			depth, types = 1, types[:len(types)-1]
		}
		g.result = pick(g, types...)
		terms[k] = g.term(depth, pick(g, types...))
		trials[k] = g.trial
		trials[k].text = terms[k].text
	}
	compared := 0
	for k, results := range evaluate(t, trials) {
		tr := trials[k]
		if err, refused := results.(error); refused {
			if !mayRefuse(tr) {
				t.Errorf("%+v: %v", tr, err)
			}
			continue
		}
		tolerance := 0.0
		if tr.noFloat64 {
			tolerance = 1e-6
		}
		for row := range tr.rows {
			got, want := sampleOf(reflect.ValueOf(results).Index(row), tr.result), terms[k].at(row)
			if defined, ok := agrees(got, want, tolerance); !ok {
				t.Errorf("%+v, row %d: got %+v, want %+v", tr, row, got, want)
			} else if defined {
				compared++
			}
		}
	}
	if compared < 4*count {
		t.Errorf("only %d results of %d were compared", compared, 8*count)
	}
}

// mayRefuse reports whether a trial has what a refusal needs: a huge int, a ulong, or a float64 and no doubles.
func mayRefuse(tr trial) bool {
	for _, arg := range tr.args {
		_, ulongs := arg.(u64)
		if _, float := arg.(float64); ulongs || arg == 1<<40 || float && tr.noFloat64 {
			return true
		}
	}
	return false
}
