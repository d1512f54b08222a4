package expr

import (
	"math/big"
	"regexp"
	"slices"

	"github.com/clkit/clkit/internal/codegen"
)

// Type is a scalar type of OpenCL C. They are in the order of C's conversions.
type Type uint8

// The types. Unknown is any other, such as a vector or a pointer.
const (
	Unknown Type = iota
	Char
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	Float
	Double
)

// scalarTypes describes each Type, and Unknown by the zero Scalar.
var scalarTypes = append([]codegen.Scalar{{}}, codegen.Scalars[:Double]...)

// TypeNamed returns the type with the given name in OpenCL C, or Unknown.
func TypeNamed(name string) Type {
	return Type(max(0, slices.IndexFunc(scalarTypes, func(s codegen.Scalar) bool { return s.Name == name })))
}

func (t Type) String() string { return scalarTypes[t].Name }

func (t Type) bits() int { return 8 * scalarTypes[t].Size }

func (t Type) isFloat() bool    { return scalarTypes[t].Float }
func (t Type) isInteger() bool  { return t != Unknown && !t.isFloat() }
func (t Type) isUnsigned() bool { return t.isInteger() && !scalarTypes[t].Signed }

// signed and unsigned return the integer type of t's size.
func (t Type) signed() Type { return max(t.unsigned(), Char) - 1 }

func (t Type) unsigned() Type { return TypeNamed(codegen.Unsigned(scalarTypes[t].Size).Name) }

// common is the type in which C computes with operands of the given types.
func common(types ...Type) Type {
	if slices.Contains(types, Unknown) {
		return Unknown
	}
	return max(Int, slices.Max(types))
}

// ranges holds the least and the greatest value of each integer type.
var ranges = func() (all [Float]struct{ least, greatest *big.Int }) {
	for t := Char; t < Float; t++ {
		count, least := new(big.Int).Lsh(one, uint(t.bits())), new(big.Int)
		if !t.isUnsigned() {
			least.Neg(least.Rsh(count, 1))
		}
		all[t].least, all[t].greatest = least, count.Sub(count.Add(count, least), one)
	}
	return all
}()

var zero, one = big.NewInt(0), big.NewInt(1)

func (t Type) holds(n *big.Int) bool {
	return n.Cmp(ranges[t].least) >= 0 && n.Cmp(ranges[t].greatest) <= 0
}

var (
	// typeWord matches a word that can start the name of a type.
	typeWord = regexp.MustCompile(`^((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|bool|void|(un)?signed|` +
		`size_t|ptrdiff_t|u?intptr_t|const|volatile|struct|union|enum|_*typeof_*|_*(global|local|constant|private|generic))$`)
	numericType = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?$`)
)

// A typeName is a scalar type, or a vector of it.
type typeName struct {
	element Type
	vector  bool
}

func parseTypeName(words ...string) typeName {
	var name typeName
	unsigned := false
	for _, word := range words {
		switch word {
		case "const", "volatile":
		case "int", "signed", "unsigned":
			if unsigned = unsigned || word == "unsigned"; name.element == Unknown {
				name.element = Int
			}
		case "size_t", "uintptr_t":
			name.element = ULong
		case "ptrdiff_t", "intptr_t":
			name.element = Long
		default:
			parts := numericType.FindStringSubmatch(word)
			if parts == nil {
				return typeName{}
			}
			if name = (typeName{TypeNamed(parts[1]), parts[2] != ""}); name.element == Unknown {
				return name
			}
		}
	}
	if unsigned {
		name.element = name.element.unsigned()
	}
	return name
}
