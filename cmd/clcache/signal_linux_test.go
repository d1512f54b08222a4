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

func TestRecordPassesOnASignal(t *testing.T) {
	w := newWorkspace(t)
	bundle, started := w.write("app.bundle", "old"), filepath.Join(t.TempDir(), "started")
	cmd, _, stderr := w.command("record", "-o", bundle, "--", "sh", "-c", `touch "$0" && exec sleep 600`, started)
	w.check(cmd.Start())
	w.await("the command", func() bool {
		_, err := os.Stat(started)
		return err == nil
	})
	w.check(cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait() // the status is checked below
	if kept, _ := os.ReadFile(bundle); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) || string(kept) != "old" {
		t.Errorf("%v with %q left %q", cmd.ProcessState, stderr, kept)
	}
}
