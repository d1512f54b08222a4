package signature

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func goldenKernels() []*Kernel {
	mode := &Type{Name: "e", Kind: Uint, Size: 4, Enum: true}
	item := &Type{Name: "s", Kind: Struct, Size: 256, align: 4, Fields: []Field{{"m", 0, mode}, {"v", 16, builtin("int3")}}}
	return []*Kernel{
		{Name: "a", Known: true, RequiredGroup: [3]int{8, 2, 1}, Params: []Param{
			{Name: "p", Space: Constant, Pointer: true, Const: true, Type: item},
			{Name: "i", Space: Global, Access: WriteOnly, Type: builtin("image2d_t")},
			{Name: "n", Type: builtin("int")},
		}},
		{Name: "b", Params: []Param{{Type: &Type{}}}},
	}
}

// golden is on users' disks, and must stay readable.
const golden = "\x01\x02" +
	"\x01a\x60\x01\x08\x02\x01\x05" +
	"\x08\x01e\x03\x01\x04\x00\x00\x00" +
	"\x0a\x03int\x02\x00\x04\x00\x00\x00" +
	"\x0b\x04int3\x05\x00\x10\x03\x02\x00" +
	"\x13\x01s\x07\x00\x80\x02\x00\x00\x02\x04\x01m\x00\x01\x04\x01v\x10\x03" +
	"\x10\x09image2d_t\x09\x00\x00\x00\x00\x00" +
	"\x03\x06\x01p\x02\x00\x03\x04\x06\x01i\x01\x02\x00\x05\x06\x01n\x00\x00\x00\x02" +
	"\x01b\x14\x00\x00\x00\x00\x01\x07\x00\x00\x00\x00\x00\x00\x00\x01\x05\x00\x00\x00\x00\x01"

func TestGoldenEncoding(t *testing.T) {
	if got := encodeSet(goldenKernels()); string(got) != golden {
		t.Fatalf("the encoding changed:\n got %q\nwant %q", got, golden)
	}
	s, err := Decode([]byte(golden))
	must(t, err)
	for _, want := range goldenKernels() {
		if got, _ := s.Kernel(want.Name); !reflect.DeepEqual(got, want) {
			t.Errorf("decoded %+v, want %+v", got, want)
		}
	}
	if k, ok := s.Kernel("absent"); ok {
		t.Errorf("found %+v", k)
	}
}

func TestDecodeSkipsLaterAdditions(t *testing.T) {
	s, err := Decode([]byte("\x01\x01\x01k\x1a\x41\x00\x00\x00" +
		"\x01\x0a\x01t\x63\x00\x04\x00\x00\x00\x00+" + "\x01\x07\x01p\x01\x00\x41\x01+" + "+" + "\x00+"))
	must(t, err)
	want := &Kernel{Name: "k", Known: true, Params: []Param{{Name: "p", Space: Global, Pointer: true, Type: &Type{Name: "t", Size: 4}}}}
	if got, _ := s.Kernel("k"); !reflect.DeepEqual(got, want) {
		t.Errorf("decoded %+v, want %+v", got, want)
	}
	if _, err := Decode([]byte("\x02\x00")); err == nil {
		t.Error("a later version was accepted")
	}
}

func TestWarningsOfASetWithoutTheirList(t *testing.T) {
	opaque := func(name string) *Type { return &Type{Name: name, Kind: Opaque, Size: 8} }
	box := &Type{Name: "box", Kind: Struct, Size: 24, Fields: []Field{{"a", 0, opaque("bool")}, {"b", 8, opaque("union u")}, {"c", 16, opaque("item_t")}}}
	encoded := encodeSet([]*Kernel{{Name: "k", Known: true, Params: []Param{{Name: "p", Type: box}}}})
	s, err := Decode(encoded)
	must(t, err)
	if got := s.Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "item_t is checked only by its size") || !strings.Contains(got[0], "refresh") {
		t.Errorf("warnings are %q, want one about item_t", got)
	}
	s, err = Decode(appendWarnings(encoded, nil))
	must(t, err)
	if got := s.Warnings(); got != nil {
		t.Errorf("an empty list gave the warnings %q", got)
	}
}

func TestDecodeSurvivesDamage(t *testing.T) {
	for i := range len(golden) {
		if _, err := Decode([]byte(golden[:i])); err == nil {
			t.Errorf("the first %d bytes were accepted", i)
		}
		for value := range 256 {
			data := []byte(golden)
			data[i] = byte(value)
			s, err := Decode(data)
			if err != nil {
				continue
			}
			for _, name := range s.Names() {
				k, ok := s.Kernel(name)
				for j := 0; ok && j < len(k.Params); j++ {
					if p := k.Params[j]; p.String() == "" || p.Type.CheckElement(reflect.TypeFor[struct{ A, B int32 }]()) == nil && p.Type.Kind == Int {
						t.Errorf("byte %d as %d gave the unusable parameter %#v", i, value, p)
					}
				}
			}
		}
	}
}

func BenchmarkDecodeOneOfMany(b *testing.B) {
	var kernels []*Kernel
	for i := range 56 {
		k := goldenKernels()[0]
		k.Name = fmt.Sprint("kernel", i)
		kernels = append(kernels, k)
	}
	data := encodeSet(kernels)
	for b.Loop() {
		s, err := Decode(data)
		must(b, err)
		if _, ok := s.Kernel("kernel30"); !ok {
			b.Fatal("kernel30 is missing")
		}
	}
}
