package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clkit/clkit/internal/testenv"
)

// programs are what scripts can exec. Test files may add to them in init.
var programs = map[string]func(){"clcache": main}

// scriptCommands are the commands beyond testscript's own. Test files may add to them in init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status": scriptStatus,
	"json":   scriptJSON,
	"nodriver": func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("CLKIT_LIBRARY", "/no/such/libOpenCL.so")
	},
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// TestScripts runs testdata/*.txtar, each with an empty cache in $CLKIT_CACHE_DIR.
// A script that needs the device under test starts with the command "device",
// and may use the conditions [pocl], [intel], [nvidia] and [oclgrind].
func TestScripts(t *testing.T) {
	platforms := map[string]string{"pocl": testenv.PoCL, "intel": testenv.Intel, "nvidia": testenv.NVIDIA, "oclgrind": testenv.Oclgrind}
	driverCache := t.TempDir()
	scriptCommands["device"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("CLKIT_DEVICE", testenv.Device(ts.Value(testKey{}).(testing.TB)).Index())
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			for _, variable := range os.Environ() {
				for _, prefix := range []string{"OCL_", "OPENCL_", "POCL_", "CUDA_", "NVIDIA_", "RUSTICL_", "MESA_", "QEMU_", "COMPILER_PATH=", "LD_LIBRARY_PATH=", "CLKIT_LIBRARY=", "CLKIT_TEST_"} {
					if strings.HasPrefix(variable, prefix) {
						env.Vars = append(env.Vars, variable)
					}
				}
			}
			env.Setenv("XDG_CACHE_HOME", driverCache)
			env.Setenv("CLKIT_CACHE_DIR", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Condition: func(name string) (bool, error) {
			if platforms[name] == "" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return testenv.Is(t, platforms[name]), nil
		},
	})
}

type testKey struct{}

// scriptStatus is "status N PROGRAM ARG…": exec, with a check of the exit status.
func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	err, got := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// scriptJSON is "json VARIABLE=PATH…". It parses the last stdout and sets each
// variable to the value at a path such as 0.id, or to a length for a path such as kernels.len.
// "json PATH==VALUE" checks the value instead.
func scriptJSON(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile("stdout")
	var document any
	ts.Check(json.Unmarshal([]byte(text), &document))
	for _, arg := range args {
		if path, want, ok := strings.Cut(arg, "=="); !ok {
			variable, path, _ := strings.Cut(arg, "=")
			ts.Setenv(variable, valueAt(ts, document, path))
		} else if got := valueAt(ts, document, path); got != want {
			ts.Fatalf("%s is %q, want %q", path, got, want)
		}
	}
	// Both streams stay for the next check.
	_, _ = fmt.Fprint(ts.Stderr(), ts.ReadFile("stderr"))
	_, _ = fmt.Fprint(ts.Stdout(), text)
}

func valueAt(ts *testscript.TestScript, value any, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		object, _ := value.(map[string]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else if isList && step == "len" {
			value = len(list)
		} else if value = object[step]; value == nil {
			ts.Fatalf("no %s in the JSON", path)
		}
	}
	return fmt.Sprint(value)
}
