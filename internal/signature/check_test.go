package signature

import (
	"reflect"
	"strings"
	"testing"
)

type half uint16

func (half) Float32() float32 { return 0 }

type metres float32

// verdict is "" for a match, or else part of the error.
func verdict(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestCheckValueAndElement(t *testing.T) {
	record := &Type{Name: "record", Kind: Struct, Size: 48, Fields: []Field{
		{"id", 0, builtin("int")}, {"at", 16, builtin("float3")}, {"mass", 32, builtin("float")},
	}}
	type (
		padded struct {
			ID   int32
			_    [12]byte
			At   [4]float32
			Mass metres
			_    [12]byte
		}
		unpadded struct {
			ID   int32
			At   [4]float32
			Mass float32
		}
		short struct {
			ID   int32
			_    [12]byte
			At   [4]float32
			Mass float32
		}
	)
	const offsets = "offset 16 on the device, but At of Go's signature.unpadded is at offset 4; add the field `_ [12]byte` before At"
	for _, test := range []struct {
		t              *Type
		g              reflect.Type
		value, element string
	}{
		{builtin("float"), reflect.TypeFor[metres](), "", ""},
		{builtin("float"), reflect.TypeFor[float64](), "use float32", "use float32"},
		{builtin("float"), reflect.TypeFor[[4]float32](), "use float32", ""},
		{builtin("uint"), reflect.TypeFor[int32](), "use uint32", "use uint32"},
		{builtin("char"), reflect.TypeFor[uint8](), "use int8", ""},
		{builtin("uchar"), reflect.TypeFor[int8](), "use uint8", "use uint8"},
		{builtin("half"), reflect.TypeFor[half](), "", ""},
		{builtin("half"), reflect.TypeFor[uint16](), "Float32()", "Float32()"},
		{builtin("ushort"), reflect.TypeFor[half](), "use uint16", "use uint16"},
		{builtin("float4"), reflect.TypeFor[float32](), "use [4]float32", ""},
		{builtin("float4"), reflect.TypeFor[[4]int32](), "use [4]float32", "use [4]float32"},
		{builtin("float3"), reflect.TypeFor[[4]float32](), "", ""},
		{builtin("float3"), reflect.TypeFor[[3]float32](), "takes 16 bytes", "takes 16 bytes"},
		{builtin("float2"), reflect.TypeFor[complex64](), "", ""},
		{builtin("double2"), reflect.TypeFor[complex64](), "use [2]float64", "use [2]float64"},
		{builtin("void"), reflect.TypeFor[padded](), "does not match", ""},
		{&Type{}, reflect.TypeFor[padded](), "", ""},
		{&Type{}, reflect.TypeFor[string](), "Go pointer", "Go pointer"},
		{&Type{Kind: Uint, Size: 4, Enum: true}, reflect.TypeFor[int32](), "", ""},
		{&Type{Kind: Opaque, Size: 8}, reflect.TypeFor[[2]int32](), "", ""},
		{&Type{Kind: Opaque, Size: 8}, reflect.TypeFor[int32](), "takes 8 bytes", "takes 8 bytes"},
		{record, reflect.TypeFor[padded](), "", ""},
		{record, reflect.TypeFor[[48]byte](), "", ""},
		{record, reflect.TypeFor[[47]byte](), "does not match", "does not match"},
		{record, reflect.TypeFor[[12]float32](), "does not match", "does not match"},
		{record, reflect.TypeFor[unpadded](), offsets, offsets},
		{record, reflect.TypeFor[short](), "`_ [12]byte` at the end", "takes 48 bytes"},
		{record, reflect.TypeFor[struct{ ID int32 }](), "field at of record", "is missing"},
		{record, reflect.TypeFor[struct{ ID int64 }](), "field id of record", "use int32"},
	} {
		what := test.g.String() + " for " + test.t.String()
		verdict(t, what, test.t.CheckValue(test.g), test.value)
		verdict(t, "buffer of "+what, test.t.CheckElement(test.g), test.element)
	}
}

// A struct that has passed for one Go type must still be checked against another.
func TestStructUsedTwice(t *testing.T) {
	inner := &Type{Name: "inner", Kind: Struct, Size: 4, Fields: []Field{{"x", 0, builtin("float")}}}
	outer := &Type{Name: "outer", Kind: Struct, Size: 8, Fields: []Field{{"a", 0, inner}, {"b", 4, inner}}}
	type good struct{ X float32 }
	type mixed struct {
		A good
		B struct{ X int32 }
	}
	verdict(t, "two alike", outer.CheckValue(reflect.TypeFor[struct{ A, B good }]()), "")
	verdict(t, "mixed", outer.CheckValue(reflect.TypeFor[mixed]()), "field b of outer")
}

func TestCheckPlain(t *testing.T) {
	for g, want := range map[reflect.Type]string{
		reflect.TypeFor[struct{ A [2]complex64 }]():              "",
		reflect.TypeFor[uintptr]():                               "Go pointer",
		reflect.TypeFor[struct{ A [2]struct{ Label string } }](): "in A[0].Label (string)",
		reflect.TypeFor[struct{}]():                              "size 0",
	} {
		verdict(t, g.String(), CheckPlain(g), want)
	}
}

func TestNormalName(t *testing.T) {
	for spelling, want := range map[string]string{
		"unsigned long int":     "ulong",
		"__read_only image2d_t": "image2d_t",
		"const struct  foo":     "struct foo",
		"long long":             "long long",
		"unsigned int __attribute__((ext_vector_type(4)))": "uint4",
	} {
		if got := normalName(spelling); got != want {
			t.Errorf("%q became %q, want %q", spelling, got, want)
		}
	}
}
