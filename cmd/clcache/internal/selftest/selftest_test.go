package selftest

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit/clkit/cmd/clcache/internal/worker"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
	"github.com/clkit/clkit/kernels"
)

const workerArgument = "self-test-worker"

func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, workerArgument) {
		testenv.Main(m)
	}
	checks = append(checks, faults...)
	if err := Serve(); err != nil {
		panic(err)
	}
}

// faults are checks of an algorithm or a driver that has gone wrong. Only the tests' workers know them.
var faults = []check{
	algorithm("wrong value", "", extreme(kernels.Max[int8], func([]int8) int8 { return -128 })),
	algorithm("wrong element", "", scan(func(ctx context.Context, dst, src *compute.Buffer[uint8], op kernels.Op[uint8], _ ...kernels.Option) error {
		data, _ := src.Download(ctx)
		data = addition[uint8]().prefixes(data)[1:]
		if len(data) > 9000 {
			data[8999], data[9000] = data[8999]+1, data[9000]+1
		}
		return dst.Write(ctx, data)
	}, addition[uint8](), inclusive)),
	{subject: "refusal", run: func(t *trial) {
		fmt.Fprintln(os.Stderr, "cannot open", filepath.Join(os.Getenv("HOME"), "notes"))
		_, err := t.context.Build(t.ctx, compute.Source{Code: "#error ask " + os.Getenv("USER") + "\n"})
		t.ok(err)
	}},
	{subject: "crash", run: func(*trial) { panic("last words") }},
	{subject: "hang", run: func(*trial) { time.Sleep(time.Hour) }},
}

func options(t *testing.T, names ...string) Options {
	return Options{
		Workers: worker.Config{Args: []string{workerArgument}}, Devices: []string{testenv.Device(t).Index()},
		Checks: names, Progress: func(int, int, Result) {},
	}
}

// expectResults takes a pattern for each result's status, message, log and output.
func expectResults(t *testing.T, r Report, patterns ...string) {
	t.Helper()
	if len(r.Devices) != 1 || len(r.Devices[0].Checks) != len(patterns) {
		t.Fatalf("want %d results, got %+v", len(patterns), r)
	}
	for i, c := range r.Devices[0].Checks {
		if got := fmt.Sprintf("%s|%s|%s|%s", c.Status, c.Message, c.Log, c.Output); !regexp.MustCompile("(?s)^" + patterns[i]).MatchString(got) {
			t.Errorf("%s: got %q, want %s", c.Name, got, patterns[i])
		}
	}
}

func parsed(t *testing.T, pattern string) (files []*ast.File) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

func TestEveryAlgorithmHasACheck(t *testing.T) {
	used := map[string]bool{}
	for _, file := range parsed(t, "*.go") {
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				used[types.ExprString(selector)] = true
			}
		}
	}
	notAlgorithms, found := strings.Fields("After On NoWait Into Named Ascending Descending TF32 Pad PadWith Add MinOp MaxOp Sources Tune TuneBuiltin Tuned"), 0
	for _, file := range parsed(t, "../../../../kernels/*.go") {
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || f.Recv != nil || !f.Name.IsExported() || slices.Contains(notAlgorithms, f.Name.Name) {
				continue
			}
			found++
			onEveryDevice := func(c check) bool { return c.subject == f.Name.Name && c.element != "float64" }
			if !slices.ContainsFunc(checks, onEveryDevice) || !used["kernels."+f.Name.Name] {
				t.Errorf("kernels.%s has no check that calls it on every device; add one to checks.go", f.Name.Name)
			}
		}
	}
	if found == 0 {
		t.Error("found no algorithm")
	}
}

// Package kernels tests the algorithms on every driver. This is about the checks
// themselves, so it takes one for each algorithm, and spares the slow drivers.
func TestChecksPass(t *testing.T) {
	names := Checks()
	if os.Getenv("CLKIT_TEST_LONG") == "" {
		if testing.Short() || testenv.Is(t, testenv.PoCL) || testenv.Is(t, testenv.Oclgrind) {
			t.Skip("set CLKIT_TEST_LONG to run every check here")
		}
		names = nil
		for _, c := range slices.CompactFunc(slices.Clone(checks), func(a, b check) bool { return a.subject == b.subject }) {
			names = append(names, c.name())
		}
	}
	expectResults(t, Run(t.Context(), options(t, names...)), generate(len(names), func(i int) string {
		if strings.HasSuffix(names[i], "float64") && !testenv.Device(t).HasExtension("cl_khr_fp64") {
			return `skip\|.*float64`
		}
		return "pass"
	})...)
}

func TestFaultsAreReportedAndTheRestRun(t *testing.T) {
	o := options(t, "wrong value", "wrong element", "refusal", "crash", "transfer")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", os.Getenv("HOME"))
	t.Setenv("USER", "grace")
	r := Run(t.Context(), o)
	expectResults(t, r,
		`fail\|61 elements: the result is 1\d\d, want -128\|`,
		`fail\|\d+ elements: dst\[8999\] is \d+, want \d+ \(2 wrong\)\|`,
		`fail\|building .*\|.*ask <user>.*\|.*cannot open ~.notes`,
		`fail\|the driver's process crashed .*last words`,
		`pass\|\|\|$`,
	)
	if text, err := json.Marshal(r); err != nil || strings.Contains(string(text), "grace") {
		t.Errorf("the user's name is not replaced (%v): %s", err, text)
	}
}

func TestHangIsReportedAndTheRestRun(t *testing.T) {
	o := options(t, "hang", "transfer")
	var r Report
	// The timeout also bounds the start of the driver, which on a slow machine needs a longer one.
	for _, o.Workers.Timeout = range []time.Duration{2 * time.Second, 15 * time.Second, 2 * time.Minute} {
		if r = Run(t.Context(), o); len(r.Devices) > 0 && r.Devices[0].Checks[1].Status == Pass {
			break
		}
	}
	expectResults(t, r, `fail\|the driver did not finish within`, "pass")
}

func TestInterruptionKeepsWhatWasDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := options(t, "transfer", "hang")
	o.Progress = func(int, int, Result) { cancel() }
	r := Run(ctx, o)
	if expectResults(t, r, "pass"); r.Error != "interrupted" {
		t.Errorf("the error is %q", r.Error)
	}
}
