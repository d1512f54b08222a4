package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// missingHeader is an include that no search found.
type missingHeader struct {
	name headerName
	from *location
}

const usualAdvice = "add its directory with -I"

// notFound is part of the text, and so of the key: it can say nothing of this
// machine, and cannot be reworded. Unit.Advise puts the real cause in the log.
func notFound(name headerName) string { return name.String() + " file not found; " + usualAdvice }

// maxAdvised bounds the searching for one log. Compilers stop after about as many errors.
const maxAdvised = 20

// Advise rewrites a failed build's log to say why each header was not found.
func (u *Unit) Advise(log string) string {
	advised := 0
	for _, m := range u.missing {
		message := strings.Trim(quoteMessage(notFound(m.name)), `"`)
		if advised < maxAdvised && strings.Contains(log, message) {
			advised++
			log = strings.ReplaceAll(log, message, strings.TrimSuffix(message, usualAdvice)+u.files.advice(m))
		}
	}
	if strings.Contains(log, fileTestTrap) {
		log += "\nnote: a __has_include that a macro puts together works only for source on disk; write it out"
	}
	return log
}

// advice repeats a search more leniently, and names what made the difference.
func (f *finder) advice(m missingHeader) string {
	type place struct{ dir, remedy string }
	var places []place
	if !m.name.angled {
		places = append(places, place{dir: m.from.dir})
	}
	for _, dir := range f.dirs {
		places = append(places, place{dir: dir})
	}
	// Drivers look in the working directory unasked. A key that did so would depend on where the program runs.
	for _, dir := range append([]string{"."}, ancestors(m.from.dir)...) {
		places = append(places, place{dir, "add the option -I" + dir})
	}
	for _, p := range places {
		dir, name := forwardSlashes(strings.Trim(p.dir, `"'`)), forwardSlashes(m.name.name)
		found, ok := f.findIgnoringCase(dir, name)
		if !ok {
			continue
		}
		var remedies []string
		if strings.Trim(p.dir, `"'`) != p.dir {
			remedies = append(remedies, fmt.Sprintf("take the quotes out of -I%s, since no shell reads the options", p.dir))
		}
		if strings.Contains(p.dir+m.name.name, `\`) && !f.takesBackslashes() {
			remedies = append(remedies, "write the path with forward slashes, not backslashes")
		}
		if exact, err := f.fileSystem.join(dir, name); err == nil && exact != found {
			remedies = append(remedies, fmt.Sprintf("letter case matters, and the file is %s", found))
		}
		if p.remedy != "" {
			remedies = append(remedies, p.remedy)
		}
		return cmp.Or(strings.Join(remedies, "; "), usualAdvice)
	}
	return f.generalAdvice(m.name.name)
}

// generalAdvice is for a header that is nowhere near.
func (f *finder) generalAdvice(name string) string {
	for _, dir := range f.dirs {
		if _, ok := f.findIgnoringCase("", dir); !ok {
			return fmt.Sprintf("the directory of -I%s does not exist", dir)
		}
	}
	_, onDisk := f.fileSystem.(diskFiles)
	switch {
	case onDisk && filepath.IsAbs(name):
		return "there is no such file"
	case onDisk:
		return usualAdvice
	}
	return "only files inside Source.FS count: embed it there, and " + usualAdvice
}

func (f *finder) takesBackslashes() bool {
	_, onDisk := f.fileSystem.(diskFiles)
	return onDisk && filepath.Separator == '\\'
}

func forwardSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// ancestors lists dir and the directories above it, as far as its path names them.
func ancestors(dir string) []string {
	list := []string{path.Clean(filepath.ToSlash(dir))}
	for last := list[0]; path.Dir(last) != last; list = append(list, last) {
		last = path.Dir(last)
	}
	return list
}

// findIgnoringCase returns the real path of name, as seen from dir.
func (f *finder) findIgnoringCase(dir, name string) (string, bool) {
	wanted, err := f.fileSystem.join(dir, name)
	if err != nil {
		return "", false
	}
	if _, err := f.fileSystem.stat(wanted); err == nil {
		return wanted, true
	}
	parent, base := f.fileSystem.split(wanted)
	if base == "" || base == "." {
		return "", false
	}
	parent, ok := f.findIgnoringCase("", cmp.Or(parent, "."))
	if !ok {
		return "", false
	}
	entries, _ := f.fileSystem.list(parent)
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), base) })
	if i < 0 {
		return "", false
	}
	found, err := f.fileSystem.join(parent, entries[i].Name())
	return found, err == nil
}
