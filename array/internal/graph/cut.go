package graph

import (
	"cmp"
	"math"
	"slices"
)

// A pending graph is cut when it passes either limit. The second is for a loop that feeds in new data.
const (
	MaxPending = 512
	maxInputs  = 12
	// inputBytes is what any number of inputs may take.
	inputBytes = 256 << 20
)

// A weight is a cheap lower bound on what a node depends on. Each node and each
// buffer counts towards its first user only, since counting all paths would grow exponentially.
type weight struct {
	nodes, inputs, bytes int
	least                int // of nodes: more than for any operand
}

func (n *Node) weigh() {
	w := weight{nodes: 1}
	for _, operand := range n.operands {
		if m := operand.memory; m != nil {
			if !m.claimed {
				w.inputs, w.bytes, m.claimed = w.inputs+1, w.bytes+m.Buffer.Len(), true
			}
			continue
		}
		if of := operand.weight; !operand.claimed {
			w.nodes, w.inputs, w.bytes, operand.claimed = w.nodes+of.nodes, w.inputs+of.inputs, w.bytes+of.bytes, true
		}
		w.least = max(w.least, operand.weight.least+1)
	}
	w.least = max(w.least, w.nodes)
	n.weight = w
}

func (n *Node) isHeavy() bool {
	return n.memory == nil && (n.weight.least > MaxPending || n.weight.inputs > maxInputs && n.weight.bytes > inputBytes)
}

// Cut returns nodes which, once they are stored, leave a heavy one light. The caller then holds them.
//
// In a loop the best cut is between two steps: least data crosses it, and every batch of steps then has the same programs.
// So it looks for the narrowest place a little past the middle, where the later nodes show what a step hands on.
func (g *Graph) Cut(root *Node) []*Node {
	g.mu.Lock()
	defer g.mu.Unlock()
	nodes := g.reachable(root)
	for _, n := range nodes { // some may have been stored since they were weighed
		if n.claimed = false; n.memory != nil {
			n.memory.claimed = false
		}
	}
	for _, n := range nodes {
		n.weigh()
	}
	if !root.isHeavy() {
		return nil
	}
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n.memory != nil })
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.number, b.number) })
	lastUse := make([]int, len(nodes))
	for i, n := range nodes {
		n.index = i
		for _, operand := range n.operands {
			if source := operand.viewed(); source.isWork() {
				lastUse[source.index] = i
			}
		}
	}
	lastUse[root.index] = len(nodes)

	const launchBytes = 1 << 20 // what one more node costs, beside its size
	change := make([]float64, len(nodes)+1)
	for i, n := range nodes {
		if cost := float64(n.Size() + launchBytes); lastUse[i] > i {
			change[i], change[lastUse[i]] = change[i]+cost, change[lastUse[i]]-cost
		}
	}
	best, least, crossing := len(nodes)-1, math.Inf(1), 0.0
	for i, n := range nodes[:len(nodes)*3/4] {
		// Of equal places, the same line of the loop wins each time.
		crossing += change[i]
		if i >= len(nodes)/2 && lastUse[i] > i && (crossing < least || crossing == least && n.Site.PC <= nodes[best].Site.PC) {
			best, least = i, crossing
		}
	}
	var cut []*Node
	for i, n := range nodes[:best+1] {
		if lastUse[i] > best {
			n.holders++
			cut = append(cut, n)
		}
	}
	return cut
}

// viewed returns the node that n is a view of, or else n.
func (n *Node) viewed() *Node {
	for n.memory == nil && (n.Op == View || n.Op == Reshape) {
		n = n.operands[0]
	}
	return n
}

// isWork is false of a node that is stored, or that costs nothing to compute again.
func (n *Node) isWork() bool { return n.memory == nil && n.Op != Const && n.Op != Iota }
