package main

import (
	"bufio"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

func listCommand() *cobra.Command {
	var chosen selector
	cmd := &cobra.Command{
		Use:   "list [ID…]",
		Short: "List the cached programs",
		Long:  "List the programs in the cache, and in the bundles and directories of CLKIT_LAYERS.",
		Example: `  clcache list
  CLKIT_LAYERS=app.bundle clcache list
  clcache list --device nvidia --older-than 30d --json`,
		PreRunE: reserveStdout,
		RunE: withCache(func(cmd *cobra.Command, ids []string, c *cache.Cache) error {
			layered := readLayers(cmd, c)
			if err := chosen.resolve(cmd.Context(), c, ids, layered...); err != nil {
				return err
			}
			out := newListing(cmd)
			for info, err := range c.List(cmd.Context()) {
				if info.Key == (cache.Key{}) {
					return err
				}
				if chosen.matches(info) {
					out.add(summarize(info, err))
				}
			}
			for _, e := range layered {
				if chosen.matches(e.Info) {
					out.add(summarize(e.Info, nil))
				}
			}
			if out.entries == 0 && out.json == nil {
				cmd.PrintErrln("No entries in", safe(c.Dir()))
			}
			return out.finish("", "")
		}),
	}
	chosen.addFlags(cmd)
	return cmd
}

// readLayers warns of what it cannot read.
func readLayers(cmd *cobra.Command, c *cache.Cache) (entries []*cache.Entry) {
	for e, err := range c.ListLayers(cmd.Context()) {
		if err != nil {
			cmd.PrintErrln("clcache:", safe(err.Error()))
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}

// findLayered returns the one entry whose id has a prefix, or nil.
func findLayered(entries []*cache.Entry, id string) (found *cache.Entry) {
	for _, e := range entries {
		if id == "" || !strings.HasPrefix(e.Key.String(), strings.ToLower(id)) {
			continue
		} else if found != nil && found.Key != e.Key {
			return nil
		}
		found = cmp.Or(found, e)
	}
	return found
}

// A summary is an entry as listings show it.
type summary struct {
	ID       cache.Key `json:"id"`
	Name     string    `json:"name"`
	Version  string    `json:"version"`
	Device   string    `json:"device"`
	Driver   string    `json:"driver"`
	Options  []string  `json:"options"`
	State    string    `json:"state"`
	Size     int64     `json:"size"`
	LastUsed time.Time `json:"last_used"`
	Layer    string    `json:"layer,omitempty"`
	Error    string    `json:"error,omitempty"`
}

// summarize takes what cache.Cache.List yields.
func summarize(info cache.Info, unreadable error) summary {
	s := summary{
		ID: info.Key, Name: info.Name(), Version: info.Inputs.Version,
		Device: deviceOf(info.Inputs.Fingerprint), Driver: info.Inputs.Fingerprint.Driver, Options: orEmpty(info.Inputs.Options),
		State: info.State.String(), Size: info.Size, LastUsed: info.LastUsed, Layer: info.Layer,
	}
	if unreadable != nil {
		s.State, s.Error = "unreadable", unreadable.Error()
	}
	return s
}

// pageSize bounds a listing's memory: text is sorted and aligned a page at a time.
const pageSize = 10_000

// A listing streams entries as a table or as one JSON array.
type listing struct {
	w       *bufio.Writer
	json    *jsonArray[summary] // nil for a table
	page    []summary
	entries int
}

func newListing(cmd *cobra.Command) *listing {
	l := &listing{w: bufio.NewWriter(cmd.OutOrStdout())}
	if wantsJSON(cmd) {
		l.json = &jsonArray[summary]{w: l.w}
	}
	return l
}

func (l *listing) add(s summary) {
	if l.entries++; l.json != nil {
		l.json.add(s)
	} else if l.page = append(l.page, s); len(l.page) == pageSize {
		printEntries(l.w, l.page)
		l.page = l.page[:0]
	}
}

// finish ends the entries, and follows them with the text for its format.
func (l *listing) finish(afterJSON, afterTable string) (err error) {
	if l.json != nil {
		err = l.json.finish()
		printLine(l.w, afterJSON)
	} else {
		if len(l.page) > 0 {
			printEntries(l.w, l.page)
		}
		printf(l.w, "%s", afterTable)
	}
	return cmp.Or(err, l.w.Flush())
}

func printEntries(w io.Writer, entries []summary) {
	slices.SortStableFunc(entries, func(a, b summary) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Device, b.Device), slices.Compare(a.Options, b.Options))
	})
	t := newTable(w)
	t.row("ID", "NAME", "VERSION", "STATE", "SIZE", "USED", "DEVICE", "OPTIONS")
	for _, s := range entries {
		used := humanize.Time(s.LastUsed)
		if s.Layer != "" { // which keeps no time of use
			used = "in " + filepath.Base(s.Layer)
		}
		t.row(shortID(s.ID), cmp.Or(s.Name, "-"), cmp.Or(s.Version, "-"), s.State, byteSize(s.Size),
			used, cmp.Or(s.Device, "-"), cmp.Or(strings.Join(s.Options, " "), "-"))
	}
	t.flush()
}
