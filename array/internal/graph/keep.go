package graph

import "slices"

// worthKeeping picks the intermediate results to store along with the ones that were asked for.
//
// Nothing tells whether the user still has an intermediate array, so most are discarded. But a loop that
// asks only for its residual would then compute all its earlier steps again each time. Such a loop shows
// as a new node whose operand has been computed before, and has a history that was computed earlier still.
// That operand is kept, and from then on the newest result of the same Go call.
func worthKeeping(nodes []*Node) (kept []*Node) {
	var carriers []*Node
	oldest, largest := make([]int, len(nodes)), 1<<20
	for i, n := range nodes {
		if m := n.memory; m != nil {
			if largest = max(largest, m.Buffer.Len()); m.carrier != nil {
				carriers = append(carriers, m.carrier)
			}
			continue
		}
		oldest[i] = n.tape
		for _, operand := range n.operands {
			if before := oldest[operand.index]; before > 0 {
				oldest[i] = min(oldest[i], before)
			}
		}
		switch {
		case n.Op == Part: // the call's other results will be asked for next
			kept = append(kept, n.operands[0])
		case n.Op == Library && n.tape > 0: // which changes no program
			kept = append(kept, n)
		}
	}
	// A broadcast may be far larger than anything that the user has in memory.
	carry := func(n *Node) {
		if n.Size() <= largest {
			kept, carriers, n.carries = append(kept, n), append(carriers, n), true
		}
	}
	for _, n := range nodes {
		for _, operand := range n.operands {
			if source := operand.viewed(); n.tape == 0 && source.isWork() && oldest[source.index] < source.tape && !slices.Contains(kept, source) {
				carry(source)
			}
		}
	}
	for _, carrier := range carriers {
		var newest *Node
		for _, n := range nodes {
			if n.isWork() && n.public && n.Site == carrier.Site && slices.Equal(n.Shape, carrier.Shape) && (newest == nil || n.number > newest.number) {
				newest = n
			}
		}
		if newest != nil && !slices.Contains(kept, newest) {
			carry(newest)
		}
	}
	return kept
}
