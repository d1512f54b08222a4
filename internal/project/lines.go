package project

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A place is the path to a value: keys, and indexes in decimal.
type place []string

func (p place) key(name string) place { return append(slices.Clip(p), name) }
func (p place) index(i int) place     { return p.key(strconv.Itoa(i)) }
func (p place) id() string            { return strings.Join(p, "\x00") }

// lineOf returns the line of a place in a valid document, or of the nearest
// place around it. The decoder keeps no positions, so this parses again.
func lineOf(document []byte, wanted place) int {
	offsets := map[string]uint32{}
	note := func(at place, node *unstable.Node) {
		if _, seen := offsets[at.id()]; !seen && node.Raw.Length > 0 {
			offsets[at.id()] = node.Raw.Offset
		}
	}
	lengths := map[string]int{} // of arrays of tables
	follow := func(at place, node *unstable.Node) place {
		for keys := node.Key(); keys.Next(); {
			at = at.key(string(keys.Node().Data))
			note(at, keys.Node())
			if node.Kind == unstable.ArrayTable && keys.IsLast() {
				lengths[at.id()]++
			}
			if n := lengths[at.id()]; n > 0 {
				at = at.index(n - 1)
				note(at, keys.Node())
			}
		}
		return at
	}
	var visit func(at place, node *unstable.Node)
	visit = func(at place, node *unstable.Node) {
		if node.Kind == unstable.KeyValue {
			visit(follow(at, node), node.Value())
			return
		}
		note(at, node)
		for i, children := 0, node.Children(); children.Next(); i++ {
			if node.Kind == unstable.Array {
				visit(at.index(i), children.Node())
			} else {
				visit(at, children.Node())
			}
		}
	}

	var parser unstable.Parser
	var table place
	for parser.Reset(document); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(table, node)
		} else {
			table = follow(nil, node)
		}
	}
	for ; len(wanted) > 0; wanted = wanted[:len(wanted)-1] {
		if offset, ok := offsets[wanted.id()]; ok {
			return 1 + bytes.Count(document[:offset], []byte("\n"))
		}
	}
	return 1
}
