package algo

import (
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// recent holds a workspace's latest answers from [compute.Once]. A loop of small calls
// asks the same few questions, and comparing a key costs a fraction of hashing it under a lock.
type recent[K comparable, V any] struct {
	entries [8]struct {
		key   K
		value V
	}
	added int
}

// once is compute.Once, whose error becomes the call's.
func (r *recent[K, V]) once(c *Call, key K, produce func() (V, error)) (_ V, ok bool) {
	for k := range min(r.added, len(r.entries)) {
		if e := &r.entries[k]; e.key == key {
			return e.value, true
		}
	}
	value, err := compute.Once(c.ctx, c.context, key, produce)
	if c.Fail(err); err == nil {
		e := &r.entries[r.added%len(r.entries)]
		e.key, e.value = key, value
		r.added++
	}
	return value, err == nil
}

// lookups is what a workspace keeps so that a call need neither hash nor allocate.
type lookups struct {
	expressions recent[expressionKey, parsed]
	templates   recent[templateKey, Program]
	tunables    recent[tunableTemplateKey, *TunableTemplate]
	winners     recent[tunableID, *winner]
	kernels     recent[kernelID, *compute.Kernel]

	signatures map[string]string // each maps to itself
	signature  []byte
	arguments  []Argument
	operands   []codegen.Operand
}

// signature tells apart lists of operands.
func (c *Call) signature(operands []codegen.Operand) string {
	w := c.space
	w.signature = codegen.AppendSignature(w.signature[:0], operands)
	s, ok := w.signatures[string(w.signature)]
	if !ok {
		if s = string(w.signature); len(w.signatures) == 0 || len(w.signatures) > 256 {
			w.signatures = map[string]string{}
		}
		w.signatures[s] = s
	}
	return s
}

// Arguments returns an empty list with room for n, which lasts until the call is finished. A call has one.
func (c *Call) Arguments(n int) []Argument {
	w := c.space
	w.arguments = slices.Grow(w.arguments, n)
	return w.arguments
}

// newOperands returns n operands that last until the call is finished.
func (c *Call) newOperands(n int) []codegen.Operand {
	w := c.space
	start := len(w.operands)
	const constants = 4 // that an expression may append
	w.operands = slices.Grow(w.operands, n+constants)[:start+n+constants]
	return w.operands[start : start+n : start+n+constants]
}

// Remember returns the value that the call's context keeps under key, and calls produce for it the first time.
// If that fails, so has the call.
func Remember[K comparable, V any](c *Call, key K, produce func() V) V {
	value, err := compute.Once(c.ctx, c.context, key, func() (V, error) { return produce(), nil })
	c.Fail(err)
	return value
}
