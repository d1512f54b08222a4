package signature

import (
	"fmt"
	"slices"
)

type fieldOutline struct {
	name     string
	typeName string // as declared, or "" if that is not a plain name
	rank     int    // the array dimensions written after the name
	id       int
}

// marker is defined if the preprocessor kept the field.
func (f fieldOutline) marker() string { return fmt.Sprintf("clkit_field_%d", f.id) }

// markFields finds the fields between two braces. Wherever the driver meets a
// member that is not among them, the source defines the marker unparsed.
func (o *outliner) markFields(open, end int, unparsed string) []fieldOutline {
	var fields []fieldOutline
	var declarator []int // indices of its tokens, without attributes and dimensions
	var typeName string
	rank, first := 0, true
	for i := open + 1; i < end; i++ {
		t := o.tokens[i]
		if t.braces != o.tokens[open].braces+1 || t.kind == directive {
			continue
		}
		switch next := o.macros.skipAttribute(o.tokens, i, 0); {
		case next > i:
			i = next - 1
		case t.kind == verbatim || o.macros.declares(t.text):
			o.insert(i, "#define "+unparsed)
		case t.text == "[":
			rank++
			if textAt(o.tokens, i+1) == "]" {
				o.insert(i, "#define "+unparsed) // it has no size to ask for
			}
			i = skipGroup(o.tokens, i) - 1
		case t.parens == 0 && (t.text == "," || t.text == ";"):
			if f, ok := o.parseField(declarator, first); ok {
				if first {
					typeName = o.plainTypeName(declarator[:len(declarator)-1])
				}
				if first || len(declarator) == 1 {
					f.typeName = typeName
				}
				f.rank = rank
				fields = append(fields, f)
				o.insert(f.id, "#define "+f.marker())
				o.insert(i, "#ifndef "+f.marker(), "#define "+unparsed, "#endif")
			} else if len(declarator) > 0 {
				o.insert(i, "#define "+unparsed)
			}
			declarator, rank, first = nil, 0, t.text == ";"
		default:
			declarator = append(declarator, i)
		}
	}
	if len(declarator) > 0 {
		o.insert(declarator[0], "#define "+unparsed)
	}
	return fields
}

// parseField takes a declarator's last word as its name. The first declarator
// of a member also holds the type.
func (o *outliner) parseField(declarator []int, first bool) (fieldOutline, bool) {
	if len(declarator) == 0 || first && len(declarator) == 1 {
		return fieldOutline{}, false
	}
	last := declarator[len(declarator)-1]
	name := o.tokens[last]
	isBitField := slices.ContainsFunc(declarator, func(i int) bool { return o.tokens[i].text == ":" })
	ok := name.kind == word && o.macros[name.text] == nil && !isBitField && !isAggregateKeyword(textAt(o.tokens, last-1))
	return fieldOutline{name: name.text, id: last}, ok
}

// plainTypeName is "" unless the specifiers are words that no directive divides.
func (o *outliner) plainTypeName(specifiers []int) string {
	var spelling string
	for _, i := range specifiers {
		if o.tokens[i].kind != word || o.tokens[i+1].kind == directive {
			return ""
		}
		spelling += " " + o.tokens[i].text
	}
	return normalName(spelling)
}
