package graph

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// A Tape lists the work that some nodes need. It stays valid while other goroutines change the graph.
type Tape struct {
	// Entries come after their operands, and no two compute the same.
	Entries []Entry
	Inputs  []InputBuffer
	// Results has the entries that must end up in memory.
	Results []int
	// Key is equal for tapes that differ only in their buffers, where views start in them, their constants and their sites.
	Key []byte

	graph   *Graph
	targets []*Node // for each result
	nodes   []*Node
}

// An Entry is a node as it was when the tape was made.
type Entry struct {
	*Node
	Operands []int
	// Input is that of a stored node, and else -1. Layout then counts from the input's Base.
	Input  int
	Layout Layout
}

// An InputBuffer holds elements of one type.
type InputBuffer struct {
	*Memory
	Type Type
	Base int // in bytes
}

// Tape records what the roots need. The caller holds them, and closes the tape.
func (g *Graph) Tape(roots []*Node) *Tape {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := &Tape{graph: g}
	for _, root := range roots {
		if root.memory == nil {
			t.targets = append(t.targets, root)
		}
	}
	t.nodes = g.reachable(t.targets...)
	t.targets = append(t.targets, worthKeeping(t.nodes)...)

	t.Entries, t.Key = make([]Entry, 0, len(t.nodes)), make([]byte, 0, 24*len(t.nodes))
	operands := make([]int, 0, 3*len(t.nodes))
	type known struct{ entry, start, end int } // the last two in Key
	seen, inputs := make(map[uint64]known, len(t.nodes)), map[InputBuffer]int{}
	for _, n := range t.nodes {
		e, first := Entry{Node: n, Input: -1}, len(operands)
		for _, operand := range n.operands {
			operands = append(operands, operand.index)
		}
		if e.Operands = operands[first:]; n.memory != nil {
			e.Input, e.Layout = t.input(n, inputs)
		}
		start := len(t.Key)
		t.Key = e.appendKey(t.Key)
		hash := maphash.Bytes(seed, t.Key[start:])
		if k, ok := seen[hash]; ok && bytes.Equal(t.Key[k.start:k.end], t.Key[start:]) && e.equals(t.Entries[k.entry]) {
			n.index, t.Key = k.entry, t.Key[:start]
			continue
		}
		n.index, t.Entries = len(t.Entries), append(t.Entries, e)
		seen[hash] = known{n.index, start, len(t.Key)}
	}
	t.Key = append(t.Key, 0)
	for _, n := range t.targets {
		n.holders++
		t.Results, t.Key = append(t.Results, n.index), binary.AppendUvarint(t.Key, uint64(n.index))
	}
	return t
}

var seed = maphash.MakeSeed()

func (t *Tape) input(n *Node, indices map[InputBuffer]int) (index int, relative Layout) {
	key := InputBuffer{Memory: n.memory, Type: n.Type}
	index, known := indices[key]
	if !known {
		n.memory.holders++
		index, indices[key] = len(t.Inputs), len(t.Inputs)
		t.Inputs = append(t.Inputs, InputBuffer{n.memory, n.Type, n.layout.Offset * n.Type.Size()})
	}
	relative = n.layout
	relative.Offset -= t.Inputs[index].Base / n.Type.Size()
	return index, relative
}

func (e Entry) appendKey(key []byte) []byte {
	list := func(numbers ...int) {
		key = append(key, byte(len(numbers)))
		for _, n := range numbers {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	list(int(e.Type), e.Input)
	if list(e.Shape...); e.Input >= 0 {
		list(e.Layout.Offset, int(flag(e.memory.Borrowed)))
		list(e.Layout.Strides[:len(e.Shape)]...)
		return key
	}
	key = append(append(key, e.Op...), 0, byte(e.Axis), byte(e.Reduced))
	list(e.Operands...)
	list(e.Corner...)
	list(e.Length)
	for _, p := range e.Picks {
		list(p.Axis, p.Start, p.Step)
	}
	switch {
	case e.Op == Const && e.Derived:
		key = binary.AppendUvarint(append(key, 1), e.Bits)
	case e.Op == Const:
		key = append(key, 0)
	case e.Func != nil:
		key = append(key, e.Func.ID...)
	case e.Op == Library:
		key = append(key, flag(e.Call.Matrices), flag(e.Call.InPlace))
	}
	return key
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// equals compares what two equal keys leave out. Users' constants stay apart, or a chance equality would change the program.
func (e Entry) equals(other Entry) bool {
	return e.Input >= 0 || (e.Op != Const || e.Derived) && e.Bits == other.Bits && (e.Op != Library || e.Call.Key == other.Call.Key)
}

// A Result is where an entry's elements have been put.
type Result struct {
	Memory *Memory
	Layout Layout
}

// Close stores the nodes that have results, which are none if the work was not enqueued.
func (t *Tape) Close(results []Result) (err error) {
	t.graph.mu.Lock()
	defer t.graph.mu.Unlock()
	if results != nil {
		t.graph.tapes++
		for _, n := range t.nodes {
			if n.tape == 0 {
				n.tape = t.graph.tapes
			}
		}
	}
	for _, r := range results {
		r.Memory.holders++
	}
	for i, r := range results {
		if n := t.targets[i]; n.memory == nil { // or another goroutine was sooner
			if n.store(r.Memory, r.Layout, &err); n.carries {
				r.Memory.carrier = &Node{Site: n.Site, Shape: n.Shape}
			}
		}
	}
	for _, r := range results {
		r.Memory.release(&err)
	}
	for _, n := range t.targets {
		n.release(&err)
	}
	for _, in := range t.Inputs {
		in.release(&err)
	}
	return err
}
