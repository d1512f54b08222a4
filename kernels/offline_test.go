package kernels

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/elementwise"
	"github.com/clkit/clkit/internal/algo/filter"
	"github.com/clkit/clkit/internal/algo/reduce"
	"github.com/clkit/clkit/internal/algo/rows"
	"github.com/clkit/clkit/internal/algo/scan"
	"github.com/clkit/clkit/internal/algo/segment"
	"github.com/clkit/clkit/internal/source"
)

// These tests compile the portable path for GPUs that are not here, with their
// makers' compilers. .ci/platforms installs those and sets the variables.

func TestAMDGPUsDoNotSpill(t *testing.T) {
	prefix := offlineCompiler(t, "CLKIT_TEST_AMD")
	gpu := algo.Target{Path: algo.GPUPath, Limits: offlineLimits(256)}
	// Scalar registers spill into vector ones, at little cost. These two count what goes to memory.
	spill := regexp.MustCompile(`\.(vgpr_spill_count|private_segment_fixed_size): +[1-9].*`)
	compileOffline(t, gpu, []string{"gfx1030", "gfx1100", "gfx90a"}, spill, func(t *testing.T, model, file string, options []string) *exec.Cmd {
		return exec.CommandContext(t.Context(), filepath.Join(prefix, "bin/clang"), append(options, "--no-default-config", "-target", "amdgcn-amd-amdhsa",
			"-mcpu="+model, "--rocm-device-lib-path="+filepath.Join(prefix, "lib/amdgcn/bitcode"), "-O3", "-S", "-o", "-", file)...)
	})
}

func TestIntelGPUsDoNotSpill(t *testing.T) {
	root := offlineCompiler(t, "CLKIT_TEST_OCLOC")
	gpu := algo.Target{Path: algo.GPUPath, Limits: offlineLimits(512), NoFloat64: true}
	compileOffline(t, gpu, []string{"tgllp", "dg2"}, regexp.MustCompile(`(?i).*spill.*`), func(t *testing.T, model, file string, options []string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(root, "usr/bin/ocloc"), "compile", "-device", model, "-file", file, "-options", strings.Join(options, " "))
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(root, "usr/lib/x86_64-linux-gnu"))
		return cmd
	})
}

func offlineCompiler(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to run this test", variable)
	}
	return os.Getenv(variable)
}

func offlineLimits(group int) devices.Limits {
	return devices.Limits{ComputeUnits: 64, MaxWorkGroup: group, MaxWorkItems: [3]int{group, group, group}, LocalMemory: 64 << 10}
}

// offlineCommand compiles a file for a model of GPU.
type offlineCommand func(t *testing.T, model, file string, options []string) *exec.Cmd

// compileOffline fails for each program whose compiler fails, or prints a match of spill.
func compileOffline(t *testing.T, gpu algo.Target, models []string, spill *regexp.Regexp, command offlineCommand) {
	programs := offlinePrograms(gpu)
	compile := func(t *testing.T, model string, p algo.Program) (spills []string) {
		s, dir := p.Source(), t.TempDir()
		unit := must(source.Resolve(t.Context(), source.Request{FS: s.FS, File: s.File, Options: s.Options}))(t)
		check(t, os.WriteFile(filepath.Join(dir, "program.cl"), []byte(unit.Text), 0o600))
		// Without the -w of s.Options, which might hide the warning.
		cmd := command(t, model, "program.cl", strings.Fields(p.Options))
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return spill.FindAllString(string(out), -1)
	}
	for _, model := range models {
		t.Run(model, func(t *testing.T) {
			t.Run("a spill is noticed", func(t *testing.T) {
				t.Parallel()
				if len(compile(t, model, algo.Program{File: "common.h", Prelude: spillingKernel})) == 0 {
					t.Error("it was not")
				}
			})
			for _, p := range programs {
				t.Run(offlineName(p), func(t *testing.T) {
					t.Parallel()
					if spills := compile(t, model, p); len(spills) > 0 {
						t.Error(strings.Join(spills, "\n"))
					}
				})
			}
		})
	}
}

// spillingKernel holds more values at once than any of these GPUs has registers for.
const spillingKernel = `kernel __attribute__((reqd_work_group_size(256, 1, 1))) void hoard(global volatile float16 *x) {
	float16 held[36];
	x += get_global_id(0);
	_Pragma("unroll") for (int i = 0; i < 36; i++) held[i] = x[i];
	barrier(CLK_GLOBAL_MEM_FENCE);
	_Pragma("unroll") for (int i = 0; i < 36; i++) x[i + 1] = held[i];
}`

// offlineName gives a program's file, element type and options.
func offlineName(p algo.Program) string {
	element := regexp.MustCompile(`#define (T \w+)`).FindStringSubmatch(p.Prelude)
	if element != nil {
		return fmt.Sprint(p.File, " ", strings.ReplaceAll(element[1], " ", "="))
	}
	return p.File + strings.ReplaceAll(" "+p.Options, " -D", " ")
}

// offlinePrograms lists the programs of Sources, and one of each kind that holds a caller's text.
func offlinePrograms(t algo.Target) []algo.Program {
	var programs []algo.Program
	for _, family := range families {
		programs = append(programs, family(t)...)
	}
	for _, e := range t.Types() {
		b := algo.Buffer{Type: e}
		x, xy := algo.Elements(b), algo.Builtin("x * y + 2", algo.Argument{Name: "x", Buffer: b}, algo.Argument{Name: "y", Buffer: b})
		op := algo.Op{Type: e, Expr: "a < b ? b : a"}
		partition := filter.Template(t, e, xy)
		partition.Macros = "PARTITION"
		programs = append(programs,
			t.Program(elementwise.Template(t, e, xy), xy),
			t.Program(reduce.Template(t, op, xy), xy),
			t.Program(scan.Template(t, op, x), x),
			t.Program(segment.Template(t, op), x), t.Program(segment.RunsTemplate(t, e, op), x), t.Program(rows.ColumnsTemplate(t, op), x),
			t.Program(partition, xy))
	}
	seen := map[algo.Program]bool{}
	return slices.DeleteFunc(programs, func(p algo.Program) bool {
		again := seen[p]
		seen[p] = true
		return again
	})
}
