package source

import (
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// truth is what can be said of a condition without asking the driver.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func (t truth) not() truth { return yes - t }

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// definedTest is a condition that only asks whether one macro is defined.
type definedTest struct {
	name    string
	defined bool
}

func parseDefinedTest(word, operand string) (definedTest, bool) {
	if word == "ifdef" || word == "ifndef" {
		name := operand[:clc.IdentifierLength(operand)]
		return definedTest{name, word == "ifdef"}, name != ""
	}
	rest, negated := strings.CutPrefix(operand, "!")
	tokens := tokenize(rest)
	if len(tokens) == 4 && tokens[1].text == "(" && tokens[3].text == ")" {
		tokens = []token{tokens[0], tokens[2]}
	}
	if len(tokens) != 2 || tokens[0].text != "defined" || !tokens[1].isIdentifier() {
		return definedTest{}, false
	}
	return definedTest{tokens[1].text, !negated}, true
}

// decide evaluates a condition as far as the source and options settle it.
func (t *macroTable) decide(word, operand string) truth {
	switch word {
	case "else":
		return yes
	case "elifdef", "elifndef": // older compilers do not know them
		return maybe
	}
	if test, ok := parseDefinedTest(word, operand); ok {
		if test.defined {
			return t.get(test.name).isDefined()
		}
		return t.get(test.name).isDefined().not()
	}
	c := condition{macros: t, tokens: tokenize(operand)}
	if len(c.tokens) > maxNesting {
		return maybe
	}
	if v := c.or(); !c.unsupported && len(c.tokens) == 0 {
		return v.truth()
	}
	return maybe
}

// condition parses the part of #if that steers includes: defined, logic, and
// comparisons of plain numbers. Anything else is left to the driver.
type condition struct {
	macros      *macroTable
	tokens      []token
	unsupported bool
}

// number is a value that is not negative, or unknown.
type number int64

const unknown number = -1

func (n number) truth() truth {
	if n == unknown {
		return maybe
	}
	return truthOf(n != 0)
}

func (t truth) number() number { return [...]number{no: 0, maybe: unknown, yes: 1}[t] }

func (c *condition) accept(text string) bool {
	if len(c.tokens) == 0 || c.tokens[0].text != text {
		return false
	}
	c.tokens = c.tokens[1:]
	return true
}

func (c *condition) or() number {
	v := c.and()
	for c.accept("||") {
		v = max(v.truth(), c.and().truth()).number()
	}
	return v
}

func (c *condition) and() number {
	v := c.comparison()
	for c.accept("&&") {
		v = min(v.truth(), c.comparison().truth()).number()
	}
	return v
}

func (c *condition) comparison() number {
	a := c.operand()
	for _, op := range [...]string{"==", "!=", "<", "<=", ">", ">="} {
		if !c.accept(op) {
			continue
		}
		switch b := c.operand(); {
		case a == unknown || b == unknown:
			return unknown
		case a == b:
			return truthOf(op == "==" || op == "<=" || op == ">=").number()
		case a < b:
			return truthOf(op == "!=" || op[0] == '<').number()
		}
		return truthOf(op == "!=" || op[0] == '>').number()
	}
	return a
}

func (c *condition) operand() number {
	switch {
	case c.accept("!"):
		return c.operand().truth().not().number()
	case c.accept("("):
		v := c.or()
		c.unsupported = !c.accept(")") || c.unsupported
		return v
	case c.accept("defined"):
		parenthesised := c.accept("(")
		name := c.next()
		c.unsupported = c.unsupported || !name.isIdentifier() || parenthesised && !c.accept(")")
		return c.macros.get(name.text).isDefined().number()
	}
	t := c.next()
	text := t.text
	if t.isIdentifier() {
		switch s := c.macros.get(text); {
		case s.isDefined() == no:
			return 0
		case len(s.definitions) == 1 && !s.undefined && !s.predefined && !s.untracked:
			text = strings.TrimSpace(s.definitions[0].operand[len(text):])
		}
	}
	// An unknown macro may hold operators, so it makes the whole condition unknown.
	n, err := strconv.ParseUint(text, 10, 31)
	c.unsupported = c.unsupported || err != nil || len(text) > 1 && text[0] == '0'
	return number(n)
}

func (c *condition) next() token {
	if len(c.tokens) == 0 {
		return token{}
	}
	t := c.tokens[0]
	c.tokens = c.tokens[1:]
	return t
}
