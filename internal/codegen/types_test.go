package codegen

import (
	"reflect"
	"testing"
)

func TestScalarsMatchGo(t *testing.T) {
	for name, value := range map[string]any{
		"char": int8(0), "uchar": uint8(0), "short": int16(0), "ushort": uint16(0), "int": int32(0),
		"uint": uint32(0), "long": int64(0), "ulong": uint64(0), "float": float32(0), "double": float64(0),
	} {
		v := reflect.ValueOf(value)
		want := Scalar{name, int(v.Type().Size()), v.Kind(), !v.CanUint(), v.CanFloat()}
		if got, ok := ByName(name); got != want || !ok {
			t.Errorf("ByName(%q) = %v, %v; want %v", name, got, ok, want)
		}
		if got := ByKind(v.Kind()); got != want {
			t.Errorf("ByKind(%v) = %v; want %v", v.Kind(), got, want)
		}
		if got := Unsigned(want.Size); v.CanUint() && got != want {
			t.Errorf("Unsigned(%d) = %v; want %v", want.Size, got, want)
		}
	}
}

func TestHalfHasNoGoKind(t *testing.T) {
	if got, _ := ByName("half"); got != (Scalar{"half", 2, reflect.Invalid, true, true}) {
		t.Errorf("half is %v", got)
	}
}

func TestLookupsOfOtherTypesFindNothing(t *testing.T) {
	vector, ok := ByName("float4")
	for i, got := range []Scalar{vector, ByKind(reflect.Int), ByKind(reflect.Invalid), Unsigned(3)} {
		if got != (Scalar{}) || ok {
			t.Errorf("lookup %d found %v", i, got)
		}
	}
}
