package source

import (
	"cmp"
	"crypto/rand"
	"path/filepath"
	"strings"
)

// optionsName stands for the file name of -D, -U and -include in messages.
const optionsName = "<options>"

// ForDriver returns the arguments for clCreateProgramWithSource and
// clBuildProgram. The code of a cacheable unit is sealed: the driver can read
// no file and no clock through it.
//
// Definitions become lines of source, because drivers split and unquote their
// flags in different ways.
func (u *Unit) ForDriver() (code, flags string) {
	prelude, _ := splitDefinitions(u.Options.Canonical)
	if u.Uncacheable != "" {
		// A driver's own cache may go by the text alone, and miss a changed header too.
		prelude += "#define " + generatedPrefix + "build_" + rand.Text() + "\n"
	}
	code, flags = prelude+u.Text, Flags(u.Options.Canonical)
	if u.driverDirs == nil {
		code = traps(u.Uncacheable == "") + breakDirectives(closeMessages(code))
	}
	for _, dir := range u.driverDirs {
		// Some drivers reject quotes, so they are used only where nothing else can work.
		if strings.ContainsAny(dir, " \t") {
			dir = `"` + dir + `"`
		}
		flags += " -I " + dir
	}
	return lineDirective(1, `"`+optionsName+`"`) + code, strings.TrimSpace(flags)
}

// Flags returns the options that the driver gets as flags, which a binary is loaded with too.
func Flags(canonical []string) string {
	_, others := splitDefinitions(canonical)
	return strings.Join(others, " ")
}

// splitDefinitions turns -D and -U into directives, and returns the other flags.
func splitDefinitions(canonical []string) (definitions string, others []string) {
	var lines strings.Builder
	for _, option := range canonical {
		if definition, ok := strings.CutPrefix(option, "-D"); ok {
			lines.WriteString("#define " + strings.Replace(definition, "=", " ", 1) + "\n")
		} else if name, ok := strings.CutPrefix(option, "-U"); ok {
			lines.WriteString("#undef " + name + "\n")
		} else {
			others = append(others, option)
		}
	}
	return lines.String(), others
}

// asWritten returns the main file with its includes left to the driver, and the
// directories to search. Leaving only some includes would not do: the driver
// would read #pragma once headers again.
func asWritten(files *finder, main *location, options Options) (text string, dirs []string) {
	for _, name := range options.Forced {
		if found, err := files.find(headerName{name: name}, &location{}); err == nil {
			absolute, _ := filepath.Abs(found.path)
			name = cmp.Or(absolute, found.path)
		}
		text += `#include "` + name + "\"\n"
	}
	for _, dir := range append([]string{main.dir}, options.Dirs...) {
		dirs = append(dirs, filepath.ToSlash(cmp.Or(dir, ".")))
	}
	return text + lineDirective(1, neutralName(0)) + main.text, dirs
}
