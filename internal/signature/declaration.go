package signature

import (
	"slices"
	"strings"
)

// parser reads declarations whose macros are expanded. They have compiled, so
// it need only be sure of what it does accept.
type parser struct {
	*scope
	rest []token
}

func (p *parser) peek() token {
	if len(p.rest) == 0 {
		return token{}
	}
	return p.rest[0]
}

func (p *parser) take(n int) (tokens []token) {
	tokens, p.rest = p.rest[:n], p.rest[n:]
	return tokens
}

func (p *parser) accept(text string) bool {
	found := p.peek().text == text
	if found {
		p.take(1)
	}
	return found
}

// group takes a pair of brackets and returns what they hold.
func (p *parser) group() []token {
	tokens := p.take(groupLength(p.rest))
	return tokens[1:max(len(tokens)-1, 1)]
}

// attributes takes any attributes and qualifiers, and returns the former's text.
func (p *parser) attributes() (text string) {
	for t := p.peek(); t.kind == attribute || t.kind == word && isQualifier(t.text); t = p.peek() {
		if p.take(1); t.kind == attribute {
			text += t.text
		}
	}
	return text
}

// declare notes the types of a statement at file scope.
func (s *scope) declare(statement []token) {
	p := parser{s, statement}
	spec := p.specifiers()
	for spec.isTypedef {
		m, ok := p.declarator(spec)
		if !ok || m.name == "" {
			break
		}
		t := &typedef{m.name, m.declared}
		s.typedefs[m.name] = t
		if a := spec.defines; a != nil && a.tag == "" {
			if a.name == a.keyword {
				a.name = m.name
			}
			if m.aggregate == a && a.keyword == "struct" {
				s.structs = append(s.structs, &declared{typedef: t})
			}
		}
		if !p.accept(",") {
			break
		}
	}
	// What looks like a variable may be a driver's macro for an attribute.
	if spec.defines != nil && p.peek().text != ";" {
		spec.defines.needsProbe = true
	}
}

// typeNamed reads a type's name as a driver reports it, such as "pixel_t[2]".
func (s *scope) typeNamed(name string) *declared {
	p := parser{s, lex(name)}
	if m, ok := p.declarator(p.specifiers()); ok && m.name == "" && len(p.rest) == 0 {
		return m.declared
	}
	return &declared{}
}

// specifiers are the part of a declaration that its names share.
type specifiers struct {
	base       *declared // nil if there is no type
	typeName   string
	attributes string
	isTypedef  bool
	defines    *aggregate
}

var arithmeticWords = []string{"signed", "unsigned", "char", "short", "int", "long", "float", "double", "_Complex"}

func (p *parser) specifiers() (s specifiers) {
	var arithmetic []string
	for {
		s.attributes += p.attributes()
		t := p.peek()
		switch {
		case t.text == "typedef":
			s.isTypedef = true
		case t.text == "__extension__":
		case slices.Contains(arithmeticWords, t.text) && (s.base == nil || arithmetic != nil):
			arithmetic = append(arithmetic, t.text)
			s.base = &declared{name: normalName(strings.Join(arithmetic, " "))}
			if s.typeName = s.base.name; len(arithmetic) == 1 && t.from != nil {
				s.typeName = t.from.name
			}
		case t.kind != word || s.base != nil:
			if s.defines != nil && s.attributes != "" {
				s.defines.needsProbe = true
			}
			return s
		case isAggregateKeyword(t.text):
			p.aggregate(&s)
			continue
		case slices.Contains([]string{"__typeof__", "__typeof", "typeof", "_Atomic"}, t.text) && textAt(p.rest, 1) == "(":
			p.take(1)
			p.group()
			s.base = &declared{}
			continue
		case t.text == "static" || t.text == "extern": // which C++ allows of a member that takes no room
			return s
		default:
			s.base, s.typeName = &declared{name: t.text}, asNamed(t)
			if known := p.typedefs[t.text]; known != nil {
				s.base = &declared{typedef: known}
			}
		}
		p.take(1)
	}
}

// asNamed prefers the macro that the author wrote to what it stands for.
func asNamed(t token) string {
	if t.from != nil {
		return t.from.name
	}
	return t.text
}

// aggregate reads from "struct", "union" or "enum".
func (p *parser) aggregate(s *specifiers) {
	keyword := p.take(1)[0].text
	a := &aggregate{keyword: keyword, name: keyword}
	attributes := p.attributes()
	if tag := p.peek(); tag.kind == word {
		p.take(1)
		s.typeName = keyword + " " + asNamed(tag)
		if p.tags[tag.text] == nil {
			a.tag, a.name, p.tags[tag.text] = tag.text, s.typeName, a
		}
		a, attributes = p.tags[tag.text], attributes+p.attributes()
	}
	if s.base = (&declared{aggregate: a}); p.peek().text != "{" {
		a.needsProbe = a.needsProbe || attributes != ""
		return
	}
	s.typeName, s.defines, a.defined = "", a, true
	if keyword == "struct" && a.tag != "" {
		p.structs = append(p.structs, s.base)
	}
	for inner := (parser{p.scope, p.group()}); keyword != "enum" && len(inner.rest) > 0; {
		inner.memberDeclaration(a)
	}
	for p.peek().kind == attribute {
		attributes += p.take(1)[0].text
	}
	a.apply(attributes)
	a.needsProbe = a.needsProbe || keyword != "struct" && attributes != ""
}

// memberDeclaration reads up to and with a semicolon.
func (p *parser) memberDeclaration(a *aggregate) {
	length := 0
	for length < len(p.rest) && p.rest[length].text != ";" {
		length += groupLength(p.rest[length:])
	}
	tokens := p.take(length)
	if p.accept(";"); length == 0 || tokens[0].text == "_Static_assert" {
		return
	}
	d := parser{p.scope, tokens}
	spec := d.specifiers()
	if spec.defines != nil && len(d.rest) == 0 {
		if spec.defines.keyword != "enum" {
			a.problem = "it has an anonymous member; give the member a name"
		}
		return
	}
	for {
		m, ok := d.declarator(spec)
		if !ok || m.name == "" || spec.isTypedef || len(d.rest) > 0 && !d.accept(",") {
			a.problem = "clkit cannot read its member `" + excerpt(tokens) + "`"
			return
		}
		if a.members = append(a.members, m); len(d.rest) == 0 {
			return
		}
	}
}

func excerpt(tokens []token) string {
	const most = 12
	if len(tokens) > most {
		return spell(tokens[:most]) + "…"
	}
	return strings.TrimSpace(spell(tokens))
}

// declarator reads a name, if there is one, with its pointers and dimensions.
// It reports false for a function, and for an array without a length.
func (p *parser) declarator(s specifiers) (m member, ok bool) {
	var derived []*declared // outermost first
	attributes := s.attributes
	var read func() bool
	read = func() bool {
		pointers := 0
		for attributes += p.attributes(); p.accept("*"); attributes += p.attributes() {
			pointers++
		}
		if p.peek().kind == word {
			m.name = p.take(1)[0].text
		} else if p.accept("(") && (!read() || !p.accept(")")) {
			return false
		}
		for attributes += p.attributes(); p.peek().text == "["; attributes += p.attributes() {
			length := p.group()
			if len(length) == 0 {
				return false
			}
			derived = append(derived, &declared{array: s.base, length: lengthOf(length)})
		}
		for range pointers {
			derived = append(derived, &declared{pointer: s.base})
		}
		return p.peek().text != "("
	}
	if s.base == nil || !read() {
		return m, false
	}
	inner := *s.base
	m.declared, m.typeName = &inner, s.typeName
	if changesType(attributes) {
		inner, m.typeName = declared{}, ""
	}
	for _, d := range slices.Backward(derived) {
		if d.pointer != nil {
			d.pointer, m.typeName = m.declared, ""
		} else {
			d.array, m.rank = m.declared, m.rank+1
		}
		m.declared = d
	}
	m.attributed = attributes != ""
	return m, true
}
