package signature

import (
	"slices"
	"strconv"
	"strings"
)

// macro is one #define.
type macro struct {
	name         string
	functionLike bool
	params       []string
	variadic     bool // the last of params takes the remaining arguments
	body         []token
	active       bool // it is being expanded
}

// parseMacro reads the operands of a #define.
func parseMacro(operands []token) *macro {
	m := &macro{name: operands[0].text, body: operands[1:]}
	if textAt(m.body, 0) != "(" || m.body[0].spaced {
		return m
	}
	length := groupLength(m.body)
	for i, p := range m.body[:length] {
		switch {
		case p.kind == word:
			m.params = append(m.params, p.text)
		case p.text == "...":
			m.variadic = true
			if m.body[i-1].kind != word {
				m.params = append(m.params, "__VA_ARGS__")
			}
		}
	}
	m.functionLike, m.body = true, m.body[length:]
	return m
}

// groupLength counts the tokens from the opening bracket that starts tokens to its match.
func groupLength(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		if depth += t.nesting(); depth <= 0 {
			return i + 1
		}
	}
	return len(tokens)
}

// call is a use of a macro, with an argument for each parameter.
type call struct {
	*macro
	written, expanded [][]token
	expand            func([]token) []token
}

// substitute applies the arguments, # and ## to the macro's body or a part of it.
func (c *call) substitute(body []token) []token {
	out := make([]token, 0, len(body))
	left := 0 // where the operand before a ## starts in out
	for i := 0; i < len(body); i++ {
		operator, param := textAt(body, i-1), slices.Index(c.params, body[i].text)
		operand := body[i : i+1]
		switch text := body[i].text; {
		case text == "##":
			continue
		case text == "#" && c.functionLike && slices.Contains(c.params, textAt(body, i+1)):
			i++
			operand = []token{stringOf(c.written[slices.Index(c.params, body[i].text)])}
		case text == "__VA_OPT__" && c.variadic && textAt(body, i+1) == "(":
			group := body[i+1:][:groupLength(body[i+1:])]
			if operand, i = nil, i+len(group); len(group) > 1 && len(c.argument(len(c.params)-1)) > 0 {
				operand = c.substitute(group[1 : len(group)-1])
			}
		case param >= 0 && (operator == "##" || textAt(body, i+1) == "##"):
			operand = c.written[param]
		case param >= 0:
			operand = c.argument(param)
		}
		switch last := len(out) - 1; {
		case operator != "##":
			left = len(out)
		case last < left:
		case out[last].text == "," && c.variadic && param == len(c.params)-1:
			if len(operand) == 0 { // GNU's way to drop the comma
				out = out[:last]
			}
		case len(operand) > 0:
			pasted := appendTokens(nil, out[last].text+operand[0].text)[0]
			pasted.spaced = false
			out[last], operand = pasted, operand[1:]
		}
		out = append(out, operand...)
	}
	return out
}

// argument is expanded on first use, as one that is not used may be costly.
func (c *call) argument(i int) []token {
	if c.expanded[i] == nil {
		c.expanded[i] = c.expand(c.written[i])
	}
	return c.expanded[i]
}

func stringOf(tokens []token) token {
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 && t.spaced {
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
	}
	return token{text: strconv.Quote(b.String()), kind: symbol}
}
