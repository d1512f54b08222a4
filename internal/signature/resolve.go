package signature

import (
	"errors"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

// attempt is one way to probe a source.
type attempt struct {
	outline  func(code string, words []token) outline
	carriers bool
	lean     bool // the probe calls no functions, so the driver need not declare its own
}

// attempts go from the cheapest to the one that assumes least, about the source
// and about the driver.
var attempts = [...]attempt{
	{outline: outlineDeclarations, carriers: true, lean: true},
	{outline: outlineWhole, carriers: true},
	{outline: outlineNothing},
}

func outlineDeclarations(code string, words []token) outline {
	tokens := lex(code)
	m := findMacros(tokens)
	// The second cut is for the functions that macros define.
	return newOutline(cutBodies(inlineDeclarations(cutBodies(tokens, m), m), m), m, words)
}

func outlineWhole(code string, words []token) outline {
	tokens := lex(code)
	return newOutline(tokens, findMacros(tokens), words)
}

// outlineNothing leaves structs and arrays Opaque.
func outlineNothing(code string, _ []token) outline { return outline{source: code + "\n"} }

// unresolved is a parameter whose type is not built in.
type unresolved struct {
	param *Param
	question
}

// resolve gives the parameters their types, or leaves them as they are if no
// probe works.
func (c compiler) resolve(code string, params []unresolved) error {
	var questions []question
	for _, u := range params {
		if !slices.Contains(questions, u.question) {
			questions = append(questions, u.question)
		}
	}
	var failures error
	for _, a := range attempts {
		types, err := c.answer(a, code, questions)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		for _, u := range params {
			u.settle(types[u.question])
		}
		return nil
	}
	return failures
}

func (c compiler) answer(a attempt, code string, questions []question) (map[question]*Type, error) {
	// A macro in the flags may name any type.
	words := lex(strings.ReplaceAll(c.flags, `"`, " "))
	for _, q := range questions {
		words = append(words, lex(q.name)...)
	}
	p := newProbe(a.outline(code, words), questions)
	if a.lean {
		c.flags += driver.Of(c.device).TypesOnlyFlags(code)
	}
	values, err := c.evaluate(p, a.carriers)
	if err != nil {
		return nil, err
	}
	return p.interpret(values), nil
}

func (u unresolved) settle(t *Type) {
	u.param.Type = t
	if t.Kind == Sampler {
		u.param.Space, u.param.Access = Private, ReadWrite
	}
}
