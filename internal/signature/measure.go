package signature

import "strings"

// usage is how a type is used, which limits what may be asked of it: a sampler
// cannot be pointed to, and an image has no size.
type usage uint8

const (
	byValue        usage = iota
	inMemory             // a field, an element, or "name*"
	pointerTypedef       // the name is a typedef of a pointer
	image
)

// maxSize is past what any driver lays out, and keeps sums from overflowing.
const maxSize = 1 << 61

// unanswered stands for a type that waits for the driver.
var unanswered = &Type{}

// measured is a type with its alignment, which is 0 where only the driver knows it.
type measured struct {
	*Type
	align int
}

// measurer turns declared types into types with their layouts. It works out
// what OpenCL C prescribes, and notes questions about the rest. With their
// answers, the next measurer gets further.
//
// Its methods take a spelling: OpenCL C for the type, to ask about it by.
type measurer struct {
	*sourceTypes
	questions []string
	asked     map[string]bool

	typedefs   map[typedefUse]measured
	aggregates map[*aggregate]measured
	renamed    map[renaming]*Type
}

type typedefUse struct {
	*typedef
	usage
}

type renaming struct {
	*Type
	name string
}

func newMeasurer(r *sourceTypes) *measurer {
	return &measurer{
		sourceTypes: r, asked: map[string]bool{},
		typedefs: map[typedefUse]measured{}, aggregates: map[*aggregate]measured{}, renamed: map[renaming]*Type{},
	}
}

// ask returns the value of a constant expression, or false if the driver has yet to tell.
func (m *measurer) ask(format, spelling string) (int, bool) {
	question := strings.ReplaceAll(format, "%s", spelling)
	value, ok := m.answers[question]
	if !ok && !m.asked[question] {
		m.asked[question], m.questions = true, append(m.questions, question)
	}
	return value, ok
}

// parameter returns the type of a parameter, or what it points to.
func (m *measurer) parameter(name string, f usage) *Type {
	d, spelling := m.typeNamed(name), name
	if f == pointerTypedef {
		for d.typedef != nil {
			d = d.typedef.declared
		}
		if d = d.pointer; d == nil {
			d = &declared{}
		}
		spelling, f = "*("+name+")0", inMemory
	}
	t := m.measure(d, "__typeof__("+spelling+")", f).Type
	if f == image && t.Kind == Opaque {
		return &Type{Name: name, Kind: Other}
	}
	return m.named(t, name, 0)
}

func (m *measurer) measure(d *declared, spelling string, f usage) (t measured) {
	switch {
	case d.typedef != nil:
		use := typedefUse{d.typedef, f}
		if t = m.typedefs[use]; t.Type == nil {
			t = m.measure(d.typedef.declared, d.typedef.name, f)
			m.typedefs[use] = t
		}
	case d.aggregate != nil:
		t = m.aggregate(d.aggregate, spelling)
	case d.array != nil:
		t = m.array(m.measure(d.array, elementOf(spelling), inMemory), d.length, spelling)
	case d.pointer != nil:
		t = selfAligned(m.opaque("pointer", spelling, byteArrayFor("a pointer")))
	case d.name != "":
		t = m.predefined(d.name, spelling, f)
	default:
		t.Type = m.classify(spelling, f)
	}
	if d.attributed {
		t.align = 0
	}
	return t
}

func elementOf(spelling string) string { return "__typeof__((*(" + spelling + "*)0)[0])" }

// selfAligned gives a scalar or vector the alignment of its size. Past 16 bytes it leaves
// that to the driver, since compilers for arm64 stop there, against OpenCL C's rule.
func selfAligned(t *Type) measured {
	if t.Size > 16 {
		return measured{Type: t}
	}
	return measured{t, max(t.Size, 1)}
}

// predefined measures a type that the source names but does not define.
func (m *measurer) predefined(name, spelling string, f usage) measured {
	t := builtin(name)
	switch {
	case t != nil && (!m.incomplete || t.Size == 0):
		return selfAligned(t)
	case name == "bool" || name == "_Bool":
		return selfAligned(m.opaque(name, name, byteArrayFor("a bool")))
	case strings.HasPrefix(name, "atomic_"):
		return measured{Type: m.opaque(name, name, byteArrayFor("atomic"))}
	case m.incomplete:
		return measured{Type: m.classify(spelling, f)}
	}
	if t = m.classify(name, f); t.Kind == Opaque || t.Kind == Struct || t.Kind == Array {
		return measured{Type: t}
	}
	return selfAligned(t)
}

func (m *measurer) opaque(name, spelling string, why Reason) *Type {
	size, ok := m.ask("sizeof(%s)", spelling)
	if !ok {
		return unanswered
	}
	return &Type{Name: name, Kind: Opaque, Size: size, Reason: why}
}

// classify has the driver say what a type is, knowing nothing of it.
func (m *measurer) classify(spelling string, f usage) *Type {
	var size, isArray int
	sized, tested := true, true
	class, ok := m.ask(classQuestion(f), spelling)
	switch f {
	case byValue:
		size, sized = m.ask("sizeof(%s)", spelling)
	case inMemory:
		size, sized = m.ask(sizeQuestion, spelling)
		isArray, tested = m.ask(arrayQuestion, spelling)
	}
	switch {
	case !ok || !sized || !tested:
		return unanswered
	case isArray != 0:
		return m.array(measured{Type: m.classify(elementOf(spelling), inMemory)}, lengthUnknown, spelling).Type
	case class > 0 && class <= len(classes):
		return classes[class-1].Type
	case f != image && len(m.structs) > 0:
		which, ok := m.ask(structQuestion, spelling)
		if !ok {
			return unanswered
		}
		if which > 0 && which <= len(m.structs) {
			return m.measure(m.structs[which-1], spelling, f).Type
		}
	}
	return &Type{Name: "opaque", Kind: Opaque, Size: size, Reason: fallBack(m.whyUndefined)}
}

func (m *measurer) array(elem measured, length int, spelling string) measured {
	if length == lengthUnknown || m.incomplete {
		size, ok := m.ask("sizeof(%s)", spelling)
		if !ok {
			return measured{unanswered, elem.align}
		}
		length = size / max(elem.Size, 1)
	}
	switch {
	case elem.Kind == Unknown:
		return elem
	case length > maxSize/max(elem.Size, 1):
		return measured{Type: tooLarge}
	}
	return measured{&Type{Name: arrayName(elem.Name, length), Kind: Array, Size: length * elem.Size, Elem: elem.Type, Len: length}, elem.align}
}

var tooLarge = &Type{Reason: fallBack("it is too large")}

func (m *measurer) aggregate(a *aggregate, spelling string) (t measured) {
	if t, done := m.aggregates[a]; done {
		return t
	}
	if a.tag != "" {
		spelling = a.keyword + " " + a.tag
	}
	m.aggregates[a] = measured{Type: tooLarge} // should it hold itself
	switch {
	case a.keyword == "enum":
		t = selfAligned(m.enumeration(spelling))
	case !a.defined && !m.incomplete:
		t.Type = &Type{Reason: fallBack("it is declared but not defined")}
	case a.keyword == "union":
		t.Type = m.opaque(a.name, spelling, byteArrayFor("a union"))
	case !a.defined:
		t.Type = m.opaque(a.name, spelling, fallBack(m.whyUndefined))
	case a.problem != "":
		t.Type = m.opaque(a.name, spelling, fallBack(a.problem))
	case len(a.members) == 0:
		t.Type = m.opaque(a.name, spelling, byteArrayFor("empty"))
	default:
		t = m.structure(a, spelling)
	}
	if a.needsProbe || m.incomplete {
		t.align = 0
	}
	m.aggregates[a] = t
	return t
}

// enumeration asks, since compilers choose its size and sign.
func (m *measurer) enumeration(spelling string) *Type {
	n, ok := m.ask("2 * sizeof(%s) + ((%s)-1 < 0)", spelling)
	if !ok {
		return unanswered
	}
	t := &Type{Kind: Uint, Size: n / 2, Enum: n/2 == 4}
	if n%2 != 0 {
		t.Kind = Int
	}
	t.Name = t.resolvedName()
	return t
}

func (m *measurer) structure(a *aggregate, spelling string) measured {
	t := measured{&Type{Name: a.name, Kind: Struct, Fields: make([]Field, 0, len(a.members))}, max(a.aligned, 1)}
	natural := !a.needsProbe && !m.packs && !m.incomplete
	var missing *Type
	for _, member := range a.members {
		f := m.measure(member.declared, "__typeof__((("+spelling+"*)0)->"+member.name+")", inMemory)
		if a.packed && f.align != 0 {
			f.align = 1
		}
		offset := roundUp(t.Size, max(f.align, 1))
		t.Fields = append(t.Fields, Field{member.name, offset, m.named(f.Type, member.typeName, member.rank)})
		t.Size, t.align, natural = min(offset+f.Size, maxSize), max(t.align, f.align), natural && f.align != 0
		if f.Kind == Unknown {
			missing = f.Type
		}
	}
	t.Size = roundUp(t.Size, t.align)
	if !natural {
		var ok bool
		if t.Size, ok = m.ask("sizeof(%s)", spelling); !ok {
			missing = unanswered
		}
		for i := 1; i < len(t.Fields); i++ {
			if t.Fields[i].Offset, ok = m.ask("__builtin_offsetof(%s, "+t.Fields[i].Name+")", spelling); !ok {
				missing = unanswered
			}
		}
		t.align = 0
	}
	switch {
	case missing != nil:
		t.Type = missing
	case t.Size >= maxSize:
		t.Type = tooLarge
	default:
		t.dropEmptyFields()
	}
	return t
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// named returns t under the name that it was declared by. For an array with rank
// dimensions, that is the name of its elements. Results are shared, or a type that
// is nested along many paths would be copied for each.
func (m *measurer) named(t *Type, name string, rank int) *Type {
	if name == "" || name == t.Name || t == unanswered {
		return t
	}
	if rank > 0 && t.Kind == Array {
		array := *t
		array.Elem = m.named(t.Elem, name, rank-1)
		array.Name = arrayName(array.Elem.Name, t.Len)
		return &array
	}
	key := renaming{t, name}
	if m.renamed[key] == nil {
		renamed := *t
		renamed.Name, m.renamed[key] = name, &renamed
	}
	return m.renamed[key]
}
