package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clkit/clkit/internal/clc"
)

// Compilers recurse over an expression, and end the process if their stack runs out.
// Within these limits the hungriest one tested takes about half of a thread's 8 MiB.
const (
	// MaxNesting is how many brackets, prefix operators, casts and assignments may enclose an operand.
	MaxNesting = 250
	// MaxDepth is how many operations of any kind may be applied one to the result of another.
	MaxDepth = 2048
)

var (
	errNesting = fmt.Errorf("it nests brackets, prefix operators or casts more than %d deep; compute it in several steps", MaxNesting)
	errDepth   = fmt.Errorf("it chains more than %d operations; group them with brackets, or compute it in several steps", MaxDepth)
	errSyntax  = errors.New("syntax error")
)

type form uint8

const (
	leaf        form = iota // a name or a literal
	group                   // (a)
	prefix                  // op a
	binary                  // a op b
	conditional             // a ? b : c
	cast                    // (type)a, or a vector (type)(a, b, ...)
	call                    // op(a, b, ...)
	member                  // a.op
	subscript               // a[b], where a names a buffer
	other                   // any other form, of the operands that it has
)

// A node is a part of an expression, from one token to another.
type node struct {
	form        form
	op          string // or a leaf's text
	at          int    // the token of a binary operator
	first, last int
	operands    []*node
	typeName    typeName
	depth       int
	enclosed    bool // it stands alone between brackets or commas

	folding  folding
	constant *constant // set on the largest parts that the host computes
}

var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7, ">=": 7,
	"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

// opens is what a token adds to the number of open parentheses.
var opens = map[string]int{"(": 1, ")": -1}

var (
	prefixOperators     = []string{"+", "-", "~", "!", "*", "&", "++", "--", "sizeof"}
	assignmentOperators = []string{"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
)

// A parser keeps its first error, and from then on sees no more tokens.
type parser struct {
	tokens    []clc.Token
	variables map[string]Variable
	next      int
	nesting   int
	err       error
	skipped   []int // the tokens within names of types
}

func (p *parser) peek(ahead int) string {
	if p.err != nil || p.next+ahead >= len(p.tokens) {
		return ""
	}
	return p.tokens[p.next+ahead].Text
}

func (p *parser) accept(text string) bool {
	found := p.peek(0) == text
	if found {
		p.next++
	}
	return found
}

func (p *parser) expect(text string) { p.require(p.accept(text), errSyntax) }

func (p *parser) require(ok bool, err error) {
	if !ok && p.err == nil {
		p.err = err
	}
}

// node makes a node that ends with the last token read.
func (p *parser) node(form form, op string, first int, operands ...*node) *node {
	n := &node{form: form, op: op, first: first, last: p.next - 1, operands: operands}
	for _, o := range operands {
		n.depth = max(n.depth, o.depth+1)
	}
	p.require(n.depth <= MaxDepth, errDepth)
	return n
}

func (p *parser) nested(parse func() *node) *node {
	p.nesting++
	defer func() { p.nesting-- }()
	p.require(p.nesting <= MaxNesting, errNesting)
	return parse()
}

func (p *parser) expression() *node {
	n := p.assignment()
	for p.accept(",") {
		n = p.node(binary, ",", n.first, n, p.assignment())
	}
	n.enclosed = true
	return n
}

func (p *parser) assignment() *node {
	n := p.conditional(0)
	if slices.Contains(assignmentOperators, p.peek(0)) {
		p.next++
		return p.node(other, "", n.first, n, p.nested(p.assignment))
	}
	return n
}

// conditional parses the rest of a chain a ? b : c ? d : e, after the given number of links.
func (p *parser) conditional(links int) *node {
	p.require(links <= MaxDepth, errDepth)
	n := p.binary(1)
	if !p.accept("?") {
		return n
	}
	then := p.nested(p.expression)
	p.expect(":")
	return p.node(conditional, "?", n.first, n, then, p.conditional(links+1))
}

func (p *parser) binary(lowest int) *node {
	n := p.unary()
	for op := p.peek(0); precedence[op] >= lowest; op = p.peek(0) {
		at := p.next
		p.next++
		n = p.node(binary, op, n.first, n, p.binary(precedence[op]+1))
		n.at = at
	}
	return n
}

func (p *parser) unary() *node {
	first, op := p.next, p.peek(0)
	switch {
	case op == "sizeof" && p.peek(1) == "(" && p.startsType(2):
		p.next += 2
		p.typeName()
		p.expect(")")
		return p.node(prefix, op, first)
	case slices.Contains(prefixOperators, op):
		p.next++
		return p.node(prefix, op, first, p.nested(p.unary))
	case op == "(" && p.startsType(1):
		p.next++
		name := p.typeName()
		p.expect(")")
		var operands []*node
		if name.vector && p.peek(0) == "(" && !p.startsType(1) {
			operands = p.arguments()
		} else {
			operands = append(operands, p.nested(p.unary))
		}
		n := p.node(cast, "", first, operands...)
		n.typeName = name
		return p.postfix(n)
	case p.accept("("):
		inner := p.nested(p.expression)
		p.expect(")")
		return p.postfix(p.node(group, "", first, inner))
	case op == "" || len(op) == 1 && !clc.IsIdentifierByte(op[0]):
		p.require(false, errSyntax)
		return &node{}
	}
	p.next++
	if p.peek(0) == "(" {
		return p.postfix(p.node(call, op, first, p.arguments()...))
	}
	return p.postfix(p.node(leaf, op, first))
}

func (p *parser) postfix(n *node) *node {
	for {
		switch {
		case p.accept("["):
			index := p.nested(p.expression)
			p.expect("]")
			if v, named := p.variables[n.op]; n.form == leaf && named && v.Kind == Element {
				n = p.node(subscript, n.op, n.first, index)
			} else {
				n = p.node(other, "", n.first, n, index)
			}
		case p.accept("++") || p.accept("--"):
			n = p.node(other, "", n.first, n)
		case p.accept(".") || p.accept("->"):
			name := p.peek(0)
			p.require(name != "" && clc.IsIdentifierByte(name[0]), errSyntax)
			if p.err == nil {
				p.next++
			}
			n = p.node(member, name, n.first, n)
		default:
			return n
		}
	}
}

// arguments parses a list in brackets. Some built-in operators take types in it.
func (p *parser) arguments() (list []*node) {
	p.expect("(")
	for more := p.peek(0) != ")"; more; more = p.accept(",") {
		if first := p.next; p.startsType(0) {
			p.typeName()
			list = append(list, p.node(other, "", first))
		} else {
			list = append(list, p.nested(p.assignment))
		}
		list[len(list)-1].enclosed = true
	}
	p.expect(")")
	return list
}

func (p *parser) startsType(ahead int) bool {
	_, hidden := p.variables[p.peek(ahead)]
	return !hidden && typeWord.MatchString(p.peek(ahead))
}

// typeName reads up to a comma or closing bracket. Types nest too, so each token counts as a level.
func (p *parser) typeName() typeName {
	var words []string
	for open := 0; p.peek(0) != "" && (open > 0 || p.peek(0) != ")" && p.peek(0) != ","); {
		word := p.peek(0)
		open += opens[word]
		words, p.skipped = append(words, word), append(p.skipped, p.next)
		p.next++
		p.require(p.nesting+len(words) <= MaxNesting, errNesting)
	}
	return parseTypeName(words...)
}
