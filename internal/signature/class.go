package signature

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// class is a type that the probe recognises: a built-in one or a struct. The
// macro clkit_class gives a type's class, counting from 1, or 0.
type class struct {
	builtin *Type
	layout  *structShape
}

// An integer type is compatible with every enumeration that it underlies, but
// two enumerations never are with each other.
const enumMacros = `
enum clkit_unsigned { clkit_positive = 1 };
enum clkit_signed { clkit_negative = -1 };
#define clkit_is_enum(T, I, E) (clkit_same(T, I) && clkit_same(I, E) && !clkit_same(T, E))
`

// defineClasses writes clkit_class, and returns a shape to fill in for each struct.
func (p *probe) defineClasses(structs []structOutline, questions []question) []*structShape {
	var chain strings.Builder
	add := func(test string, c class) {
		p.classes = append(p.classes, c)
		fmt.Fprintf(&chain, "%s ? %d : ", test, len(p.classes))
	}
	// A type that the device may lack is named only under a condition.
	addType := func(condition, spelling string, c class) {
		if condition == "" {
			add("clkit_same(T, "+spelling+")", c)
			return
		}
		test := fmt.Sprintf("clkit_is_%d(T)", len(p.classes))
		p.line("#if %s\n#define %[2]s clkit_same(T, %[3]s)\n#else\n#define %[2]s 0\n#endif", condition, test, spelling)
		add(test, c)
	}

	p.code.WriteString(enumMacros)
	add("clkit_is_enum(T, uint, enum clkit_unsigned)", class{builtin: &Type{Name: "uint", Kind: Uint, Size: 4, Enum: true}})
	add("clkit_is_enum(T, int, enum clkit_signed)", class{builtin: &Type{Name: "int", Kind: Int, Size: 4, Enum: true}})
	for _, extension := range []string{"cl_khr_fp64", "cl_khr_fp16"} {
		p.line("#ifdef %[1]s\n#pragma OPENCL EXTENSION %[1]s : enable\n#endif", extension)
	}
	for _, c := range builtinCandidates(slices.ContainsFunc(questions, func(q question) bool { return q.form == image })) {
		addType(c.condition, c.spelling, class{builtin: builtin(normalName(c.spelling))})
	}
	shapes := make([]*structShape, len(structs))
	for i, s := range structs {
		shapes[i] = &structShape{name: s.name}
		addType("defined("+s.alias()+")", s.alias(), class{layout: shapes[i]})
	}
	p.line("#define clkit_class(T) (%s0)", chain.String())
	return shapes
}

type candidate struct{ spelling, condition string }

// builtinCandidates leaves out images unless asked, as a device may have none.
func builtinCandidates(images bool) []candidate {
	candidates := []candidate{{"void", ""}, {"signed char", ""}, {"sampler_t", ""}}
	for _, s := range scalars {
		var scalarNeeds, vectorNeeds string
		switch s.name {
		case "double":
			scalarNeeds = "defined(cl_khr_fp64) || defined(__opencl_c_fp64)"
			vectorNeeds = scalarNeeds
		case "half":
			vectorNeeds = "defined(cl_khr_fp16)"
		}
		candidates = append(candidates, candidate{s.name, scalarNeeds})
		for _, lanes := range laneCounts {
			candidates = append(candidates, candidate{s.name + strconv.Itoa(lanes), vectorNeeds})
		}
	}
	if !images {
		return candidates
	}
	const readWrite = "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)"
	return append(candidates,
		candidate{"__read_only image2d_t", ""},
		candidate{"__write_only image2d_t", ""},
		candidate{"__read_write image2d_t", readWrite},
		candidate{"__read_only image3d_t", ""},
		candidate{"__write_only image3d_t", "defined(cl_khr_3d_image_writes) || defined(__opencl_c_3d_image_writes)"},
		candidate{"__read_write image3d_t", readWrite},
	)
}
