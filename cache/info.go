package cache

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A State ranks an entry by how much work is left when it is loaded.
type State int

const (
	// Pending entries hold no binary yet.
	Pending State = iota
	// Binary entries hold what the driver exported.
	Binary
	// Ready entries hold all that the driver can be spared: machine code or
	// work-group variants.
	Ready
)

var stateNames = []string{Pending: "pending", Binary: "binary", Ready: "ready"}

func (s State) valid() bool { return s >= Pending && s <= Ready }

// String returns "pending", "binary" or "ready".
func (s State) String() string {
	if !s.valid() {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return stateNames[s]
}

// MarshalText implements [encoding.TextMarshaler].
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *State) UnmarshalText(text []byte) error {
	i := slices.Index(stateNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown state %q: use pending, binary or ready", text)
	}
	*s = State(i)
	return nil
}

// Info describes an entry. Its strings are whatever the writer gave, so escape
// them before they reach a terminal.
type Info struct {
	Key         Key           `json:"key"`
	Label       string        `json:"label"` // the writer's explicit name, or its file's base name
	Inputs      Inputs        `json:"inputs"`
	State       State         `json:"state"`
	Note        string        `json:"note,omitempty"` // such as why State cannot rise
	Kernels     []string      `json:"kernels,omitempty"`
	CompileTime time.Duration `json:"compile_time"` // of the cold build
	Host        string        `json:"host"`
	Created     time.Time     `json:"created"`

	// The rest is filled in on reading and is not stored in the entry.

	Names    []Ref     `json:"names,omitempty"` // the records that lead here; not set by Get
	Size     int64     `json:"size"`            // of the file
	RawSize  int64     `json:"raw_size"`        // of the parts, decompressed
	LastUsed time.Time `json:"last_used"`       // up to an hour behind
}

// Name returns an explicit name if a record leads to the entry, else Label.
func (i Info) Name() string {
	if len(i.Names) == 0 || i.hasName(i.Label) {
		return i.Label
	}
	return i.Names[0].Name
}

func (i Info) hasName(name string) bool {
	return slices.ContainsFunc(i.Names, func(r Ref) bool { return r.Name == name })
}

// Superseded reports whether the entry was made on this host, for a device that
// is among current, under a driver version that is not. In doubt it says no:
// homes are shared between hosts, and a device may be absent for a while.
func (i Info) Superseded(current []Fingerprint) bool {
	if i.Host == "" || i.Host != hostname() {
		return false
	}
	old := i.Inputs.Fingerprint
	driverSeen := slices.ContainsFunc(current, func(f Fingerprint) bool {
		return f.Platform == old.Platform && f.Driver == old.Driver
	})
	return !driverSeen && slices.ContainsFunc(current, old.sameHardware)
}

// sameHardware reports whether two versions of one driver describe one device.
// Equal names are not enough, as Intel gives many processors the same one.
func (f Fingerprint) sameHardware(g Fingerprint) bool {
	return f.Platform == g.Platform && f.model() == g.model() &&
		maps.Equal(f.hardwareTraits(), g.hardwareTraits())
}

func (f Fingerprint) hardwareTraits() map[string]string {
	traits := maps.Clone(f.Traits)
	maps.DeleteFunc(traits, func(name, _ string) bool { return strings.Contains(name, "extensions") })
	return traits
}

func (f Fingerprint) isProcessor() bool {
	for name, value := range f.Traits {
		if strings.HasPrefix(name, "cpu") && value != "" {
			return true
		}
	}
	return false
}

// model drops the lower-case words that PoCL puts before a processor's name and
// changes between releases, as in "pthread-znver3-AMD EPYC".
func (f Fingerprint) model() string {
	name := f.Device
	if !f.isProcessor() {
		return name
	}
	for {
		word, rest, found := strings.Cut(name, "-")
		if !found || word != strings.ToLower(word) || strings.Contains(word, " ") {
			return name
		}
		name = rest
	}
}

func (i Info) clone() Info {
	in := &i.Inputs
	in.Options = slices.Clone(in.Options)
	in.Files = slices.Clone(in.Files)
	in.Fingerprint.Traits = maps.Clone(in.Fingerprint.Traits)
	in.Fingerprint.Settings = maps.Clone(in.Fingerprint.Settings)
	i.Kernels = slices.Clone(i.Kernels)
	i.Names = slices.Clone(i.Names)
	for n := range i.Names {
		i.Names[n].Options = slices.Clone(i.Names[n].Options)
	}
	return i
}
