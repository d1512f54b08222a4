package project

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A value is part of a TOML document. The zero value is absent.
//
// The tree is built from the parser's expressions, because toml.Unmarshal keeps
// no positions and compares each key with every earlier one.
type value struct {
	kind   kind
	text   string
	fields map[string]*value
	items  []*value
	at     int // the offset in the document
}

type kind int

const (
	absent      kind = iota
	text             // a string or a whole number
	otherScalar      // a float, a boolean or a time
	array
	tableArray // made by [[headers]]

	// TOML lets a table grow only in the way that it was made.
	inlineTable
	dottedTable  // a in a.b = 1
	headedTable  // b in [a.b]
	impliedTable // a in [a.b], which may get its own header later
)

func (v *value) isTable() bool { return v.kind >= inlineTable }
func (v *value) isList() bool  { return v.kind == array || v.kind == tableArray }

// field returns the table's field, which it adds as absent if it is new.
func (v *value) field(key *unstable.Node) *value {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	name := string(key.Data)
	if v.fields[name] == nil {
		v.fields[name] = &value{at: int(key.Raw.Offset)}
	}
	return v.fields[name]
}

// A mistake is an error at an offset of the document.
type mistake struct {
	at  int
	err error
}

func redefined(key *unstable.Node) *mistake {
	return &mistake{int(key.Raw.Offset), fmt.Errorf("toml: key %.80s is already defined", key.Data)}
}

func parse(document []byte) (*value, *mistake) {
	var parser unstable.Parser
	root := &value{kind: headedTable}
	table := root
	for parser.Reset(document); parser.NextExpression(); {
		var m *mistake
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			m = table.assign(node)
		} else {
			table, m = root.open(node)
		}
		if m != nil {
			return nil, m
		}
	}
	if err := parser.Error(); err != nil {
		m := &mistake{err: fmt.Errorf("toml: %w", err)}
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok {
			m.at = int(parser.Range(syntax.Highlight).Offset)
		}
		return nil, m
	}
	return root, nil
}

// open returns the table that a header starts.
func (v *value) open(header *unstable.Node) (*value, *mistake) {
	for keys := header.Key(); keys.Next(); {
		key, last := keys.Node(), keys.IsLast()
		switch v = v.field(key); {
		case last && header.Kind == unstable.ArrayTable && (v.kind == absent || v.kind == tableArray):
			v.kind, v.items = tableArray, append(v.items, &value{kind: headedTable, at: int(key.Raw.Offset)})
		case last && header.Kind == unstable.Table && (v.kind == absent || v.kind == impliedTable):
			v.kind = headedTable
		case !last && v.kind == absent:
			v.kind = impliedTable
		case last || v.kind != tableArray && v.kind <= inlineTable:
			return nil, redefined(key)
		}
		if v.kind == tableArray {
			v = v.items[len(v.items)-1]
		}
	}
	return v, nil
}

// assign adds a key and its value to the table.
func (v *value) assign(pair *unstable.Node) *mistake {
	for keys := pair.Key(); keys.Next(); {
		if v = v.field(keys.Node()); v.kind != absent && (keys.IsLast() || v.kind != dottedTable) {
			return redefined(keys.Node())
		}
		v.kind = dottedTable
	}
	return v.set(pair.Value())
}

func (v *value) set(node *unstable.Node) (m *mistake) {
	switch node.Kind {
	case unstable.String:
		v.kind, v.text = text, string(node.Data)
	case unstable.Integer:
		var decoded struct{ N int64 }
		if err := toml.Unmarshal(append([]byte("N="), node.Data...), &decoded); err != nil {
			return &mistake{v.at, err}
		}
		v.kind, v.text = text, fmt.Sprint(decoded.N)
	case unstable.InlineTable:
		v.kind = inlineTable
		for pairs := node.Children(); m == nil && pairs.Next(); {
			m = v.assign(pairs.Node())
		}
	case unstable.Array:
		v.kind = array
		for items := node.Children(); m == nil && items.Next(); {
			item := &value{at: max(v.at, int(items.Node().Raw.Offset))} // a nested array has no offset
			v.items, m = append(v.items, item), item.set(items.Node())
		}
	default:
		v.kind = otherScalar
	}
	return m
}
