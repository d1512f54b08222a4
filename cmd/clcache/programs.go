package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cmd/clcache/internal/project"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/internal/source"
)

// programFlags say which programs and devices warm and why are about.
type programFlags struct {
	like    warm.Program
	devices []string
	builtin bool
}

func (p *programFlags) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.SortFlags = false
	f.FuncP("include", "I", "look for headers in `DIR`", func(dir string) error { return p.addOptions("-I", dir) })
	f.FuncP("define", "D", "define a macro as `NAME[=VALUE]`", func(macro string) error { return p.addOptions("-D", macro) })
	f.Func("options", "compiler `OPTIONS`, split as a shell would", func(line string) error {
		words, err := shlex.Split(line)
		if err != nil {
			return err
		}
		return p.addOptions(words...)
	})
	f.StringVar(&p.like.Name, "name", "", "the `NAME` that Load finds the program by")
	f.StringVar(&p.like.Version, "kernel-version", "", "the program's `VERSION`, which is part of its key")
	f.StringArrayVar(&p.devices, "device", nil, "`DEVICE` as in CLKIT_DEVICE, or all; may be repeated")
	f.BoolVar(&p.builtin, "builtin", false, "the programs of clkit's own package kernels")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"cl", "go", "spv", "toml"}, cobra.ShellCompDirectiveFilterFileExt)
	completeFlag(cmd, "include", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(cmd, "name", completeNames)
	completeFlag(cmd, "device", completeDevices)
}

// addOptions keeps the command line's order, which is part of the key.
func (p *programFlags) addOptions(options ...string) error {
	p.like.Options = append(p.like.Options, options...)
	_, err := source.ParseOptions(options)
	return err
}

// find lists the programs at paths. With no path, and no other work, it reads ./clcache.toml.
func (p *programFlags) find(ctx context.Context, paths []string, otherWork bool) ([]warm.Program, error) {
	if len(paths) == 0 && !otherWork && !p.builtin {
		if _, err := os.Stat(project.FileName); err != nil {
			return nil, usagef("name a file or a directory; there is no %s here", project.FileName)
		}
		paths = []string{project.FileName}
	}
	if len(paths) == 0 && (p.like.Name != "" || p.like.Version != "" || len(p.like.Options) > 0) {
		return nil, usagef("-I, -D, --options, --name and --kernel-version apply to files, and none is named")
	}
	if p.like.Name != "" && slices.ContainsFunc(paths, warm.IsProject) {
		return nil, usagef("--name does not apply to a project file, which names its own programs")
	}
	programs, err := warm.Find(ctx, paths, p.like)
	if p.like.Name != "" && len(programs) > 1 {
		return nil, usagef("--name takes one program, not %d; list several in %s", len(programs), project.FileName)
	}
	return programs, err
}

// jobs loads the drivers and pairs the programs with the devices.
func (p *programFlags) jobs(programs []warm.Program) ([]warm.Job, error) {
	targets, err := warm.Devices(p.devices, false)
	jobs := warm.Jobs(programs, targets)
	if p.builtin {
		jobs = append(jobs, warm.Builtin(targets)...)
	}
	return jobs, err
}

// jobReport starts each result of warm and why.
type jobReport struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Device  string   `json:"device"`
	File    string   `json:"file,omitempty"`
	Options []string `json:"options"`
}

func describeJob(job warm.Job) jobReport {
	options, _ := source.ParseOptions(job.Options) // they were checked as they were read
	return jobReport{Name: job.Label(), Version: job.Version, Device: job.Device.String(), File: job.File, Options: orEmpty(options.Identity())}
}

// title tells the job from others of the same run.
func (r jobReport) title() string {
	return strings.Join(append([]string{cmp.Or(r.File, r.Name)}, r.Options...), " ")
}
