package signature

// results are the numbers that a driver computed for a probe.
type results struct {
	probe   *probe
	values  []int
	structs map[*structShape]*Type
}

// interpret turns the numbers into a type for each question.
func (p *probe) interpret(values []int) map[question]*Type {
	r := results{p, values, map[*structShape]*Type{}}
	types := map[question]*Type{}
	for q, s := range p.answers {
		t := r.typeOf(s, q.name, 0)
		if q.form == image && t.Kind == Opaque {
			t.Kind = Other
		}
		types[q] = t
	}
	return types
}

// typeOf builds a type that was declared as name, followed by rank dimensions.
func (r results) typeOf(s shape, name string, rank int) *Type {
	var t *Type
	if len(s.lengths) > 0 && r.values[s.lengths[0]] > 0 {
		length := r.values[s.lengths[0]]
		s.lengths = s.lengths[1:]
		elem := r.typeOf(s, name, rank-1)
		t = &Type{Name: arrayName(elem.Name, length), Kind: Array, Size: length * elem.Size, Elem: elem, Len: length}
	} else {
		t = r.element(r.values[s.class], r.values[s.size])
	}
	if rank == 0 && name != "" {
		return t.named(name)
	}
	return t
}

func (r results) element(number, size int) *Type {
	if number == 0 || number > len(r.probe.classes) {
		return &Type{Name: "opaque", Kind: Opaque, Size: size}
	}
	c := r.probe.classes[number-1]
	if c.builtin != nil {
		return c.builtin
	}
	if r.structs[c.layout] == nil {
		r.structs[c.layout] = &Type{Name: c.layout.name, Kind: Opaque, Size: size}
		if fields := r.fields(c.layout, size); fields != nil {
			r.structs[c.layout] = &Type{Name: c.layout.name, Kind: Struct, Size: size, Fields: fields}
		}
	}
	return r.structs[c.layout]
}

// fields is nil unless they are all known and make a possible layout.
func (r results) fields(s *structShape, size int) []Field {
	var fields []Field
	used := 0
	for _, f := range s.fields {
		end := r.values[f.end]
		if end == 0 {
			continue
		}
		t := r.typeOf(f.shape, f.typeName, f.rank)
		if end-t.Size < used || end > size {
			return nil
		}
		if t.Size == 0 {
			continue // Go would pad a struct that ends in such a field
		}
		fields, used = append(fields, Field{f.name, end - t.Size, t}), end
	}
	return fields
}
