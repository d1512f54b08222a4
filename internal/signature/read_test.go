package signature

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/cl"
)

//go:embed testdata/types.cl
var typesSource string

const particleLayout = "{0:position float3, 16:mass float, 20:charge float, 24:flags uchar}/32"

func TestBuiltinTypes(t *testing.T) {
	c := newCompiler(t, "")
	const code = `
		__attribute__((reqd_work_group_size(4, 2, 1)))
		kernel void values(char a, unsigned char b, unsigned c, unsigned long d, float3 e, const uint16 f, signed char g) {}
		kernel void buffers(global const float* restrict a, constant int2* b, local volatile unsigned int* c, global void* d, global half* e) {}
		kernel void images(read_only image2d_t a, write_only image2d_t b, image3d_t c, sampler_t d, read_only image1d_t e) {}
		kernel void empty(void) {}`
	// With no code to probe, these types must be known by name.
	s, err := Read(c.context, c.device, build(t, c, code), "", c.flags)
	must(t, err)
	if got, want := s.Names(), []string{"buffers", "empty", "images", "values"}; !slices.Equal(got, want) {
		t.Errorf("kernels are %q, want %q", got, want)
	}
	k := expect(t, s, "values", "char", "uchar", "uint", "ulong", "float3", "uint16", "char")
	if k.RequiredGroup != [3]int{4, 2, 1} || k.Params[4].Name != "e" || k.Params[4].Type.Size != 16 {
		t.Errorf("values is %+v", k)
	}
	expect(t, s, "buffers", "global const float*", "constant int2*", "local uint*", "global void*", "global half*")
	expect(t, s, "images", "read_only image2d_t", "write_only image2d_t", "read_only image3d_t", "sampler_t", "read_only other")
	if k := expect(t, s, "empty"); k.RequiredGroup != [3]int{} {
		t.Errorf("empty requires the group %v", k.RequiredGroup)
	}
}

func TestDeclaredTypes(t *testing.T) {
	s := read(t, newCompiler(t, ""), typesSource)
	scalars := expect(t, s, "scalars", "float", "global float*", "ushort", "float3", "global float8*", "enum", "enum")
	expect(t, s, "pointers", "global const int*", "global half*", "global void*", "global [4]float*", "local opaque/16*", "constant ushort*")
	structs := expect(t, s, "structs",
		particleLayout,
		"global {0:tag char, 1:value int}/5*",
		"global {0:tag char, 16:value int}/64*",
		"{0:device int, 4:chosen short, 6:sized [3]char}/12",
		"global {0:first "+particleLayout+", 32:corners [2]{0:x short, 2:y short}/4, 40:grid [2][3]int, 64:colours [2][4]float, "+
			"96:either opaque/16, 112:speed enum, 116:length float, 120:done opaque/1}/128*",
		"global opaque/8*")
	expect(t, s, "macros",
		"{0:first int, 4:int_second int}/8",
		"global {0:first float2, 8:float2_second float2}/16*",
		"global {0:id uchar, 1:version uchar, 4:x float, 8:y float}/12*")
	expect(t, s, "generated", "global {0:first int, 4:int_second int}/8*")
	expect(t, s, "branches", "global ushort*")
	if got := s.Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "anonymous_t is checked only by its size") {
		t.Errorf("warnings are %q, want one about anonymous_t", got)
	}
	if t.Failed() {
		return
	}

	names := []string{scalars.Params[1].String(), structs.Params[0].String()}
	for _, f := range structs.Params[4].Type.Fields[:5] {
		names = append(names, f.Type.String())
	}
	want := []string{"global real_t (float)*", "struct particle", "struct particle", "struct[2]", "int[2][3]", "pixel_t[2] (float[2][4])", "either_t"}
	if !slices.Equal(names, want) {
		t.Errorf("names are %q, want %q", names, want)
	}
}

func TestFlagsReachTheProbe(t *testing.T) {
	s := read(t, newCompiler(t, "-DWIDE -DITEM=item_t -Werror"), `
		#ifdef WIDE
		typedef long real_t;
		#else
		typedef float real_t;
		#endif
		typedef struct { real_t x; } item_t;
		typedef struct { ITEM item; } box_t;
		static real_t twice(real_t x) { return 2 * x; }
		kernel void k(global box_t* a) { a->item.x = twice(a->item.x); }`)
	expect(t, s, "k", "global {0:item {0:x long}/8}/8*")
}

func TestTypedefsOfImagesAndSamplers(t *testing.T) {
	s := read(t, newCompiler(t, ""), `
		typedef read_only image2d_t source_t;
		typedef write_only image2d_t target_t;
		typedef image3d_t volume_t;
		typedef sampler_t filter_t;
		kernel void k(source_t a, target_t b, volume_t c, filter_t d) {}`)
	expect(t, s, "k", "read_only image2d_t", "write_only image2d_t", "read_only image3d_t", "sampler_t")
}

func TestNewerLanguageVersion(t *testing.T) {
	c := newCompiler(t, "-cl-std=CL3.0")
	if version, err := c.device.Info(cl.DeviceVersion).Text(); err != nil || !strings.HasPrefix(version, "OpenCL 3") {
		c.flags = "-cl-kernel-arg-info -cl-std=CL1.2"
	}
	s := read(t, c, `
		typedef struct { const float m[2][2]; size_t n; } item_t;
		kernel void k(global item_t* a) {}`)
	bits, err := cl.Value[uint32](c.device.Info(cl.DeviceAddressBits))
	must(t, err)
	want := map[uint32]string{32: "16:n uint}/20*", 64: "16:n ulong}/24*"}[bits]
	expect(t, s, "k", "global {0:m [2][2]float, "+want)
}

func TestCarriersAndLaunchAgree(t *testing.T) {
	c := newCompiler(t, "")
	p := probe{source: typesSource, questions: []string{"sizeof(nested_t)", "0", "__builtin_offsetof(packed_t, value)", "sizeof(char[3000000000])"}}
	carried, err := c.run(p, arrayKernels, readArrayKernels)
	must(t, err)
	launched, err := c.run(p, writerKernel, c.launchWriter)
	must(t, err)
	if want := []int{128, 0, 1, 3e9}; !slices.Equal(carried, want) || !slices.Equal(launched, want) {
		t.Errorf("carriers gave %v and a launch %v, want %v", carried, launched, want)
	}
}

func TestManyFields(t *testing.T) {
	var members string
	var fields []string
	for i := range 3 * paramsPerKernel {
		members += fmt.Sprintf("short f%d; ", i)
		fields = append(fields, fmt.Sprintf("%d:f%d short", 2*i, i))
	}
	s := read(t, newCompiler(t, ""), "struct __attribute__((unused)) wide { "+members+"}; kernel void k(global struct wide* a) {}")
	expect(t, s, "k", fmt.Sprintf("global {%s}/%d*", strings.Join(fields, ", "), 2*len(fields)))
}

func TestWithoutCodeTypedefsStayUnknown(t *testing.T) {
	c := newCompiler(t, "")
	s, err := Read(c.context, c.device, build(t, c, "typedef float real_t; kernel void k(global real_t* a, int b) {}"), "", c.flags)
	must(t, err)
	if k := expect(t, s, "k", "global unknown*", "int"); k.Params[0].String() != "global real_t*" {
		t.Errorf("the parameter is %v", k.Params[0])
	}
}

func TestWithoutArgumentInfo(t *testing.T) {
	c := newCompiler(t, "")
	p, err := c.context.ProgramFromSource("kernel void k(global float* a, int b) {}")
	must(t, err)
	defer func() { must(t, p.Release()) }()
	_, err = p.Build(c.device, "")
	must(t, err)
	s, err := Read(c.context, c.device, p, "", "")
	must(t, err)
	if k, ok := s.Kernel("k"); !ok || len(k.Params) != 2 {
		t.Fatalf("k is %+v", k)
	} else if k.Known { // some drivers tell without being asked
		expect(t, s, "k", "global float*", "int")
	} else if k.Params[0].Type.Kind != Unknown || k.Params[1].Type.Kind != Unknown {
		t.Errorf("parameters are %v, want unknown types", k.Params)
	}
}

func TestProgramWithoutKernels(t *testing.T) {
	if names := read(t, newCompiler(t, ""), "int one(void) { return 1; }").Names(); len(names) != 0 {
		t.Errorf("kernels are %q", names)
	}
}
