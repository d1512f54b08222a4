package gen

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ownImports has the packages that the template names.
var ownImports = map[string]string{
	"context": "context", "sync": "sync", "fstest": "testing/fstest",
	"compute": "github.com/clkit/clkit/compute", "bind": "github.com/clkit/clkit/work/bind",
}

// pkg imports one of those, and returns its name.
func (b *binder) pkg(name string) string { return b.importName(ownImports[name], name) }

// importName returns what the file calls a package that it imports. That is not what the
// package calls itself if a declaration beside the file, or another import, has that name.
func (b *binder) importName(importPath, name string) string {
	if b.imports[importPath] == "" {
		b.imports[importPath] = b.global.claim(name, justName)
	}
	return b.imports[importPath]
}

// importLines lists the standard packages, an empty line, and the others.
func (b *binder) importLines() (lines []string) {
	for _, standard := range []bool{true, false} {
		for _, importPath := range slices.Sorted(maps.Keys(b.imports)) {
			if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") == standard {
				continue
			}
			line := strconv.Quote(importPath)
			if name := b.imports[importPath]; name != path.Base(importPath) {
				line = name + " " + line
			}
			lines = append(lines, line)
		}
		lines = append(lines, "")
	}
	return lines
}
