// Package expr gives the Go scalars in one expression of OpenCL C the types that
// suit them at each place, much as NumPy 2 does for Python's. Such scalars are weak.
//
// [Parse] reads the text once, and finds its constants: the largest parts made of
// weak scalars and literals alone. [Expr.Bind] computes those for one call, and
// returns the text with a typed parameter in the place of each, and with the casts
// that make it right and its calls unambiguous. The text depends on the values only
// through their classes, such as negative or wider than 32 bits, so it seldom changes.
//
// Mistakes are left for the compiler to report, and [Code.Locate] leads back from
// its columns. Beside a form that has no known type here, such as a vector, a weak
// scalar takes a default type from the [Scope].
package expr

import (
	"errors"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/clkit/clkit/internal/clc"
)

// Kind says what a name stands for.
type Kind uint8

const (
	// Element is a value that differs from one index to the next.
	Element Kind = iota
	// Index is the index itself.
	Index
	// Sized is a scalar that keeps its type.
	Sized
	// Weak is a Go int, if its type is Long, or a float64.
	Weak
	// Function is called, and gives its Type.
	Function
)

// Variable is a name in an expression.
type Variable struct {
	Kind Kind
	Type Type
	// Position is that of a Weak scalar's value among those given to Bind.
	Position int
	Params   []Type // of a Function
}

// Scope is what an expression's types depend on, apart from values.
type Scope struct {
	Variables map[string]Variable
	// Result is the type of the destination's elements.
	Result Type
	// Predicate is set if the value is only tested, and not converted to Result.
	Predicate bool
	// Float64 is set if the device has doubles.
	Float64 bool
}

// defaultInteger is the least type of arithmetic with a Go int, so that it does not overflow on the way to a wider result.
func (s Scope) defaultInteger() Type {
	if s.Result.isFloat() {
		return Long
	}
	return common(s.Result)
}

// defaultFloat is the least type of arithmetic with a float64.
func (s Scope) defaultFloat() Type {
	isDouble := func(v Variable) bool { return v.Kind == Element && v.Type == Double }
	if s.Result == Double || slices.ContainsFunc(slices.Collect(maps.Values(s.Variables)), isDouble) {
		return Double
	}
	return Float
}

// Expr is a parsed expression. It is safe for concurrent use.
type Expr struct {
	text      string
	scope     Scope
	tokens    []clc.Token
	root      *node   // nil if the text was not understood
	unparsed  []*node // the scalars that lie outside the tree
	constants []*constant

	mu    sync.Mutex
	codes map[string]*Code // by the classes of the constants
}

// maxCodes bounds the memory for an expression with many constants. Equal texts share a program anyway.
const maxCodes = 256

// Parse reads text, which has matching brackets and no comments, strings or
// directives. It fails only if that is past MaxNesting or MaxDepth.
func Parse(text string, scope Scope) (*Expr, error) {
	e := &Expr{text: text, scope: scope, tokens: slices.Collect(clc.Tokens(text)), codes: map[string]*Code{}}
	p := parser{tokens: e.tokens, variables: scope.Variables}
	e.root = p.expression()
	p.require(p.next == len(p.tokens), errSyntax)
	if errors.Is(p.err, errSyntax) {
		e.leaveToCompiler(p.next)
		p.skipped = nil
		for k := range e.tokens {
			p.skipped = append(p.skipped, k)
		}
	} else if p.err != nil {
		return nil, p.err
	}
	known := map[string]*constant{}
	if e.root != nil {
		e.fold(e.root)
		e.findConstants(e.root, known)
	}
	for _, k := range p.skipped {
		n := &node{op: e.tokens[k].Text, first: k, last: k}
		e.fold(n)
		if e.findConstants(n, known); n.constant != nil && (k == 0 || e.tokens[k-1].Text != ".") {
			e.unparsed = append(e.unparsed, n)
		}
	}
	return e, nil
}

// leaveToCompiler drops the tree after a syntax error, as the compiler may know more syntax.
// It also reads on after a mistake, so if the rest could nest too deeply for it, an @ replaces the rest.
func (e *Expr) leaveToCompiler(mistake int) {
	e.root = nil
	if len(e.tokens)-mistake > MaxNesting {
		end := e.tokens[mistake].End()
		e.text, e.tokens = e.text[:end]+" @", append(e.tokens[:mistake+1], clc.Token{Text: "@", Offset: end + 1, Spaced: true})
	}
}

// Bind returns the code for n elements and the given values of the weak scalars, and
// the arguments for its parameters. It fails if the result would be wrong, and then
// wraps [errors.ErrUnsupported] if the cause is a device without float64.
func (e *Expr) Bind(scalars []any, n int) (*Code, []any, error) {
	numbers, classes := make([]number, len(e.constants)), make([]class, len(e.constants))
	indexBits := 63
	if !e.scope.Float64 {
		indexBits = bits.Len(uint(max(n, 1) - 1))
	}
	key := append(make([]byte, 0, 64), byte(indexBits))
	for k, constant := range e.constants {
		numbers[k] = constant.compute(scalars)
		c := numbers[k].class(!e.scope.Float64)
		classes[k], key = c, append(key, byte(c.least), byte(c.high), byte(c.high>>8), byte(c.high-c.low))
		if c.negative {
			key[len(key)-4] |= 0x80
		}
	}
	code, err := e.code(key, classes, indexBits)
	if err != nil {
		return nil, nil, err
	}
	args := make([]any, len(code.Params))
	for k, p := range code.Params {
		if args[k], err = p.argument(numbers[p.constant.index]); err != nil {
			return nil, nil, err
		}
	}
	return code, args, nil
}

func (e *Expr) code(key []byte, classes []class, indexBits int) (*Code, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if code := e.codes[string(key)]; code != nil {
		return code, nil
	}
	code, err := infer(e, classes, indexBits)
	if err != nil {
		return nil, err
	}
	if len(e.codes) == maxCodes {
		clear(e.codes)
	}
	e.codes[string(key)] = code
	return code, nil
}
