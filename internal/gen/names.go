package gen

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bodyNames are those that the generated functions use for themselves.
var bodyNames = []string{"prog", "ctx", "queue", "grid", "kernel", "err", "compute", "context"}

// methodNames are the generated type's own, and those whose signature go vet prescribes.
var methodNames = []string{
	"Close", "Program",
	"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "UnmarshalJSON", "UnmarshalXML",
	"ReadByte", "ReadRune", "UnreadByte", "UnreadRune", "WriteByte",
}

func isReserved(name string) bool {
	return token.IsKeyword(name) || types.Universe.Lookup(name) != nil || slices.Contains(bodyNames, name)
}

func isTypeName(name string) bool {
	return token.IsIdentifier(name) && !isReserved(name) &&
		!slices.Contains([]string{"_", "init", "main", "sync", "fstest", "program"}, name)
}

// words splits a name at all that is not a letter or digit.
func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func withFirst(change func(rune) rune, s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(change(first)) + s[size:]
}

// camel turns blur_rows into BlurRows.
func camel(name string) string {
	var b strings.Builder
	for _, word := range words(name) {
		b.WriteString(withFirst(unicode.ToUpper, word))
	}
	return b.String()
}

func exported(name string) string {
	name = camel(name)
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

func methodName(kernel string) string {
	name := exported(kernel)
	if slices.Contains(methodNames, name) {
		return name + "Kernel"
	}
	return name
}

// paramName keeps the case of the first letter, since n and N often go together.
func paramName(param string) string {
	name := "arg"
	if w := words(param); len(w) > 0 {
		name = w[0] + camel(strings.Join(w[1:], "_"))
	}
	switch {
	case isReserved(name):
		return name + "Arg"
	case !token.IsIdentifier(name):
		return "arg" + name
	}
	return name
}

// prefixed puts a verb before a type's name, and is exported if the type is.
func prefixed(verb, typeName string) string {
	if !token.IsExported(typeName) {
		verb = strings.ToLower(verb)
	}
	return verb + withFirst(unicode.ToUpper, typeName)
}

// A scope is the names that are taken.
type scope map[string]bool

// nameGroup lists a name and those that are derived from it, such as X and LaunchX.
type nameGroup func(name string) []string

func justName(name string) []string { return []string{name} }

// take claims a name's group if all of it is free.
func (s scope) take(name string, f nameGroup) bool {
	if slices.ContainsFunc(f(name), func(n string) bool { return s[n] }) {
		return false
	}
	for _, n := range f(name) {
		s[n] = true
	}
	return true
}

// claim takes name, or else the first free one of name2, name3 and so on.
func (s scope) claim(name string, f nameGroup) string {
	free := name
	for n := 2; !s.take(free, f); n++ {
		free = name + strconv.Itoa(n)
	}
	return free
}

// claimAll makes the wanted names distinct. Names that need a number come last,
// so that x2 cannot take another's name. Short names come first, so that x wins over launch_x.
func (s scope) claimAll(wanted []string, f nameGroup) []string {
	order := make([]int, len(wanted))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(wanted[a]), len(wanted[b])) })
	names := slices.Clone(wanted)
	for _, i := range slices.DeleteFunc(order, func(i int) bool { return s.take(wanted[i], f) }) {
		names[i] = s.claim(wanted[i], f)
	}
	return names
}

func mapped[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}
