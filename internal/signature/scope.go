package signature

// declared is a type as the source writes it. Just one of the first five fields
// is set, or none for a type that only the driver can explain, as with __typeof__.
type declared struct {
	name      string   // of a type that the source does not define: "uint", "size_t"
	typedef   *typedef // a use of one
	aggregate *aggregate
	array     *declared // of these
	pointer   *declared // to this

	length     int  // of an array, or lengthUnknown
	attributed bool // an attribute may have changed its alignment
}

type typedef struct {
	name string
	*declared
}

// aggregate is a struct, union or enumeration.
type aggregate struct {
	keyword string
	tag     string
	name    string // for people: "struct particle", or without a tag the first name that it gets
	defined bool
	members []member
	problem string // why members is incomplete
	layoutAttributes
}

type member struct {
	name     string
	typeName string // as written, or "" if that is not a plain name
	rank     int    // the array dimensions written after the name
	*declared
}

// scope holds the types that a source declares at file scope.
type scope struct {
	typedefs map[string]*typedef
	tags     map[string]*aggregate
	structs  []*declared // each by its tag or typedef
}

func newScope() *scope {
	return &scope{typedefs: map[string]*typedef{}, tags: map[string]*aggregate{}}
}

// spelling names a struct by its typedef or tag.
func (d *declared) spelling() string {
	if d.typedef != nil {
		return d.typedef.name
	}
	return "struct " + d.aggregate.tag
}
