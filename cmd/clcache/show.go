package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/source"
)

type details struct {
	summary
	Note           string            `json:"note,omitempty"`
	Path           string            `json:"path"`
	RawSize        int64             `json:"raw_size"`
	CompileSeconds float64           `json:"compile_seconds"`
	Created        time.Time         `json:"created"`
	Host           string            `json:"host"`
	Names          []cache.Ref       `json:"names"`
	Kernels        []string          `json:"kernels"`
	Files          []cache.File      `json:"files"`
	HasSource      bool              `json:"has_source"`
	Fingerprint    cache.Fingerprint `json:"fingerprint"`
	Log            string            `json:"log"`
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Describe one entry",
		Long:  "Describe one entry of the cache, or else of CLKIT_LAYERS. Any unique start of its id will do.",
		Example: `  clcache show 3fa9c1
  clcache show 3fa9c1 --json`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeIDs,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := cache.Open(cache.ReadOnly) // a look is not a use
			if err != nil {
				return err
			}
			info, err := c.Find(cmd.Context(), args[0])
			read := func() (*cache.Entry, error) { return c.Get(info.Key) }
			if info.Key == (cache.Key{}) {
				layered := findLayered(readLayers(cmd, c), args[0])
				if layered == nil || !errors.Is(err, cache.ErrMiss) {
					return err
				}
				info, err, read = layered.Info, nil, func() (*cache.Entry, error) { return layered, nil }
			}
			d := details{
				summary: summarize(info, err), Note: info.Note, Path: cmp.Or(info.Layer, c.Path(info.Key)), RawSize: info.RawSize,
				CompileSeconds: info.CompileTime.Seconds(), Created: info.Created, Host: info.Host, Names: orEmpty(info.Names),
				Kernels: orEmpty(info.Kernels), Files: orEmpty(info.Inputs.Files), Fingerprint: info.Inputs.Fingerprint,
			}
			if err = cmp.Or(err, d.readParts(read)); err != nil {
				d.summary = summarize(info, err)
			}
			return cmp.Or(report(cmd, d, func(w io.Writer) { d.print(w, info.CompileTime) }), err)
		},
	}
}

func (d *details) readParts(read func() (*cache.Entry, error)) error {
	entry, err := read()
	if err != nil {
		return err
	}
	var names []string
	for _, f := range d.Files {
		names = append(names, f.Name)
	}
	log, err := entry.Part(cache.PartLog)
	d.HasSource, d.Log = entry.Has(cache.PartSource), source.MapLog(string(log), names)
	return err
}

func (d details) print(w io.Writer, compileTime time.Duration) {
	t := newTable(w)
	field := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				t.row(label, value)
				label = ""
			}
		}
	}
	field("ID", d.ID.String())
	field("Name", d.Name)
	field("Version", d.Version)
	field("Options", strings.Join(d.Options, " "))
	field("State", d.State, d.Note)
	field("Device", d.Device)
	field("Driver", d.Driver)
	for _, name := range slices.Sorted(maps.Keys(d.Fingerprint.Settings)) {
		field("Setting", name+"="+d.Fingerprint.Settings[name])
	}
	field("Path", d.Path)
	if d.Layer == "" {
		field("Used", d.LastUsed.Local().Format(time.DateTime))
	}
	if !d.Created.IsZero() {
		if d.Layer == "" || d.Host != "" { // a bundle has neither host nor time
			field("Created", fmt.Sprintf("%s on %s, compiled in %s", d.Created.Local().Format(time.DateTime), d.Host, roughly(compileTime)))
		}
		field("Size", fmt.Sprintf("%s (%s uncompressed)", byteSize(d.Size), byteSize(d.RawSize)))
	}
	for _, ref := range d.Names {
		field("Load as", fmt.Sprintf("name %q, version %q, options %q", ref.Name, ref.Version, ref.Options))
	}
	for _, f := range d.Files {
		field("File", f.Name)
	}
	field("Kernels", d.Kernels...)
	field("Log", strings.Split(strings.TrimSpace(d.Log), "\n")...)
	t.flush()
}
