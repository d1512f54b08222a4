package signature

import (
	"fmt"
	"strings"
)

// form is how a parameter uses a type's name, which limits what may be asked:
// a sampler cannot be pointed to, and an image has no size.
type form uint8

const (
	byValue       form = iota
	pointee            // "name*"
	hiddenPointer      // the name is a typedef of a pointer
	image
)

// question is a type name that the driver has to explain.
type question struct {
	name string
	form form
}

// slot is the position of a number in the probe's results.
type slot int

// checkValue is the first result, and shows that results are read properly.
const checkValue = 70001

// shape holds the slots that describe a type: any array lengths, outermost
// first and 0 once there are no more, and then the element.
type shape struct {
	lengths     []slot
	size, class slot
}

type fieldShape struct {
	fieldOutline
	end slot // the offset after the field, or 0 if the preprocessor dropped it
	shape
}

type structShape struct {
	name   string
	fields []fieldShape
}

// probe is OpenCL C that computes constants named clkit_0, clkit_1 and so on,
// with the meaning of each.
type probe struct {
	code     strings.Builder
	slots    int
	typedefs int
	classes  []class
	answers  map[question]shape
}

const probeMacros = `
#define clkit_same(A, B) __builtin_types_compatible_p(A, B)
#define clkit_either(first, a, b) __typeof__(*__builtin_choose_expr(first, a, b))
#define clkit_loadable(T) clkit_either(clkit_same(T, void) || clkit_same(T, half), (char*)0, (T*)0)
#define clkit_size(T) (clkit_same(T, half) ? 2 : sizeof(clkit_loadable(T)))
#define clkit_is_array(T) (!clkit_same(T, __typeof__(((void)0, *(T*)0))))
`

func newProbe(o outline, questions []question) *probe {
	p := &probe{answers: map[question]shape{}}
	p.code.WriteString(o.source)
	p.code.WriteString(probeMacros)
	p.constant("%d", checkValue)
	structs := p.defineClasses(o.structs, questions)
	for i, s := range o.structs {
		p.askStruct(structs[i], s, o.hiddenRank)
	}
	for _, q := range questions {
		p.answers[q] = p.ask(q, o.hiddenRank)
	}
	return p
}

func (p *probe) line(format string, args ...any) { fmt.Fprintf(&p.code, format+"\n", args...) }

func (p *probe) constant(format string, args ...any) slot {
	p.line("enum { clkit_%d = %s };", p.slots, fmt.Sprintf(format, args...))
	p.slots++
	return slot(p.slots - 1)
}

func (p *probe) typedef(format string, args ...any) string {
	p.typedefs++
	name := fmt.Sprintf("clkit_type_%d", p.typedefs)
	p.line("typedef %s %s;", fmt.Sprintf(format, args...), name)
	return name
}

// when puts what write adds under a preprocessor condition, without which its
// constants are 0.
func (p *probe) when(condition string, write func()) {
	p.line("#if %s", condition)
	start := p.slots
	write()
	p.line("#else")
	for i := start; i < p.slots; i++ {
		p.line("enum { clkit_%d = 0 };", i)
	}
	p.line("#endif")
}

func (p *probe) ask(q question, hiddenRank int) shape {
	switch q.form {
	case image:
		return shape{size: p.constant("0"), class: p.constant("clkit_class(%s)", q.name)}
	case byValue:
		return shape{size: p.constant("sizeof(%s)", q.name), class: p.constant("clkit_class(%s)", q.name)}
	case hiddenPointer:
		return p.askShape(p.typedef("__typeof__(*(%s)0)", q.name), hiddenRank)
	}
	return p.askShape(p.typedef("__typeof__(%s)", q.name), strings.Count(q.name, "[")+hiddenRank)
}

// askShape peels up to rank array dimensions off the type t.
func (p *probe) askShape(t string, rank int) shape {
	var s shape
	for range rank {
		outer := p.typedef("clkit_loadable(%s)", t)
		t = p.typedef("clkit_either(clkit_is_array(%[1]s), *(%[1]s*)0, (%[2]s*)0)", outer, t)
		s.lengths = append(s.lengths, p.constant("clkit_is_array(%[1]s) ? sizeof(%[1]s) / clkit_size(%[2]s) : 0", outer, t))
	}
	s.size, s.class = p.constant("clkit_size(%s)", t), p.constant("clkit_class(%s)", t)
	return s
}

func (p *probe) askStruct(into *structShape, s structOutline, hiddenRank int) {
	p.when(fmt.Sprintf("defined(%s) && !defined(%s)", s.alias(), s.unparsedMarker()), func() {
		for _, f := range s.fields {
			p.when("defined("+f.marker()+")", func() {
				into.fields = append(into.fields, fieldShape{
					fieldOutline: f,
					end:          p.constant("__builtin_offsetof(%[1]s, %[2]s) + sizeof(((%[1]s*)0)->%[2]s)", s.alias(), f.name),
					shape:        p.askShape(p.typedef("__typeof__(((%s*)0)->%s)", s.alias(), f.name), f.rank+hiddenRank),
				})
			})
		}
	})
}
