package signature

import (
	"slices"
	"strconv"
	"strings"
)

// outliner divides a source into its statements at file scope. It also writes the
// outline: the source without its function bodies, which take longest to compile.
type outliner struct {
	*expander
	cuts []cut

	// span holds the expansion of the shortest run of source that makes whole
	// statements. That may be several, if they come from one use of a macro.
	span      []token
	start     int
	hasBody   bool
	hasPragma bool // from _Pragma, which a cut would lose
}

// cut replaces a span of source with its expanded statements, in which functions are prototypes.
type cut struct {
	start, end int
	text       string
}

// statement returns the next one, which is valid until the next call. A function's
// definition comes as its prototype.
func (o *outliner) statement() (_ []token, ok bool) {
	if o.inSource() {
		if o.hasBody && !o.hasPragma {
			o.cuts = append(o.cuts, cut{o.start, o.read, spell(o.span)})
		}
		o.span, o.start, o.hasBody, o.hasPragma = o.span[:0], o.read, false, false
	}
	first, depth, initialised := len(o.span), 0, false
	for {
		t, head := o.token(), o.span[first:]
		switch {
		case t.kind == end:
			return nil, false
		case depth > 0:
		case t.text == "=":
			initialised = true
		case t.text == "}", t.text == "{" && len(head) == 2 && head[0].text == "extern": // C++'s extern "C" { … }
			o.span = append(o.span, t)
			return nil, true
		case t.text == "{" && !initialised && !opensAggregate(head):
			o.readGroup(func(token) {})
			t.text, o.hasBody = ";", true
			if isKernelWithoutTypes(head) {
				o.span = o.span[:first]
				return nil, true
			}
		}
		o.span = append(o.span, t)
		if depth = max(depth+t.nesting(), 0); depth == 0 && t.text == ";" {
			return o.span[first:], true
		}
	}
}

// token makes one token of an attribute, and applies _Pragma.
func (o *outliner) token() token {
	for {
		t := o.next()
		switch t.text {
		case "__attribute__", "__attribute", "__declspec", "_Alignas":
			return token{text: t.text + spell(o.operand()), kind: attribute}
		case "_Pragma":
			text, _ := strconv.Unquote(textAt(o.operand(), 1))
			pragma := lex("#pragma " + text)[0]
			o.applyDirective(pragma)
			o.hasPragma = o.hasPragma || affectsDeclarations(pragma)
		default:
			return t
		}
	}
}

// operand reads a group in parentheses.
func (o *outliner) operand() []token {
	group := []token{o.next()}
	o.readGroup(func(t token) { group = append(group, t) })
	return group
}

// readGroup passes on what follows an opening bracket, up to and with its match.
func (o *outliner) readGroup(take func(token)) {
	for depth := 1; depth > 0; {
		t := o.token()
		if t.kind == end {
			return
		}
		take(t)
		depth += t.nesting()
	}
}

// isKernelWithoutTypes reports the head of a kernel that defines no type, which nothing else needs.
func isKernelWithoutTypes(head []token) bool {
	return slices.ContainsFunc(head, func(t token) bool { return t.text == "kernel" || t.text == "__kernel" }) &&
		!slices.ContainsFunc(head, func(t token) bool { return t.text == "{" })
}

func isAggregateKeyword(text string) bool {
	return text == "struct" || text == "union" || text == "enum"
}

// opensAggregate reports whether a brace after head starts the members of a type.
func opensAggregate(head []token) bool {
	words := 0
	for _, t := range slices.Backward(head) {
		switch {
		case t.kind == attribute:
		case isAggregateKeyword(t.text):
			return true
		case t.kind != word || words > 0:
			return false
		default:
			words++
		}
	}
	return false
}

// outline returns the source with the cuts made. The rest stays unexpanded, so
// that the driver reads it as it did in the program. Directives in a cut stay,
// as they affect what follows it.
func (o *outliner) outline() string {
	var b strings.Builder
	cuts, written := o.cuts, false
	for i, t := range o.source {
		if len(cuts) > 0 && i >= cuts[0].end {
			cuts, written = cuts[1:], false
		}
		switch {
		case t.kind == directive:
			if affectsDeclarations(t) {
				t.writeTo(&b)
			}
		case len(cuts) == 0 || i < cuts[0].start:
			t.writeTo(&b)
		case !written:
			b.WriteString(cuts[0].text + "\n")
			written = true
		}
	}
	return b.String()
}
