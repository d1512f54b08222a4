package signature

import (
	"math"
	"strconv"
	"strings"
)

// lengthUnknown stands for an array's length that only the driver can tell.
const lengthUnknown = -1

// lengthOf evaluates arithmetic on literals. It gives up on a step that is
// negative or too large for an int, where C's types would come to matter.
func lengthOf(expression []token) int {
	p := parser{rest: expression}
	if n := p.arithmetic(1); len(p.rest) == 0 {
		return n
	}
	return lengthUnknown
}

var precedences = map[string]int{"<<": 1, ">>": 1, "+": 2, "-": 2, "*": 3, "/": 3, "%": 3}

// arithmetic reads as far as its operators have at least the given precedence.
func (p *parser) arithmetic(precedence int) int {
	n := lengthUnknown
	switch t := p.peek(); {
	case t.text == "(":
		n = lengthOf(p.group())
	case t.kind == symbol:
		if literal, err := strconv.ParseUint(strings.TrimRight(p.take(1)[0].text, "uUlL"), 0, 31); err == nil {
			n = int(literal)
		}
	}
	for n != lengthUnknown && precedences[p.peek().text] >= precedence {
		operator := p.take(1)[0].text
		n = apply(n, operator, p.arithmetic(precedences[operator]+1))
	}
	return n
}

func apply(a int, operator string, b int) int {
	n := lengthUnknown
	switch {
	case b == lengthUnknown:
	case operator == "+":
		n = a + b
	case operator == "-":
		n = a - b
	case operator == "*":
		n = a * b
	case operator == "/" && b != 0:
		n = a / b
	case operator == "%" && b != 0:
		n = a % b
	case operator == "<<" && b < 32:
		n = a << b
	case operator == ">>" && b < 32:
		n = a >> b
	}
	if n < 0 || n > math.MaxInt32 {
		return lengthUnknown
	}
	return n
}
