package signature

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/source"
	"github.com/clkit/clkit/internal/testfs"
)

const pairLayout = "{0:tag char, 4:pos int}/8"

// forms each declare a type named @. All names with an @ are made unique, so that
// they share one build. PACK is nothing, and then an attribute that needs a probe.
var forms = []struct{ name, code, want string }{
	{"macro with a field's name", "typedef struct PACK { char tag; int pos; } @;\n#define pos 0\n", pairLayout},
	{"that macro undefined", "#undef pos\ntypedef struct PACK { char tag; int pos; } @;\n#define pos(x) x\n", pairLayout},
	{"field that PoCL renames", "typedef struct PACK { char tag; int step; } @;\n#define step 2\n", "{0:tag char, 4:step int}/8"},
	{"C++ guard", "#ifdef __cplusplus\nextern \"C\" {\n#endif\ntypedef struct PACK { char tag; int pos; } @;\n#ifdef __cplusplus\n}\n#endif\n", pairLayout},
	{"namespace for the host", "#ifndef __OPENCL_VERSION__\nnamespace a { class b {\n#endif\ntypedef struct PACK { char tag; int pos; } @;\n", pairLayout},
	{"guard in macros", "#if !defined(__OPENCL_VERSION__)\n#define B@ extern \"C\" {\n#else\n#define B@\n#endif\nB@ typedef struct PACK { char tag; int pos; } @;", pairLayout},
	{"two ends", "typedef struct PACK { char tag;\n#ifdef NO\nlong a; } @;\n#elif 1\nint pos; } @;\n#else\n} @;\n#endif\n", pairLayout},
	{"two heads", "#if 0\ntypedef union {\n#else\ntypedef struct PACK {\n#endif\nchar tag; int pos; } @;", pairLayout},
	{"brace in a macro", "#define END@ }\nvoid f@(void) { END@\ntypedef struct PACK { char tag; int pos; END@ @;", pairLayout},
	{"keyword in a macro", "#define R@(name) struct PACK name\nR@(s@) { char tag; int pos; };\ntypedef R@(s@) @;", pairLayout},
	{"list macro", "#define F@(X) X(char, tag) X(int, pos)\n#define M@(T, n) T n;\ntypedef struct PACK { F@(M@) } @;", pairLayout},
	{"pasted names", "#define C@(a, b) D@(a, b)\n#define D@(a, b) a##b\n#define P@ po\ntypedef struct PACK { C@(ch, ar) C@(, tag); int C@(P@, s); } @;", pairLayout},
	{"variadic macros", "#define V@(T, n, ...) T n, ##__VA_ARGS__;\n#define W@(all...) all\ntypedef struct PACK { V@(char, tag) W@(V@(int, a, b)) } @;", "{0:tag char, 4:a int, 8:b int}/12"},
	{"macro that names itself", "#define self@ self@\ntypedef struct PACK { char tag; int pos; } self@;\ntypedef self@ @;", pairLayout},
	{"type and function in a macro", "#define A@(T) typedef struct PACK { char tag; T pos; } @; T f@(@ x) { return abs(x.tag); }\nA@(int)\n", pairLayout},
	{"template by redefinition", "#define T@ int\ntypedef struct PACK { char tag; T@ pos; } @;\n#undef T@\n#define T@ long\n", pairLayout},
	{"pushed macro", "#define T@ int\n#pragma push_macro(\"T@\")\n#undef T@\n#define T@ long\n#pragma pop_macro(\"T@\")\ntypedef struct PACK { char tag; T@ pos; } @;", pairLayout},
	{"macro with a tag's name", "struct PACK s@ { char tag; int pos; };\ntypedef struct s@ @;\n#define s@ 1\n", pairLayout},
	{"struct in a function's head", "struct PACK s@ { char tag; int pos; } f@(void) { struct s@ s = {0}; return s; }\ntypedef struct s@ @;", pairLayout},
	{"defined after its typedef", "typedef struct s@ @;\nstruct PACK s@ { char tag; int pos; };", pairLayout},
	{"tag inside a union", "union u@ { struct PACK s@ { char tag; int pos; } s; };\ntypedef struct s@ @;", pairLayout},
	{"typeof", "struct PACK s@ { char tag; int pos; };\ntypedef __typeof__(struct s@) @;", pairLayout},
	{"odd declarators", "struct PACK { char const (tag);; _Static_assert(1, \"}\"); signed volatile pos; } typedef @;", pairLayout},
	{"warning with a comment mark", "#warning use kernels/*.cl, it's better\ntypedef struct PACK { char tag; int pos; } @; /* } */", pairLayout},
	{"skipped prose", "#if 0\n#error don't {\nit's \"odd {\n#endif\ntypedef struct PACK { char tag; int pos; } @;", pairLayout},
	{"continued lines", "typedef str\\\nuct PACK { char tag; // \\ \n long a;\n int p\\\r\nos; } @;", pairLayout},
	{"digraphs", "%:define N@ 2\ntypedef struct PACK <% char tag; int pos<:N@:>; %> @;", "{0:tag char, 4:pos [2]int}/12"},
	{"trigraphs", "typedef struct PACK ??< char tag; // ??/\n long a;\n int pos; ??> @;", pairLayout},
	{"Unicode names", "typedef struct PACK { char é; int caf\\u00e9; } @;", "{0:é char, 4:café int}/8"},
	{"lengths", "enum { E@ = 3 };\ntypedef struct PACK { char a[E@], b[sizeof(int)], c[(1 << 2) - 010 / 4], d[-1 + 2], e[2 > 1]; } @;", "{0:a [3]char, 3:b [4]char, 7:c [2]char, 9:d [1]char, 10:e [1]char}/11"},
	{"driver's macro as a length", "typedef struct PACK { char a[CHAR_BIT]; } @;", "{0:a [8]char}/8"},
	{"many hidden dimensions", "typedef char a@[1][2][1];\ntypedef a@ b@[1][3];\ntypedef struct PACK { b@ a; } @;", "{0:a [1][3][1][2][1]char}/6"},
	{"over 4 GiB", "typedef struct PACK { float a[1 << 30][2]; int pos; } @;", "{0:a [1073741824][2]float, 8589934592:pos int}/8589934596"},
	{"aligned typedef", "typedef int i@ __attribute__((aligned(16)));\ntypedef struct PACK { char tag; i@ pos; } @;", "{0:tag char, 16:pos int}/32"},
	{"attribute on a declaration", "struct __attribute__((packed)) s@;\nstruct s@ { char tag; int pos; };\ntypedef struct s@ @;", "{0:tag char, 1:pos int}/5"},
	{"vector attribute", "typedef short v@ __attribute__((ext_vector_type(2)));\ntypedef struct PACK { char tag; v@ pos; } @;", "{0:tag char, 4:pos short2}/8"},
}

func onNVIDIA() bool {
	d, err := findDevice()
	if err != nil {
		return false
	}
	vendor, _ := d.Info(cl.DeviceVendor).Text()
	return strings.Contains(vendor, "NVIDIA")
}

// plainOnNVIDIA takes out __typeof__, whose types that compiler refuses in a kernel's parameters.
func plainOnNVIDIA(code string) string {
	if !onNVIDIA() {
		return code
	}
	return regexp.MustCompile(`__typeof__\((.*?)\)`).ReplaceAllString(code, "$1")
}

func TestFormsOfDeclaration(t *testing.T) {
	for _, pack := range []string{"", "__attribute__((unused))"} {
		var code strings.Builder
		for i, f := range forms {
			text := plainOnNVIDIA(f.code) + "\nkernel void k@(global @* a) {}\n"
			code.WriteString(strings.NewReplacer("@", fmt.Sprint("t", i), "PACK", pack).Replace(text))
		}
		s := read(t, newCompiler(t, "-w"), code.String())
		for i, f := range forms {
			t.Run(f.name, func(t *testing.T) { expect(t, s, fmt.Sprint("kt", i), "global "+f.want+"*") })
		}
		if warnings := s.Warnings(); warnings != nil {
			t.Errorf("warnings: %q", warnings)
		}
	}
}

// These reach the rest of their source, so each has a build of its own.
func TestFormsThatStandAlone(t *testing.T) {
	const item, kernel = "typedef struct { char tag; int pos; } item_t;\n", "kernel void k(global item_t* a) {}\n"
	const packed = "{0:tag char, 1:pos int}/5"
	for _, test := range []struct{ name, code, want string }{
		{"pragma pack", "#pragma pack(push, 1)\n" + item + "#pragma pack(pop)\n" + kernel, packed},
		{"_Pragma", "#define PACK _Pragma(\"pack(1)\") void f(void) {}\nPACK\n" + item + kernel, packed},
		{"the probe's own words", "#if 1\n#pragma pack(1)\n#endif\n" + item + "typedef __typeof__(item_t) other_t; kernel void k(global other_t* a) {}\n" +
			"#define item_t 1\n#define char 1\n#define __kernel 1\n#define sizeof 1\n#define half 1\n#define uint4 1\n#define T 1\n// \\", packed},
		{"skipped warning that opens a comment", "#if 0\n#warning /*\n#else\n#define int long\n*/\n#endif\n" + item + kernel, pairLayout},
	} {
		t.Run(test.name, func(t *testing.T) {
			expect(t, read(t, newCompiler(t, "-w"), plainOnNVIDIA(test.code)), "k", "global "+test.want+"*")
		})
	}
}

func TestFallBacksWarn(t *testing.T) {
	s := read(t, newCompiler(t, "-w"), `
		struct secret;
		typedef struct { int kind; union { int i; float f; }; } tagged_t;
		typedef struct { int count; float rest[]; } open_t;
		typedef struct { union { int i; } u; bool b; tagged_t t; } box_t;
		kernel void k(global struct secret* a, global box_t* b, global open_t* c, global struct { int x; }* d) {}`)
	expect(t, s, "k", "global unknown*", "global {0:u opaque/4, 4:b opaque/1, 8:t opaque/8}/16*", "global opaque/4*", "global unknown*")
	want := []string{
		"struct secret is not checked, as it is declared but not defined",
		"tagged_t is checked only by its size, as it has an anonymous member; give the member a name",
		"open_t is checked only by its size, as clkit cannot read its member `float rest [ ]`",
		"the type of d is not checked, as it has no name; declare it by a typedef",
	}
	stored, err := Decode(s.Encode())
	must(t, err)
	if got := stored.Warnings(); !reflect.DeepEqual(got, want) {
		t.Errorf("warnings are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestHeaderThatOnlyTheDriverReads(t *testing.T) {
	testfs.NeedDriverAccess(t)
	header := filepath.Join(t.TempDir(), "types.h")
	must(t, os.WriteFile(header, []byte(`
		typedef own_t pixel_t[2][3];
		typedef struct { int x; } hidden_t;
		typedef sampler_t filter_t;
		typedef read_only image2d_t source_t;
		typedef global half* halves_t;
		#define WIDE
		#undef REAL
		#define REAL long`), 0o666))
	s := read(t, newCompiler(t, ""), `
		#define REAL float
		typedef short own_t;
		#include "`+filepath.ToSlash(header)+`"
		typedef struct {
			REAL real;
		#ifdef WIDE
			pixel_t pixel;
		#endif
			hidden_t hidden;
		} item_t;
		kernel void k(global item_t* a, filter_t b, source_t c, halves_t d) {}`)
	expect(t, s, "k", "global {0:real long, 8:pixel [2][3]short, 20:hidden opaque/4}/24*", "sampler_t", "read_only image2d_t", "global half*")
	if got := s.Warnings(); len(got) != 1 || !strings.Contains(got[0], "hidden_t is checked only by its size, as it is defined in a header") {
		t.Errorf("warnings are %q, want one about hidden_t", got)
	}
}

// A macro from the flags renames a field unseen by clkit, so the probes fail.
func TestReadingThatTheDriverRefutes(t *testing.T) {
	s := read(t, newCompiler(t, "-Dpos=a,b"), `
		typedef struct { char tag; int pos; } item_t;
		typedef short pair_t[2];
		kernel void k(global item_t* a, global pair_t* b) {}`)
	expect(t, s, "k", "global opaque/12*", "global [2]short*")
	if got := s.Warnings(); len(got) != 1 || !strings.Contains(got[0], "item_t is checked only by its size") {
		t.Errorf("warnings are %q, want one about item_t", got)
	}
}

// The layouts that Go works out must be the driver's, which a -D flag makes it tell.
func TestLayoutsAgreeWithTheDriver(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	code := "typedef enum { A } e; typedef union { char c[3]; short s; } u;\n"
	types := strings.Fields("char uchar short ushort int uint long ulong float char3 uchar2 short3 short8 int2 int16 long3 long16 float3 float4 size_t bool e u")
	const count = 60
	for i := range count {
		attribute := func(odds int) string {
			if random.IntN(odds) > 0 {
				return " "
			}
			return " __attribute__((" + pick("packed", "aligned(2)", "aligned(32)", "aligned", "packed, aligned(4)", "__packed__") + ")) "
		}
		code += "typedef" + attribute(12) + "struct" + attribute(3) + "{"
		for j := range 1 + random.IntN(6) {
			code += fmt.Sprintf("%s%s f%d%s%s;", attribute(30), pick(types...), j, pick("", "", "", "[3]", "[2][1 + 2 * 2]"), attribute(30))
		}
		name, after := fmt.Sprint("s", i), attribute(12)
		code += fmt.Sprintf("}%s%s%s; kernel void k%[2]s(global %[2]s* a) {}\n", attribute(3), name, after)
		if after == " " && !strings.Contains(code[strings.LastIndex(code, "typedef"):], "typedef __") { // arrays need a size that suits the alignment
			types = append(types, name)
		}
	}
	worked, told := read(t, newCompiler(t, "-w"), code), read(t, newCompiler(t, "-w -DASK"), code)
	for _, name := range told.Names() {
		k, _ := told.Kernel(name)
		if k.Params[0].Type.Kind != Struct {
			t.Errorf("%s has %s", name, layout(k.Params[0].Type))
		}
		expect(t, worked, name, "global "+layout(k.Params[0].Type)+"*")
	}
}

// A compiler without a context cannot build a probe.
func TestPlainTypesNeedNoProbe(t *testing.T) {
	c := newCompiler(t, "")
	c.context = 0
	code, _ := (&source.Unit{Text: "typedef struct { char tag; INT pos; } item_t;\n", Options: source.Options{Canonical: []string{"-DINT=int"}}}).ForDriver()
	p := Param{Type: &Type{Name: "item_t"}}
	if c.resolve(code, []unresolved{{&p, inMemory}}); layout(p.Type) != pairLayout {
		t.Errorf("the type is %s, want %s", layout(p.Type), pairLayout)
	}
}

// Work that followed every path through these structs would not end.
func TestStructsNestedAlongManyPaths(t *testing.T) {
	if onNVIDIA() {
		t.Skip("its compiler itself follows every path")
	}
	const depth = 40
	code := "typedef struct { float x; } s0;\n"
	for i := range depth {
		code += fmt.Sprintf("typedef struct { s%d a, b; } s%d;\n", i, i+1)
	}
	s := read(t, newCompiler(t, ""), code+fmt.Sprintf("kernel void k(global s%d* a) {}", depth))
	k, _ := s.Kernel("k")
	outer := k.Params[0].Type
	if outer.Size != 4<<depth || outer.Fields[1].Offset != 2<<depth || outer.Misaligned(outer.Fields[1]) {
		t.Fatalf("the struct takes %d bytes, with b at %d", outer.Size, outer.Fields[1].Offset)
	}
}
