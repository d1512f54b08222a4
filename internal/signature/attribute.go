package signature

import "strings"

// layoutAttributes is what attributes say of a struct's layout.
type layoutAttributes struct {
	packed     bool
	aligned    int  // the least alignment
	needsProbe bool // there is more to it, which only the driver knows
}

// apply takes the attributes that stand right after "struct" or its closing brace.
func (to *layoutAttributes) apply(attributes string) {
	if attributes == "" {
		return
	}
	for p := (parser{rest: lex(attributes)}); len(p.rest) > 0; {
		switch name := strings.Trim(p.take(1)[0].text, "_"); {
		case name == "attribute" || name == "(" || name == ")" || name == ",":
		case name == "packed":
			to.packed = true
		case name == "aligned" && p.peek().text == "(":
			n := lengthOf(p.group())
			to.aligned, to.needsProbe = max(to.aligned, n), to.needsProbe || n == lengthUnknown
		default:
			to.needsProbe = true
		}
	}
}

// changesType reports attributes that make another type, where the rest only move it.
func changesType(attributes string) bool {
	return strings.Contains(attributes, "vector") || strings.Contains(attributes, "mode") || strings.Contains(attributes, "matrix")
}
