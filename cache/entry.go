package cache

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clkit/clkit/cache/internal/diff"
	"github.com/clkit/clkit/cache/internal/format"
)

// A Part names one piece of an entry. Names other than these are kept too.
type Part string

const (
	// PartBinary is what the driver exported. Only a pending entry lacks it.
	PartBinary Part = "binary"
	// PartMachineCode is the binary, compiled further for one device.
	PartMachineCode Part = "machine_code"
	// PartSource is the self-contained source text.
	PartSource Part = "source"
	// PartLog is the compiler's output.
	PartLog Part = "log"
	// PartSignatures describes the kernels' arguments.
	PartSignatures Part = "signatures"
)

// An Entry is one compiled program. The zero value is an empty pending entry.
// Many goroutines may read, clone or store one at once, while none changes it.
type Entry struct {
	Info
	parts format.Parts
}

func entryOf(e *format.Entry) *Entry { return &Entry{infoOf(e.Info), e.Parts} }

// Has reports whether the entry holds p.
func (e *Entry) Has(p Part) bool { return e.parts.Has(string(p)) }

// Part returns the bytes of p in a slice that the caller owns, or nil if the
// entry lacks it. Each call decompresses. An error wraps [ErrDamaged].
func (e *Entry) Part(p Part) ([]byte, error) { return e.parts.Get(string(p)) }

// SetPart sets p to a copy of data, or removes p if data is empty.
func (e *Entry) SetPart(p Part, data []byte) { e.parts.Set(string(p), data) }

// Clone returns an independent copy. The parts that stay unchanged in it,
// unknown ones too, are stored again without being compressed again.
func (e *Entry) Clone() *Entry {
	return &Entry{Info: e.clone(), parts: maps.Clone(e.parts)}
}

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

// String returns "pending", "binary" or "ready".
func (s State) String() string { return format.State(s).String() }

// MarshalText implements [encoding.TextMarshaler].
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *State) UnmarshalText(text []byte) error {
	i := slices.Index(format.StateNames, string(text))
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
	Layer    string    `json:"layer,omitempty"` // the path of the bundle or read-only directory; set by ListLayers
}

func infoOf(i format.Info) Info {
	return Info{i.Key, i.Label, inputsOf(i.Inputs), State(i.State), i.Note, i.Kernels, i.CompileTime, i.Host, i.Created, nil, i.Size, i.RawSize, i.LastUsed, ""}
}

// stored converts the fields that an entry's file holds, with the key of i.Inputs.
func (i Info) stored() format.Info {
	return format.Info{
		Key: i.Inputs.Key(), Label: i.Label, Inputs: i.Inputs.stored(), State: format.State(i.State), Note: i.Note,
		Kernels: i.Kernels, CompileTime: i.CompileTime, Host: i.Host, Created: i.Created,
	}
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
	return !driverSeen && slices.ContainsFunc(current, func(f Fingerprint) bool {
		return diff.SameHardware(format.Fingerprint(old), format.Fingerprint(f))
	})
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
