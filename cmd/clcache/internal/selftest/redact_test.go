package selftest

import (
	"os"
	"strings"
	"testing"
)

func TestRedaction(t *testing.T) {
	var r redactor
	r.addPaths("~", "/home/al/", `C:\Users\Zoë K`, "/", "")
	r.add("<user>", "al", "Zoë", "")
	r.add("<host>", "al-pc", "al-pc.example.org")
	for text, want := range map[string]string{
		"/home/al/.cache/a.cl:1: invalid":            "~/.cache/a.cl:1: invalid",
		"-I/home/al -I/home/alex -I/data/al/al":      "-I~ -I/home/alex -I/data/<user>/<user>",
		`C:\Users\Zoë K\a "C:\\Users\\Zoë K\\a"`:     `~\a "~\\a"`,
		"C:/Users/Zoë K/a by Zoë, not Zoëy or éal":   "~/a by <user>, not Zoëy or éal",
		"al@al-pc.example.org al-pc:0 tmp_al \xffal": "<user>@<host> <host>:0 tmp_<user> \xff<user>",
	} {
		if got := r.redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRedactionKnowsThisMachine(t *testing.T) {
	home, _ := os.UserHomeDir()
	host, _ := os.Hostname()
	for _, private := range []string{home, host, os.TempDir()} {
		if got := newRedactor().redact(private); strings.ContainsFunc(private, inWord) && !strings.ContainsAny(got[:1], "~<") {
			t.Errorf("%q becomes %q", private, got)
		}
	}
}
