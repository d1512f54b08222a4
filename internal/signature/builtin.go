package signature

import (
	"strconv"
	"strings"

	"github.com/clkit/clkit/internal/codegen"
)

var laneCounts = [...]int{2, 3, 4, 8, 16}

// builtin returns the type that OpenCL C itself gives a name, or nil.
func builtin(name string) *Type { return builtins[name] }

var builtins = listBuiltins()

func listBuiltins() map[string]*Type {
	types := map[string]*Type{}
	for kind, names := range map[Kind]string{
		Void: "void", Image2D: "image2d_t", Image3D: "image3d_t", Sampler: "sampler_t",
		Other: `image1d_t image1d_array_t image1d_buffer_t image2d_array_t image2d_depth_t image2d_array_depth_t
			image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t image2d_array_msaa_depth_t queue_t clk_event_t reserve_id_t`,
	} {
		for name := range strings.FieldsSeq(names) {
			types[name] = &Type{Name: name, Kind: kind}
		}
	}
	for _, s := range codegen.Scalars {
		elem := &Type{Name: s.Name, Kind: kindOf(s), Size: s.Size}
		types[s.Name] = elem
		for _, lanes := range laneCounts {
			name := s.Name + strconv.Itoa(lanes)
			// Three lanes take the room of four.
			types[name] = &Type{Name: name, Kind: Vector, Size: s.Size * (lanes + lanes%2), Elem: elem, Len: lanes}
		}
	}
	return types
}

func kindOf(s codegen.Scalar) Kind {
	switch {
	case s.Float:
		return Float
	case s.Signed:
		return Int
	}
	return Uint
}

// normalName gives a type one spelling, whichever a driver or an author chose:
// no qualifiers, "uint" for "unsigned int", "float4" for the attribute behind it.
func normalName(spelling string) string {
	if elem, rest, ok := strings.Cut(spelling, "__attribute__((ext_vector_type("); ok {
		if lanes, ok := strings.CutSuffix(strings.TrimSpace(rest), ")))"); ok {
			if name := normalName(elem) + lanes; builtin(name) != nil {
				return name
			}
		}
	}
	var words []string
	for word := range strings.FieldsSeq(spelling) {
		if !isQualifier(word) {
			words = append(words, word)
		}
	}
	if name, ok := integerName(words); ok {
		return name
	}
	return strings.Join(words, " ")
}

func isQualifier(word string) bool {
	switch strings.TrimPrefix(word, "__") {
	case "const", "volatile", "restrict", "global", "constant", "local", "private", "generic",
		"read_only", "write_only", "read_write":
		return true
	}
	return false
}

// integerName shortens C's spellings of an integer, such as "unsigned long int".
func integerName(words []string) (string, bool) {
	sign, base := "", "int"
	for _, word := range words {
		switch {
		case word == "unsigned":
			sign = "u"
		case word == "signed" || word == "int":
		case base == "int" && (word == "char" || word == "short" || word == "long"):
			base = word
		default:
			return "", false
		}
	}
	return sign + base, len(words) > 0
}
