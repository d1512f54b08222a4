package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/project"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/gen"
)

func genCommand() *cobra.Command {
	var (
		r      gen.Request
		flags  programFlags
		device string
		check  bool
	)
	cmd := &cobra.Command{
		Use:   "gen [FILE|clcache.toml]…",
		Short: "Write Go bindings with a typed method for each kernel",
		Long: `Write a Go file that holds the programs with their headers, a typed method for
each kernel, and Go structs for their structs. The result works on any driver.
Generate again after every change to a source, or to what it includes or calls.

OpenCL C needs a driver. A Go file needs none: its functions that are marked
//clkit:kernel or //clkit:func are translated, with all that they call.

A project file stands for its programs, each with its name, version and options,
and the first value of each macro. With no argument, gen reads ./clcache.toml.`,
		Example: `  //go:generate go tool clcache gen blur.cl
  //go:generate go tool clcache gen step.go
  clcache gen blur.cl -I ../include -D TILE=16 -o blur_cl.go
  clcache gen blur.cl --check`,
		PreRunE: reserveStdout,
		RunE: func(cmd *cobra.Command, files []string) error {
			r.Options, r.Name, r.Version = flags.like.Options, flags.like.Name, flags.like.Version
			r.Package = cmp.Or(r.Package, os.Getenv("GOPACKAGE"))
			if err := addFiles(&r, files); err != nil {
				return err
			}
			if err := r.Validate(); err != nil {
				return usageError{err}
			}
			return generate(cmd, device, r, check)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVarP(&r.Output, "output", "o", "", "the Go `FILE` (default blur_cl.go for blur.cl)")
	f.StringVar(&r.Package, "package", "", "the Go package's `NAME` (default $GOPACKAGE, or that of the files beside the output)")
	f.StringVar(&r.Type, "type", "", "the Go type's `NAME` (default Blur for blur.cl)")
	// Sharing these with warm gives both commands the same key.
	var warm cobra.Command
	flags.addFlags(&warm)
	for _, name := range []string{"include", "define", "options", "name", "kernel-version"} {
		f.AddFlag(warm.Flags().Lookup(name))
	}
	f.StringVar(&device, "device", "", "the `DEVICE` that compiles, as in CLKIT_DEVICE")
	f.BoolVar(&check, "check", false, "write nothing, and fail if the Go file is out of date")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"cl", "go", "toml"}, cobra.ShellCompDirectiveFilterFileExt)
	completeFlag(cmd, "device", completeDevices)
	return cmd
}

// addFiles expands project files. It leaves out their SPIR-V, which does not describe its kernels.
func addFiles(r *gen.Request, paths []string) error {
	if _, err := os.Stat(project.FileName); err == nil && len(paths) == 0 {
		paths = []string{project.FileName}
	}
	r.Own = map[int]compute.Source{}
	for _, path := range paths {
		if !warm.IsProject(path) {
			r.Files = append(r.Files, path)
			continue
		} else if r.Name != "" {
			return usagef("--name does not apply to a project file, which names its own programs")
		}
		programs, err := project.ReadFirst(path)
		if err != nil {
			return err
		}
		r.Output = cmp.Or(r.Output, "clcache_cl.go")
		for _, p := range programs {
			if filepath.Ext(p.File) != ".spv" {
				r.Own[len(r.Files)], r.Files = p, append(r.Files, p.File)
			}
		}
	}
	return nil
}

// openCompiler returns a context that leaves the cache alone.
func openCompiler(device string) (*compute.Context, error) {
	var choice []devices.Option
	if device != "" {
		choice = append(choice, devices.Matching(device))
	}
	d, err := devices.Best(choice...)
	if err != nil {
		return nil, err
	}
	return compute.NewContext(compute.WithDevices(d), compute.WithCache(cache.Off))
}

func generate(cmd *cobra.Command, device string, r gen.Request, check bool) (err error) {
	var c *compute.Context
	if r.NeedsDriver() {
		if c, err = openCompiler(device); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.Close()) }()
	}
	file, err := gen.Generate(cmd.Context(), c, r)
	if failure, ok := errors.AsType[*compute.BuildError](err); ok {
		return fmt.Errorf("%+w", failure) // with the whole log
	} else if err != nil {
		return err
	}
	for _, warning := range file.Warnings {
		printLine(cmd.ErrOrStderr(), "clcache:", safe(warning))
	}
	finish := file.Write
	if check {
		finish = file.Check
	}
	if err := finish(); err != nil {
		return err
	}
	return report(cmd, struct {
		File string `json:"file"`
	}{file.Path}, func(io.Writer) {}) // like other tools for go generate, it prints nothing
}
