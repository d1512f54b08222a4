package algo

import (
	"slices"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// recent holds a workspace's latest answers. A loop of small calls asks the same few
// questions, and comparing a key costs a fraction of hashing it under a lock.
type recent[K comparable, V any] struct {
	entries [8]struct {
		key   K
		value V
	}
	added int
}

func (r *recent[K, V]) find(key K) *V {
	for k := range min(r.added, len(r.entries)) {
		if e := &r.entries[k]; e.key == key {
			return &e.value
		}
	}
	return nil
}

func (r *recent[K, V]) add(key K, value V) {
	e := &r.entries[r.added%len(r.entries)]
	e.key, e.value = key, value
	r.added++
}

// get returns the value for a key, and asks the context for one that is not recent. An error becomes the call's.
func (r *recent[K, V]) get(c *Call, ask keeper, key K, produce func() (V, error)) (_ V, ok bool) {
	if known := r.find(key); known != nil {
		return *known, true
	}
	var value V
	var err error
	if ask == forGood {
		value, err = compute.Once(c.ctx, c.context, key, produce)
	} else {
		value, err = memo(c, key, produce)
	}
	if c.Fail(err); err == nil {
		r.add(key, value)
	}
	return value, err == nil
}

// A keeper says how long a context keeps a value.
type keeper bool

const (
	forGood   keeper = true
	forAWhile keeper = false // since callers may bring any number of keys
)

// maxMemos is far more of one kind than there are programs to go with them.
const maxMemos = 4 * maxPrograms

type memoTable[K comparable, V any] struct {
	mu     sync.RWMutex
	values map[K]V
}

// memo is [compute.Once] for a value that is quick to make again. It forgets all of a kind when there are too many.
func memo[K comparable, V any](c *Call, key K, produce func() (V, error)) (value V, err error) {
	t, err := compute.Once(c.ctx, c.context, struct{}{}, func() (*memoTable[K, V], error) { return &memoTable[K, V]{values: map[K]V{}}, nil })
	if err != nil {
		return value, err
	}
	t.mu.RLock()
	value, known := t.values[key]
	t.mu.RUnlock()
	if known {
		return value, nil
	}
	if value, err = produce(); err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		if len(t.values) == maxMemos {
			clear(t.values)
		}
		t.values[key] = value
	}
	return value, err
}

// lookups is what a workspace keeps so that a call need neither hash nor allocate.
type lookups struct {
	expressions recent[expressionKey, parsed]
	templates   recent[templateKey, Program]
	tunables    recent[tunableTemplateKey, *TunableTemplate]
	winners     recent[tunableID, *winner]
	kernels     recent[kernelID, openKernel]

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

// Remember returns the value that the call's context keeps under key, and calls produce if it has none.
// If that fails, so has the call.
func Remember[K comparable, V any](c *Call, key K, produce func() V) V {
	value, err := memo(c, key, func() (V, error) { return produce(), nil })
	c.Fail(err)
	return value
}
