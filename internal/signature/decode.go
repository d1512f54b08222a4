package signature

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// Decode reads what Encode wrote, and does not keep data. It checks the list of
// kernels, and leaves each one's record until Kernel asks for it.
func Decode(data []byte) (*Set, error) {
	s := &Set{encoded: string(data)}
	var damaged bool
	r := reader{s.encoded, &damaged}
	if version := r.number(); !damaged && version != formatVersion {
		return nil, fmt.Errorf("kernel signatures have format %d, and this version of clkit reads %d", version, formatVersion)
	}
	s.entries = make([]entry, r.count())
	for i := range s.entries {
		e := &s.entries[i]
		e.name, e.record = r.text(), r.text()
		r.require(i == 0 || s.entries[i-1].name < e.name)
	}
	if s.listsWarnings = r.rest != ""; s.listsWarnings {
		for range r.count() {
			s.warnings = append(s.warnings, r.text())
		}
	}
	if damaged {
		return nil, errors.New("kernel signatures are damaged")
	}
	return s, nil
}

// decodeKernel returns nil for a damaged record.
func decodeKernel(name, record string) *Kernel {
	var damaged bool
	r := reader{record, &damaged}
	k := &Kernel{Name: name, Known: r.number()&flagKnown != 0}
	for i := range k.RequiredGroup {
		k.RequiredGroup[i] = r.number()
	}
	types := make([]Type, r.count())
	for i := range types {
		types[i] = decodeType(r.record(), types[:i])
	}
	k.Params = make([]Param, r.count())
	for i := range k.Params {
		k.Params[i] = decodeParam(r.record(), types)
	}
	if damaged {
		return nil
	}
	return k
}

func decodeType(r reader, earlier []Type) Type {
	t := Type{Name: r.text()}
	if kind := r.number(); kind < int(kindCount) {
		t.Kind = Kind(kind)
	}
	flags := r.number()
	t.Enum, t.Reason.FallBack = flags&flagEnum != 0, flags&flagFallBack != 0
	t.Size, t.Len, t.Elem = r.number(), r.number(), r.ref(earlier)
	r.require(t.Elem != nil || t.Kind != Vector && t.Kind != Array)
	for range r.count() {
		field := r.record()
		f := Field{Name: field.text(), Offset: field.number(), Type: field.ref(earlier)}
		r.require(f.Type != nil)
		t.Fields = append(t.Fields, f)
	}
	if r.rest != "" {
		t.Reason.Text = r.text()
	}
	if t.Kind == Struct && !*r.damaged {
		t.align = t.goAlign()
	}
	return t
}

func decodeParam(r reader, types []Type) Param {
	name, space, access, flags, t := r.text(), r.number(), r.number(), r.number(), r.ref(types)
	r.require(space <= int(Local) && access <= int(WriteOnly) && t != nil)
	return Param{
		Name: name, Space: Space(space), Access: Access(access), Type: t,
		Pointer: flags&flagPointer != 0, Const: flags&flagConst != 0,
	}
}

// reader gives zeros for what it cannot read and sets a flag that it shares
// with the readers of its records, so callers check once, at the end.
type reader struct {
	rest    string
	damaged *bool
}

func (r *reader) require(ok bool) bool {
	if !ok {
		*r.damaged = true
	}
	return ok
}

func (r *reader) number() int {
	value, size := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if !r.require(size > 0 && value <= math.MaxInt) {
		return 0
	}
	r.rest = r.rest[size:]
	return int(value)
}

// count reads a number of things that take a byte or more each, which bounds
// what damaged data can allocate.
func (r *reader) count() int {
	if n := r.number(); r.require(n <= len(r.rest)) {
		return n
	}
	return 0
}

func (r *reader) text() string {
	n := r.count()
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

func (r *reader) record() reader { return reader{r.text(), r.damaged} }

func (r *reader) ref(types []Type) *Type {
	if n := r.number(); n > 0 && r.require(n <= len(types)) {
		return &types[n-1]
	}
	return nil
}
