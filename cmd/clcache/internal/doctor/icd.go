package doctor

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

// registrations checks the .icd files through which Linux's loaders find drivers.
func (e *examination) registrations(ctx context.Context, found answer) {
	if runtime.GOOS != "linux" {
		return
	}
	files, libraries := driver.Registrations()
	for _, file := range files {
		libraries = append(libraries, e.registration(ctx, file))
	}
	var platforms []string
	for _, p := range found.Platforms {
		platforms = append(platforms, p.Name)
	}
	loads := func(library string) bool {
		a, _ := e.probe(ctx, question{Library: library})
		return a.Error == ""
	}
	if flaw, fix := driver.Hidden(platforms, libraries, loads); flaw != "" {
		e.note("driver", Warning, flaw, fix)
	}
}

// registration checks one file, and returns the library that it names.
func (e *examination) registration(ctx context.Context, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		e.note("driver", Warning, err.Error(), "make the file readable, or remove it")
		return ""
	}
	library := strings.TrimSuffix(string(text), "\n") // loaders trim no more than this
	if library == "" || library != strings.Trim(library, " \t\r\n\ufeff") {
		e.note("driver", Warning, fmt.Sprintf("%s holds %q", file, library), "leave only the library's name in it, with no spaces, carriage return or byte-order mark")
	} else if a, _ := e.probe(ctx, question{Library: library}); a.Error != "" {
		e.note("driver", Warning, fmt.Sprintf("%s names a library that does not load: %s", file, a.Error),
			fmt.Sprintf("reinstall the driver that provides %s, add its directory to LD_LIBRARY_PATH, or remove %s", library, file))
	}
	return library
}
