package algo

// Offsets divide a buffer into segments, of which the s-th is [offsets[s], offsets[s+1]).
// A kernel takes them as OFFSETS(name), and checks them as it goes; see offsets.h.
type Offsets struct {
	Buffer
	Segments int
	length   int
	check    Check
}

// Offsets takes b as the offsets of segments within length elements.
func (c *Call) Offsets(b Buffer, length int) Offsets {
	if b.Len == 0 {
		c.Fail(Invalid("offsets is empty, and needs one more element than there are segments"))
		return Offsets{}
	}
	return Offsets{b, b.Len - 1, length, c.Check(func(s, offset int64) error {
		value := ValueOf(offset).Number(b.Type)
		if offset < 0 || offset > int64(length) {
			return Invalid("offsets[%d] is %v, which is out of range for %d elements", s, value, length)
		}
		return Invalid("offsets[%d] is %v, which is less than the offset before it", s, value)
	})}
}

func (c *Call) appendOffsets(args []any, o Offsets) []any {
	args = append(c.appendBuffer(args, o.Buffer), int32(o.Type.Size), Flag(o.Type.Signed), o.Segments, o.length)
	return c.appendCheck(args, o.check)
}

// RowOffsets stands in for the offsets of m's rows, in a kernel that works them out and never reads them.
func RowOffsets(m Matrix) Offsets {
	return Offsets{Buffer: m.Data, Segments: m.Rows, length: m.Rows * m.Cols}
}
