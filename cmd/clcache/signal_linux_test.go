package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestSignalsEndACommandThatIsStuck(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t)
			// A read of this project file never ends.
			pipe := filepath.Join(t.TempDir(), "clcache.toml")
			w.check(syscall.Mkfifo(pipe, 0o600))
			cmd, _, stderr := w.command("warm", pipe)
			w.check(cmd.Start())
			writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once the command has opened it
			w.check(err)
			defer func() { w.check(writer.Close()) }()
			w.check(cmd.Process.Signal(signal))
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
				t.Errorf("%v with %q; want status 1 and a message", cmd.ProcessState, stderr)
			}
		})
	}
}
