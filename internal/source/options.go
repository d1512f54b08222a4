package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/clc"
)

// Options are build options, split by who acts on them.
type Options struct {
	// Canonical is every option but -I and -include, in order. A definition is
	// always spelled -DNAME=VALUE, and its removal -UNAME.
	Canonical []string
	Dirs      []string // from -I
	Forced    []string // from -include
}

// ParseOptions checks build options and gives each one spelling. Each element is
// one argument, though -D, -U, -I and -include may share one with their value.
func ParseOptions(args []string) (Options, error) {
	var o Options
	for i := 0; i < len(args); i++ {
		arg := strings.TrimSpace(args[i])
		if arg == "" {
			continue
		}
		flag, value, takesValue := cutValueFlag(arg)
		if takesValue && value == "" && i+1 < len(args) {
			i++
			value = strings.TrimSpace(args[i])
			arg += " " + value
		}
		var err error
		if takesValue {
			err = o.addValue(flag, value)
		} else {
			err = o.addFlag(arg)
		}
		if err != nil {
			return Options{}, fmt.Errorf("option %q: %w", arg, err)
		}
	}
	return o, nil
}

// Identity returns the options that tell apart two programs of the same name:
// Canonical, then each -include.
func (o Options) Identity() []string {
	identity := slices.Clone(o.Canonical)
	for _, name := range o.Forced {
		identity = append(identity, "-include", name)
	}
	return identity
}

// WithoutOverridden returns canonical options in which a macro that is defined several times has
// its last value, in the place of its first. They give the same code, unless the list also has a -U.
func WithoutOverridden(canonical []string) []string {
	var short []string
	places := map[string]int{}
	for _, option := range canonical {
		name, isDefinition := strings.CutPrefix(option, "-D")
		name = name[:clc.IdentifierLength(name)]
		switch at, repeated := places[name]; {
		case strings.HasPrefix(option, "-U"):
			return canonical
		case isDefinition && repeated:
			short[at] = option
			continue
		case isDefinition:
			places[name] = len(short)
		}
		short = append(short, option)
	}
	return short
}

const severalOptions = "holds several options; give each as an element of its own"

func cutValueFlag(arg string) (flag, value string, ok bool) {
	for _, flag := range [...]string{"-D", "-U", "-I", "-x", "-include"} {
		rest, found := strings.CutPrefix(arg, flag)
		// A long flag must end here, or -include-pch would be taken for -include.
		if found && (len(flag) == 2 || rest == "" || clc.IsBlank(rest[0])) {
			return flag, strings.TrimSpace(rest), true
		}
	}
	return "", "", false
}

func (o *Options) addValue(flag, value string) error {
	switch {
	case value == "":
		return errors.New("needs a value")
	case strings.ContainsAny(value, "\n\r\x00"):
		return errors.New("holds a line break or a NUL byte")
	case holdsAnotherOption(value):
		return errors.New(severalOptions)
	}
	switch flag {
	case "-I":
		o.Dirs = append(o.Dirs, value)
	case "-include":
		o.Forced = append(o.Forced, value)
	case "-x":
		if value[0] == '-' || strings.ContainsAny(value, " \t\v\f\"'\\/@") {
			return errors.New("needs the name of a language")
		}
		o.Canonical = append(o.Canonical, flag, value)
	case "-U":
		if !isMacroName(value) {
			return fmt.Errorf("%q is not a macro name", value)
		}
		o.Canonical = append(o.Canonical, flag+value)
	case "-D":
		definition, err := canonicalDefinition(value)
		if err != nil {
			return err
		}
		o.Canonical = append(o.Canonical, definition)
	}
	return nil
}

func (o *Options) addFlag(arg string) error {
	switch {
	case readsFiles(arg):
		return errors.New("lets the compiler use files that the cache cannot track; use -I DIR, -include FILE or -D instead")
	case arg[0] != '-':
		return errors.New("does not start with a dash")
	case strings.ContainsFunc(arg, func(r rune) bool { return r <= ' ' }):
		return errors.New(severalOptions)
	case strings.ContainsAny(arg, `/\"'`):
		return errors.New("holds a path or a quote, which only -D, -I and -include may")
	}
	o.Canonical = append(o.Canonical, arg)
	return nil
}

// readsFiles knows Clang's options that name a file or smuggle in other options.
func readsFiles(arg string) bool {
	return slices.ContainsFunc([]string{
		"@", "-X", "-Wp,", "-Wa,", "-Wl,", "-F", "-B", "-load", "-plugin", "-mllvm", "-mlink-",
		"-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-iprefix", "-iwith",
		"-isysroot", "-iframework", "-ivfsoverlay", "-internal-", "-chain-include", "-remap-file",
		"-c-isystem", "-cxx-isystem", "-resource-dir", "-working-directory",
		"--include", "--imacros", "--sysroot", "--config", "--embed-dir", "--define-macro", "--undefine-macro",
		"-fmodule", "-fprebuilt-module", "-fplugin", "-fpass-plugin", "-fprofile-",
		"-fsanitize-ignorelist", "-fsanitize-blacklist",
	}, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
}

// holdsAnotherOption spots "A=1 -DB=2". Text in quotes or parentheses is exempt,
// and so is a minus sign that starts no common option or follows an operator, as
// in "a -b" and "a * -INFINITY".
func holdsAnotherOption(value string) bool {
	depth := 0
	tokens := tokenize(value)
	for i, t := range tokens {
		switch {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case i > 0 && strings.Contains("+-*,?:<>", tokens[i-1].text):
		case t.text == "-" && depth == 0 && (t.spaced || i == 0) && i+1 < len(tokens) && !tokens[i+1].spaced:
			word := tokens[i+1].text
			if strings.Contains("DUI", word[:1]) || slices.Contains([]string{"cl", "w", "g", "Werror", "include"}, word) {
				return true
			}
		}
	}
	return false
}

func canonicalDefinition(arg string) (string, error) {
	head, value, hasValue := strings.Cut(arg, "=")
	if !hasValue {
		value = "1"
	}
	value = strings.TrimSpace(value)
	name, list, isFunction := strings.Cut(head, "(")
	if !isMacroName(name) || isFunction && !isParameterList(list) {
		return "", fmt.Errorf("%q is not a macro name; write -DNAME or -DNAME=VALUE", head)
	}
	// The value becomes a line of source, and must not swallow the next one.
	line := clc.Reader{Text: value + "\n\n"}
	line.Line()
	if line.OpenComment {
		return "", errors.New("the value has an unclosed comment")
	}
	if line.Pos != len(value)+1 {
		return "", errors.New("the value ends in a backslash")
	}
	return "-D" + head + "=" + value, nil
}

func isMacroName(s string) bool {
	return s != "" && !clc.IsDigit(s[0]) && clc.IdentifierLength(s) == len(s) && s != "defined"
}

// isParameterList checks what follows a macro's opening parenthesis.
func isParameterList(s string) bool {
	list, closed := strings.CutSuffix(s, ")")
	if !closed || strings.TrimSpace(list) == "" {
		return closed
	}
	if rest, variadic := strings.CutSuffix(strings.TrimSpace(list), "..."); variadic {
		list = rest + "rest"
	}
	for parameter := range strings.SplitSeq(list, ",") {
		if !isMacroName(strings.TrimSpace(parameter)) {
			return false
		}
	}
	return true
}
