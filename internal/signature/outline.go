package signature

import (
	"fmt"
	"slices"
	"strings"
)

// maxHiddenRank bounds how many array dimensions are sought behind typedefs.
const maxHiddenRank = 4

// outline is a source with the names of its structs and fields. The source
// defines a marker macro beside each name, so that a probe after it can tell
// which ones the preprocessor kept.
type outline struct {
	source     string
	structs    []structOutline
	hiddenRank int // the most array dimensions that typedefs may add to a type
}

type structOutline struct {
	name   string // for people
	id     int
	fields []fieldOutline
}

// alias is a typedef for the struct, and also a macro if the struct exists.
func (s structOutline) alias() string { return fmt.Sprintf("clkit_struct_%d", s.id) }

// unparsedMarker is defined if the struct has a member that is not in fields.
func (s structOutline) unparsedMarker() string { return fmt.Sprintf("clkit_unparsed_%d", s.id) }

type outliner struct {
	tokens []token
	macros macros
	after  map[int]string // what to insert after each token
}

// newOutline marks the structs that the words may lead to.
func newOutline(tokens []token, m macros, words []token) outline {
	locate(tokens, m)
	o := outliner{tokens, m, map[int]string{}}
	var result outline
	for _, s := range reachable(tokens, m, words) {
		for i := s.start; i < s.end; i++ {
			switch t := tokens[i]; {
			case t.text == "[" && t.atTop():
				result.hiddenRank = min(result.hiddenRank+1, maxHiddenRank)
			case t.text == "struct" && t.parens == 0:
				if found, ok := o.markStruct(i, s); ok {
					result.structs = append(result.structs, found)
				}
			}
		}
	}
	var b strings.Builder
	for i, t := range tokens {
		t.writeTo(&b)
		b.WriteString(o.after[i])
	}
	result.source = b.String()
	return result
}

// insert adds lines after a token.
func (o *outliner) insert(index int, lines ...string) {
	o.after[index] += "\n" + strings.Join(lines, "\n") + "\n"
}

// markStruct reports false unless keyword starts a definition that can be named.
func (o *outliner) markStruct(keyword int, in statement) (structOutline, bool) {
	tagTokens, open, ok := aggregateHead(o.tokens, keyword, o.macros)
	if !ok {
		return structOutline{}, false
	}
	end, ok := o.closingBrace(open, in.end)
	if !ok {
		return structOutline{}, false
	}
	tag := strings.TrimSpace(spell(tagTokens))
	s := structOutline{name: "struct " + tag, id: open}
	if tag == "" {
		declarator := o.macros.skipDecorations(o.tokens, end+1)
		if textAt(o.tokens, declarator) == ";" {
			return structOutline{}, false // with a tag, an anonymous member would vanish
		}
		s.name, tag = "struct", s.alias()
		if o.tokens[open].atTop() && declarator < in.end && o.tokens[declarator].kind == word {
			s.name = o.tokens[declarator].text
		}
		o.insert(open-1, tag)
	}
	opened := fmt.Sprintf("clkit_opened_%d", open)
	o.insert(open, "#define "+opened)
	// The alias is made here because macros in the tag may change later.
	o.insert(in.end-1, "#ifdef "+opened, "typedef struct "+tag+" "+s.alias()+";", "#define "+s.alias()+" "+s.alias(), "#endif")
	s.fields = o.markFields(open, end, s.unparsedMarker())
	return s, true
}

// closingBrace reports false if the brace is in a conditional that began inside
// the struct, since other branches may then have more fields.
func (o *outliner) closingBrace(open, limit int) (int, bool) {
	conditionals := 0
	for i := open + 1; i < limit; i++ {
		switch t := o.tokens[i]; {
		case slices.Contains([]string{"if", "ifdef", "ifndef"}, t.directiveName()):
			conditionals++
		case t.directiveName() == "endif":
			conditionals = max(conditionals-1, 0)
		case t.text == "}" && t.braces == o.tokens[open].braces:
			return i, conditionals == 0
		}
	}
	return 0, false
}
