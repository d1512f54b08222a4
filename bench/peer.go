package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A nativePeer is a C, C++ or CUDA program whose source is embedded in bench.
type nativePeer struct {
	file   string // such as "launch.c"; the extension chooses the compiler
	source string
	flags  []string // after the source, so libraries belong here
}

// nativePeers are the ones that the peers suite builds.
var nativePeers []nativePeer

func init() {
	suites["peers"] = suite{"build the C and C++ peers, for a machine that cannot", buildPeers}
}

func buildPeers(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("peers", flag.ExitOnError)
	dir := flags.String("o", "bin/peers", "`directory` for the programs")
	_ = flags.Parse(args)
	if err := os.MkdirAll(*dir, 0o755); err != nil {
		return err
	}
	var failures []error
	for _, peer := range nativePeers {
		if err := peer.compile(ctx, peer.pathIn(*dir)); errors.Is(err, exec.ErrNotFound) {
			showProgress("leaving out %v", err)
		} else {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (p nativePeer) pathIn(dir string) string {
	return filepath.Join(dir, strings.TrimSuffix(p.file, filepath.Ext(p.file)))
}

func (p nativePeer) compile(ctx context.Context, program string) error {
	file := filepath.Join(filepath.Dir(program), p.file)
	if err := os.WriteFile(file, []byte(p.source), 0o644); err != nil {
		return err
	}
	compiler := map[string]string{".c": "cc", ".cpp": "c++", ".cu": "nvcc"}[filepath.Ext(file)]
	command := exec.CommandContext(ctx, compiler, slices.Concat([]string{"-O2", "-o", program, file}, p.flags)...)
	if log, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("compile %s: %w: %s", p.file, err, firstError(string(log)))
	}
	return nil
}

// firstError picks the line of a compiler's or an interpreter's output that names the cause.
func firstError(log string) string {
	for line := range strings.Lines(log) {
		if strings.Contains(strings.ToLower(line), "error:") {
			return strings.TrimSpace(line)
		}
	}
	return strings.TrimSpace(log)
}

// peers finds the programs that clkit is compared with. An error from it means that the peer is
// missing: give it to report.missing and go on.
type peers struct {
	prebuilt    string
	interpreter string
}

// peerFlags adds -peers and -python to flags.
func peerFlags(flags *flag.FlagSet) *peers {
	var p peers
	flags.StringVar(&p.prebuilt, "peers", "", "`directory` that \"bench peers\" wrote; without it the peers are compiled now")
	flags.StringVar(&p.interpreter, "python", "/usr/bin/python3", "`interpreter` that has PyOpenCL")
	return &p
}

// native returns the command line of peer, which it compiles into scratch unless it is prebuilt.
func (p *peers) native(ctx context.Context, peer nativePeer, scratch string) ([]string, error) {
	if p.prebuilt != "" {
		program, err := exec.LookPath(peer.pathIn(p.prebuilt))
		return []string{program}, err
	}
	program := peer.pathIn(scratch)
	return []string{program}, peer.compile(ctx, program)
}

// python returns the command line that runs script, once it has seen that modules can be imported.
func (p *peers) python(ctx context.Context, script string, modules ...string) ([]string, error) {
	imports := "import " + strings.Join(modules, ", ")
	if log, err := exec.CommandContext(ctx, p.interpreter, "-c", imports).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %s", p.interpreter, cmp.Or(firstError(string(log)), err.Error()))
	}
	return []string{p.interpreter, "-c", script}, nil
}

// newCommand prepares a command line, with env added to this process's environment.
func newCommand(ctx context.Context, line []string, env ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Env = append(os.Environ(), env...)
	return command
}

// runCommand returns what command printed. Its error holds what the command said about a failure.
func runCommand(command *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.Bytes(), nil
}

// runJSON runs command and decodes the last line that it prints; drivers may print before it.
func runJSON[T any](command *exec.Cmd) (T, error) {
	var result T
	printed, err := runCommand(command)
	if err != nil {
		return result, err
	}
	printed = bytes.TrimSpace(printed)
	if err := json.Unmarshal(printed[bytes.LastIndexByte(printed, '\n')+1:], &result); err != nil {
		return result, fmt.Errorf("%s printed %q: %w", filepath.Base(command.Path), printed, err)
	}
	return result, nil
}
