package source

import (
	"strings"
	"testing"
)

func TestAdviceNamesTheCause(t *testing.T) {
	needCPP(t)
	for _, test := range []struct{ include, option, want string }{
		{`"sub\x.h"`, "", "write the path with forward slashes, not backslashes"},
		{`"V.H"`, "", "letter case matters, and the file is cl/v.h"},
		{`"Sub\X.h"`, "", "write the path with forward slashes, not backslashes; letter case matters, and the file is cl/sub/x.h"},
		{`<y.h>`, `-I"my inc"`, `take the quotes out of -I"my inc", since no shell reads the options`},
		{`<y.h>`, `-I 'my inc'`, `take the quotes out of -I'my inc', since no shell reads the options`},
		{`<x.h>`, `-Icl\sub`, "write the path with forward slashes, not backslashes"},
		{`<x.h>`, `-ICL/sub`, "letter case matters, and the file is cl/sub/x.h"},
		{`"cl/v.h"`, "", "add the option -I."},
		{`<v.h>`, "", "add the option -Icl"},
		{`<x.h>`, "-Inone", "the directory of -Inone does not exist"},
		{`<x.h>`, "-Icl", "add its directory with -I"},
	} {
		p := project{"cl/k.cl": "#include " + test.include, "cl/v.h": "", "cl/sub/x.h": "", "my inc/y.h": ""}
		t.Chdir(p.write(t, t.TempDir()))
		for _, r := range []Request{{}, {FS: p.fs()}} {
			r.File, r.Options = "cl/k.cl", []string{test.option}
			u := mustResolve(t, r)
			log, ok := preprocessUnit(t, u)
			if log = u.Advise(log); ok || !strings.Contains(log, test.want+`"`) {
				t.Errorf("%s %s, in an FS: %v: got %s\nwant %s", test.include, test.option, r.FS != nil, log, test.want)
			}
		}
	}
}
