package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func (w workspace) write(name, text string) string {
	path := filepath.Join(w.TempDir(), name)
	w.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// quick returns a file that is smaller than any other, and so comes last.
func (w workspace) quick() string { return w.write("quick.cl", "kernel void k(){}") }

// blocked returns a file whose build waits until the test ends, since the test holds its key's lock.
func (w workspace) blocked(name string) string {
	path := w.write(name+".cl", "kernel void "+name+"(global int *x) { *x = 1; }")
	c := w.context()
	keys, err := c.Keys(compute.Source{File: path})
	w.check(err)
	unlock, err := c.Cache().Lock(w.Context(), keys[0])
	w.check(err)
	w.Cleanup(unlock)
	return path
}

func (w workspace) await(what string, happened func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("still waiting for", what)
		}
	}
}

// startGroup starts cmd in a process group of its own, as a shell does.
func (w workspace) startGroup(cmd *exec.Cmd) (group int) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	w.check(cmd.Start())
	return cmd.Process.Pid
}

// workersOf lists the live workers in a process group.
func workersOf(group int) (pids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // the process may be gone
		_, rest, _ := strings.Cut(string(stat), ") ")
		if f := strings.Fields(rest); len(f) > 2 && f[2] == strconv.Itoa(group) {
			if line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline")); strings.Contains(string(line), "__worker") {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func (w workspace) wantOneFailure(cmd *exec.Cmd, results []warmResult, message string) {
	w.Helper()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(results[0].Error, message) || results[1].Error != "" || results[1].Origin == "" {
		w.Errorf("%v with %+v; want status 1, %q for the first file and success for the second", cmd.ProcessState, results, message)
	}
}

func TestCompilerCrashFailsOneFile(t *testing.T) {
	w := newWorkspace(t)
	if testenv.Is(t, testenv.NVIDIA) {
		t.Skip("the pragma is known to crash only the other drivers")
	}
	cmd, stdout, _ := w.command("warm", "-j1", w.write("crash.cl", "#pragma clang __debug crash\n"), w.quick())
	_ = cmd.Run() // the status is checked below
	results := decoded[[]warmResult](w, stdout)
	w.wantOneFailure(cmd, results, "crashed")
	if log := results[0].Log; !strings.Contains(log, "SIG") || strings.Contains(log, "goroutine") {
		t.Errorf("the log should name the signal, without Go's stacks:\n%s", log)
	}
}

func TestKilledWorkerIsReplaced(t *testing.T) {
	w := newWorkspace(t)
	cmd, stdout, _ := w.command("warm", "-j1", w.blocked("victim"), w.quick())
	group := w.startGroup(cmd)
	w.await("a worker", func() bool { return len(workersOf(group)) > 0 })
	w.check(syscall.Kill(workersOf(group)[0], syscall.SIGKILL))
	_ = cmd.Wait()
	w.wantOneFailure(cmd, decoded[[]warmResult](w, stdout), "crashed (signal: killed)")
}

func TestHungWorkerIsReplaced(t *testing.T) {
	w := newWorkspace(t)
	quick, start := w.quick(), time.Now()
	resultOf[[]warmResult](w, "warm", quick)
	timeout := 2*time.Second + 2*time.Since(start) // ample for a hit, however busy the machine
	cmd, stdout, _ := w.command("warm", "-j1", "--timeout", timeout.String(), w.blocked("hung"), quick)
	group := w.startGroup(cmd)
	w.await("a worker", func() bool { return len(workersOf(group)) > 0 })
	w.check(syscall.Kill(workersOf(group)[0], syscall.SIGSTOP))
	_ = cmd.Wait()
	w.wantOneFailure(cmd, decoded[[]warmResult](w, stdout), "raise --timeout")
	if left := workersOf(group); len(left) > 0 {
		t.Errorf("workers %v remain", left)
	}
}

func TestSignalsLeaveNoWorkers(t *testing.T) {
	for name, send := range map[string]func(pid int) error{
		"Ctrl-C":  func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGTERM": func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"SIGKILL": func(pid int) error { return syscall.Kill(pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			cmd, stdout, _ := w.command("warm", "-j2", w.blocked("waiting"), w.quick())
			progress, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			w.check(err)
			cmd.Stderr = progress
			group := w.startGroup(cmd)
			w.check(progress.Close())
			w.await("the first result", func() bool {
				text, _ := os.ReadFile(progress.Name())
				return strings.Contains(string(text), "[1/2]")
			})
			w.check(send(group))
			_ = cmd.Wait()
			if name == "SIGKILL" {
				w.await("the orphans to exit", func() bool { return len(workersOf(group)) == 0 })
			} else {
				w.wantOneFailure(cmd, decoded[[]warmResult](w, stdout), "interrupted")
			}
			if left := workersOf(group); len(left) > 0 {
				t.Errorf("workers %v remain", left)
			}
			resultOf[verifyReport](w, "verify")
			if listed := resultOf[[]summary](w, "list"); len(listed) != 1 || listed[0].State == "pending" {
				t.Errorf("the cache holds %v, want the one finished entry", listed)
			}
		})
	}
}
