package signature

import "encoding/binary"

const formatVersion = 1

// The flags of kernels, types and parameters.
const (
	flagKnown   = 1
	flagEnum    = 1
	flagPointer = 1
	flagConst   = 2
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

func flagIf(set bool, flag int) int {
	if set {
		return flag
	}
	return 0
}

func encodeSet(sorted []*Kernel) []byte {
	var w writer
	w.numbers(formatVersion, len(sorted))
	for _, k := range sorted {
		w.text(k.Name)
		w.text(encodeKernel(k))
	}
	return w
}

func encodeKernel(k *Kernel) string {
	table := typeTable{refs: map[string]int{}}
	var params writer
	for _, p := range k.Params {
		var param writer
		param.text(p.Name)
		param.numbers(int(p.Space), int(p.Access), flagIf(p.Pointer, flagPointer)|flagIf(p.Const, flagConst), table.ref(p.Type))
		params.text(string(param))
	}
	var w writer
	w.numbers(flagIf(k.Known, flagKnown))
	w.numbers(k.RequiredGroup[:]...)
	w.numbers(len(table.refs))
	w = append(w, table.records...)
	w.numbers(len(k.Params))
	return string(append(w, params...))
}

// typeTable lists each distinct type of a kernel once.
type typeTable struct {
	records writer
	refs    map[string]int // by record
}

func (table *typeTable) ref(t *Type) int {
	if t == nil {
		return 0
	}
	var w writer
	w.text(t.Name)
	w.numbers(int(t.Kind), flagIf(t.Enum, flagEnum), t.Size, t.Len, table.ref(t.Elem), len(t.Fields))
	for _, f := range t.Fields {
		var field writer
		field.text(f.Name)
		field.numbers(f.Offset, table.ref(f.Type))
		w.text(string(field))
	}
	record := string(w)
	if table.refs[record] == 0 {
		ref := len(table.refs) + 1
		table.refs[record] = ref
		table.records.text(record)
	}
	return table.refs[record]
}
