package selftest

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A redactor takes out of a text what identifies a person or a machine. Its longest entries come first.
type redactor []replacement

type replacement struct{ private, placeholder string }

func newRedactor() redactor {
	home, _ := os.UserHomeDir()
	host, _ := os.Hostname()
	account := new(user.User)
	if u, err := user.Current(); err == nil {
		account = u
	}
	var r redactor
	// Windows often has a shortened user name in the temporary directory.
	r.addPaths("<tmp>", os.TempDir())
	r.addPaths("~", home, account.HomeDir)
	r.add("<user>", strings.Split(account.Username, `\`)...) // DOMAIN\NAME on Windows
	r.add("<user>", os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME"), os.Getenv("SUDO_USER"))
	shortHost, _, _ := strings.Cut(host, ".")
	r.add("<host>", host, shortHost, os.Getenv("COMPUTERNAME"))
	return r
}

func (r *redactor) add(placeholder string, texts ...string) {
	for _, text := range texts {
		if strings.ContainsFunc(text, inWord) { // a home of "/" identifies nobody
			*r = append(*r, replacement{text, placeholder})
		}
	}
	slices.SortStableFunc(*r, func(a, b replacement) int { return cmp.Compare(len(b.private), len(a.private)) })
}

// addPaths adds each way in which compilers and error messages spell the paths.
func (r *redactor) addPaths(placeholder string, paths ...string) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		target, _ := filepath.EvalSymlinks(path)
		for _, p := range []string{filepath.Clean(path), target} {
			r.add(placeholder, p, strings.ReplaceAll(p, `\`, "/"), strings.ReplaceAll(p, `\`, `\\`))
		}
	}
}

// redact replaces only whole words, so that a user called "al" leaves "invalid" readable.
func (r redactor) redact(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		next, size := text[at:at+1], 1
		for _, e := range r {
			if end := at + len(e.private); strings.HasPrefix(text[at:], e.private) && !splitsWord(text, at) && !splitsWord(text, end) {
				next, size = e.placeholder, len(e.private)
				break
			}
		}
		out.WriteString(next)
		at += size
	}
	return out.String()
}

func splitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inWord(before) && inWord(after)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
