package signature

import (
	"encoding/binary"
	"slices"
	"strings"
)

const formatVersion = 1

// The flags of kernels, types and parameters.
const (
	flagKnown    = 1
	flagEnum     = 1
	flagFallBack = 2
	flagPointer  = 1
	flagConst    = 2
)

type writer []byte

func (w *writer) numbers(values ...int) {
	for _, v := range values {
		*w = binary.AppendUvarint(*w, uint64(v))
	}
}

func (w *writer) text(s string) {
	w.numbers(len(s))
	*w = append(*w, s...)
}

func (w *writer) record(content writer) {
	w.numbers(len(content))
	*w = append(*w, content...)
}

func flagIf(set bool, flag int) int {
	if set {
		return flag
	}
	return 0
}

func encodeSet(kernels []*Kernel) []byte {
	sorted := slices.SortedFunc(slices.Values(kernels), func(a, b *Kernel) int { return strings.Compare(a.Name, b.Name) })
	table := typeTable{byType: map[*Type]*listed{}, byRecord: map[string]*listed{}}
	var w writer
	w.numbers(formatVersion, len(sorted))
	for _, k := range sorted {
		w.text(k.Name)
		w.record(table.encodeKernel(k))
	}
	return w
}

func appendWarnings(set writer, warnings []string) []byte {
	set.numbers(len(warnings))
	for _, text := range warnings {
		set.text(text)
	}
	return set
}

// typeTable lists the distinct types of one kernel after another. Kernels may
// share large types, so it finds out which are alike once for them all.
type typeTable struct {
	byType   map[*Type]*listed
	byRecord map[string]*listed

	kernel  *Kernel // the one being encoded
	count   int
	records writer
	scratch writer
}

// listed stands for all types that have the same record.
type listed struct {
	*Type
	id    int
	parts []*listed // the element, or nil, and then the fields' types
	in    *Kernel   // the last that listed it
	ref   int       // in that kernel
}

func (table *typeTable) encodeKernel(k *Kernel) writer {
	table.kernel, table.count, table.records = k, 0, table.records[:0]
	var params writer
	for _, p := range k.Params {
		var param writer
		param.text(p.Name)
		param.numbers(int(p.Space), int(p.Access), flagIf(p.Pointer, flagPointer)|flagIf(p.Const, flagConst), table.ref(table.find(p.Type)))
		params.record(param)
	}
	var w writer
	w.numbers(flagIf(k.Known, flagKnown))
	w.numbers(k.RequiredGroup[:]...)
	w.numbers(table.count)
	w = append(w, table.records...)
	w.numbers(len(k.Params))
	return append(w, params...)
}

func (table *typeTable) find(t *Type) *listed {
	if l := table.byType[t]; l != nil || t == nil {
		return l
	}
	l := &listed{Type: t, parts: []*listed{table.find(t.Elem)}}
	for _, f := range t.Fields {
		l.parts = append(l.parts, table.find(f.Type))
	}
	record := string(l.appendRecord(nil, func(part *listed) int { return part.id }))
	if table.byRecord[record] == nil {
		l.id, table.byRecord[record] = len(table.byRecord)+1, l
	}
	table.byType[t] = table.byRecord[record]
	return table.byType[t]
}

// ref lists a type for the kernel, after its parts.
func (table *typeTable) ref(l *listed) int {
	if l.in != table.kernel {
		for _, part := range l.parts {
			if part != nil {
				table.ref(part)
			}
		}
		table.scratch = l.appendRecord(table.scratch[:0], func(part *listed) int { return part.ref })
		table.records.record(table.scratch)
		table.count++
		l.in, l.ref = table.kernel, table.count
	}
	return l.ref
}

func (l *listed) appendRecord(w writer, number func(part *listed) int) writer {
	elem := 0
	if l.Elem != nil {
		elem = number(l.parts[0])
	}
	w.text(l.Name)
	w.numbers(int(l.Kind), flagIf(l.Enum, flagEnum)|flagIf(l.Reason.FallBack, flagFallBack), l.Size, l.Len, elem, len(l.Fields))
	field := make(writer, 0, 64)
	for i, f := range l.Fields {
		field = field[:0]
		field.text(f.Name)
		field.numbers(f.Offset, number(l.parts[i+1]))
		w.record(field)
	}
	if l.Reason.Text != "" {
		w.text(l.Reason.Text)
	}
	return w
}
