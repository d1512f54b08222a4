// Package graph records the operations on arrays, and keeps the results of those that have been computed.
//
// A [Builder] checks each operation and adds its [Node]. To compute some nodes, a [Tape] lists all
// that they depend on, and [Tape.Close] then gives them their memory in the place of their operands.
package graph

import (
	"context"
	"sync"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// A Graph has the nodes of one context. Its lock guards their unexported fields.
type Graph struct {
	// Supports refuses a type that the device lacks.
	Supports func(Type) error

	mu      sync.Mutex
	builder Builder
	nodes   int // how many have been made
	walks   int
	tapes   int
}

// A Node is one operation. Its exported fields never change.
type Node struct {
	Op    Op
	Type  Type
	Shape []int
	Site  Site

	Bits    uint64  // the value of a Const or a Fold's identity, in the type in which it is computed
	Derived bool    // is set for a Const that is not the user's, so that equal ones may be merged
	Axis    int     // of an Iota or a Take
	Length  int     // of the axis that an Index is for
	Reduced AxisSet // of a reduction
	Picks   []Pick  // of a View
	Corner  []int   // where a Paste's patch starts, or a Part's first element
	Call    *Call
	Func    *codegen.Func // of an Apply or a Fold

	// A node is pending and has operands, or is stored and has memory. Without holders it has neither.
	operands []*Node
	room     [3]*Node // for operands
	memory   *Memory
	layout   Layout
	holders  int // arrays, pending nodes and evaluations

	number  int  // in the order of making
	public  bool // an array has held it
	weight  weight
	claimed bool // its weight is part of a later node's
	tape    int  // the first on which it was computed and not kept
	carries bool // it is what a loop hands from one step to the next

	walk, index int // the last walk that reached it, and a number that the walker gave it
}

// Memory is a buffer that nodes share.
type Memory struct {
	Buffer *compute.Buffer[byte]
	// Borrowed is set if the buffer is the user's, who may change it. Only views of it may stay there.
	Borrowed bool

	holders int
	claimed bool
	// carrier is the node that a loop keeps here from one step to the next, less its operands.
	carrier *Node
}

// A Call is an operation that package kernels does.
type Call struct {
	// Key is equal for calls that give equal results from equal operands.
	Key string
	// Matrices is set if it takes operands whose layout has [Layout.Matrices]. Otherwise they are row-major.
	Matrices bool
	// InPlace is set if the result starts as a copy of the first operand.
	InPlace bool
	// Run enqueues the work on the context's first queue. The result is row-major.
	Run func(ctx context.Context, result *compute.Buffer[byte], operands []Operand) error
}

// An Operand is the bytes from an array's first element to its last, and where the elements lie in those.
type Operand struct {
	Bytes  *compute.Buffer[byte]
	Layout Layout
}

// Len returns the number of elements.
func (n *Node) Len() int { return Elements(n.Shape) }

// Size returns the bytes that the elements take without gaps.
func (n *Node) Size() int { return n.Len() * n.Type.Size() }

// Release undoes the hold that came with each node, and frees what nothing else holds.
func (g *Graph) Release(nodes ...*Node) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, n := range nodes {
		n.release(&err)
	}
	return err
}

// release and its like keep in err the first failure to free a buffer.
func (n *Node) release(err *error) {
	if n.holders--; n.holders == 0 {
		n.store(nil, Layout{}, err)
	}
}

// store replaces n's operands or memory.
func (n *Node) store(m *Memory, l Layout, err *error) {
	if m != nil {
		m.holders++
	}
	for _, operand := range n.operands {
		operand.release(err)
	}
	n.memory.release(err)
	n.operands, n.room, n.memory, n.layout = nil, [3]*Node{}, m, l
}

func (m *Memory) release(err *error) {
	if m == nil {
		return
	}
	if m.holders--; m.holders == 0 {
		if failure := m.Buffer.Close(); *err == nil {
			*err = failure
		}
	}
}

// Read passes read where a stored node's elements are, and keeps that memory meanwhile.
func (g *Graph) Read(n *Node, read func(*compute.Buffer[byte], Layout) error) error {
	g.mu.Lock()
	m, layout := n.memory, n.layout
	m.holders++
	g.mu.Unlock()
	err := read(m.Buffer, layout)
	g.mu.Lock()
	defer g.mu.Unlock()
	m.release(&err)
	return err
}

// Move has n use the memory of its stored row-major copy, unless it is row-major by now.
func (g *Graph) Move(n, copied *Node) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !n.layout.IsRowMajor(n.Shape) {
		n.store(copied.memory, copied.layout, &err)
	}
	return err
}

// reachable lists the roots and all that they still depend on, each after its operands. A node's index is its place there.
func (g *Graph) reachable(roots ...*Node) (list []*Node) {
	g.walks++
	var visit func(*Node)
	visit = func(n *Node) {
		if n.walk == g.walks {
			return
		}
		n.walk = g.walks
		for _, operand := range n.operands {
			visit(operand)
		}
		n.index, list = len(list), append(list, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return list
}
