package source

import (
	"fmt"
	"path/filepath"
	"strings"
)

// optionsName stands for the file name of -D, -U and -include in messages.
const optionsName = "<options>"

// ForDriver returns the arguments for clCreateProgramWithSource and
// clBuildProgram, given a Unit's Text and Options.Canonical.
//
// Definitions become lines of source, because drivers split and unquote their
// flags in different ways.
func ForDriver(text string, canonical []string) (code, flags string) {
	definitions, others := splitDefinitions(canonical)
	if definitions != "" {
		text = `#line 1 "` + optionsName + "\"\n" + definitions + text
	}
	return text, strings.Join(others, " ")
}

// ForDriver is like the function ForDriver, and adds -I flags where an
// uncacheable unit leaves its includes to the driver.
func (u *Unit) ForDriver() (code, flags string) {
	code, flags = ForDriver(u.Text, u.Options.Canonical)
	for _, dir := range u.driverDirs {
		// Some drivers reject quotes, so they are used only where nothing else can work.
		if strings.ContainsAny(dir, " \t") {
			dir = `"` + dir + `"`
		}
		flags += " -I " + dir
	}
	return code, strings.TrimSpace(flags)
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

// leaveIncludesToDriver goes back to the main file as written. Leaving only some
// includes would not do: the driver would read #pragma once headers again.
func (u *Unit) leaveIncludesToDriver(files *finder, main *location) error {
	var text strings.Builder
	for _, name := range u.Options.Forced {
		if found, err := files.find(headerName{name: name}, &location{}); err == nil {
			if name, err = filepath.Abs(found.path); err != nil {
				return fmt.Errorf("option -include: %w", err)
			}
		}
		text.WriteString(`#include "` + name + "\"\n")
	}
	u.Text = text.String() + lineDirective(1, neutralName(0)) + main.text
	for _, dir := range append([]string{main.dir}, u.Options.Dirs...) {
		if dir == "" {
			dir = "."
		}
		u.driverDirs = append(u.driverDirs, filepath.ToSlash(dir))
	}
	return nil
}
