package signature

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/codegen"
)

// class is a built-in type that a probe recognises. Classes count from 1.
type class struct {
	*Type
	test      string // of the type T
	condition string // for the preprocessor, if the device may lack the type
}

var classes = listClasses()

// An integer type is compatible with every enumeration that it underlies, but
// two enumerations never are with each other.
const classMacros = `
enum clkit_probe_unsigned { clkit_probe_positive = 1 };
enum clkit_probe_signed { clkit_probe_negative = -1 };
#define clkit_probe_same(A, B) __builtin_types_compatible_p(A, B)
#define clkit_probe_enum(T, I, E) (clkit_probe_same(T, I) && clkit_probe_same(I, E) && !clkit_probe_same(T, E))
#define clkit_probe_loadable(T) __typeof__(*__builtin_choose_expr(clkit_probe_same(T, void) || clkit_probe_same(T, half), (char*)0, (T*)0))
#define clkit_probe_decays(T) (!clkit_probe_same(T, __typeof__(((void)0, *(T*)0))))
`

// Questions about a type of which nothing is known. They need defineClasses.
const (
	sizeQuestion   = "(clkit_probe_same(%s, half) ? 2 : sizeof(clkit_probe_loadable(%s)))"
	arrayQuestion  = "clkit_probe_decays(clkit_probe_loadable(%s))"
	structQuestion = "clkit_probe_struct(%s)" // which of the source's it is, counting from 1, or 0
)

// classQuestion names images only where one is expected, as a device may have none.
func classQuestion(f usage) string {
	if f == image {
		return "clkit_probe_image(%s)"
	}
	return "clkit_probe_class(%s)"
}

func listClasses() []class {
	list := []class{
		{Type: &Type{Name: "uint", Kind: Uint, Size: 4, Enum: true}, test: "clkit_probe_enum(T, uint, enum clkit_probe_unsigned)"},
		{Type: &Type{Name: "int", Kind: Int, Size: 4, Enum: true}, test: "clkit_probe_enum(T, int, enum clkit_probe_signed)"},
	}
	add := func(spelling, condition string) {
		list = append(list, class{builtin(normalName(spelling)), "clkit_probe_same(T, " + spelling + ")", condition})
	}
	add("void", "")
	add("signed char", "")
	add("sampler_t", "")
	for _, s := range codegen.Scalars {
		var scalarNeeds, vectorNeeds string
		switch s.Name {
		case "double":
			scalarNeeds = "defined(cl_khr_fp64) || defined(__opencl_c_fp64)"
			vectorNeeds = scalarNeeds
		case "half":
			vectorNeeds = "defined(cl_khr_fp16)"
		}
		add(s.Name, scalarNeeds)
		for _, lanes := range laneCounts {
			add(s.Name+strconv.Itoa(lanes), vectorNeeds)
		}
	}
	const readWrite = "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)"
	add("__read_only image2d_t", "")
	add("__write_only image2d_t", "")
	add("__read_write image2d_t", readWrite)
	add("__read_only image3d_t", "")
	add("__write_only image3d_t", "defined(cl_khr_3d_image_writes) || defined(__opencl_c_3d_image_writes)")
	add("__read_write image3d_t", readWrite)
	return list
}

// defineClasses returns the macros for the questions above.
func defineClasses(structs []*declared) string {
	var b, values, images, own strings.Builder
	b.WriteString(classMacros)
	for _, extension := range []string{"cl_khr_fp64", "cl_khr_fp16"} {
		fmt.Fprintf(&b, "#ifdef %[1]s\n#pragma OPENCL EXTENSION %[1]s : enable\n#endif\n", extension)
	}
	for i, c := range classes {
		test, chain := c.test, &values
		if c.condition != "" {
			test = fmt.Sprintf("clkit_probe_is_%d(T)", i)
			fmt.Fprintf(&b, "#if %s\n#define %[2]s %[3]s\n#else\n#define %[2]s 0\n#endif\n", c.condition, test, c.test)
		}
		if c.Kind == Image2D || c.Kind == Image3D {
			chain = &images
		}
		fmt.Fprintf(chain, "%s ? %d : ", test, i+1)
	}
	for i, s := range structs {
		fmt.Fprintf(&own, "clkit_probe_same(T, %s) ? %d : ", s.spelling(), i+1)
	}
	fmt.Fprintf(&b, "#define clkit_probe_class(T) (%s0)\n#define clkit_probe_image(T) (%sclkit_probe_class(T))\n#define clkit_probe_struct(T) (%s0)\n",
		&values, &images, &own)
	return b.String()
}
