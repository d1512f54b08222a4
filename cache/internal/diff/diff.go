// Package diff says in words how the inputs of two builds differ, and whether
// two fingerprints describe the same hardware.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache/internal/format"
)

const (
	// otherDevice outweighs a few edits, so that an entry for the same device is
	// the nearer one.
	otherDevice = 4
	// longValue is the length above which a list of words, such as extensions,
	// is shown by what it gained and lost.
	longValue = 40
)

// A Difference is what sets two builds apart.
type Difference struct {
	Reasons  []string // raw, so escape them before they reach a terminal
	Distance int      // lower for builds that are more alike
}

// Inputs compares an earlier build's inputs with the present ones.
func Inputs(old, now format.Inputs) *Difference {
	d := new(Difference)
	d.sources(old, now)
	d.value("version", old.Version, now.Version)
	d.options(old.Options, now.Options)
	d.fingerprints(old.Fingerprint, now.Fingerprint)
	return d
}

func (d *Difference) add(reason string) {
	d.Reasons = append(d.Reasons, reason)
	d.Distance++
}

func (d *Difference) value(what, old, now string) {
	if old != now {
		d.add(what + " " + change(old, now))
	}
}

func change(old, now string) string {
	return cmp.Or(old, "(none)") + " → " + cmp.Or(now, "(none)")
}

func (d *Difference) sources(old, now format.Inputs) {
	if old.Source == now.Source {
		return
	}
	before := len(d.Reasons)
	if len(old.Files) > 0 && len(now.Files) > 0 {
		if old.Files[0].Digest != now.Files[0].Digest {
			d.add("source changed")
		}
		was, is := digestsByName(old.Files[1:]), digestsByName(now.Files[1:])
		for _, name := range differingKeys(was, is) {
			switch {
			case was[name] == "":
				d.add("header " + name + " added")
			case is[name] == "":
				d.add("header " + name + " removed")
			default:
				d.add("header " + name + " changed")
			}
		}
	}
	if len(d.Reasons) == before {
		d.add("source changed")
	}
}

// digestsByName joins the digests of headers that share a name.
func digestsByName(files []format.File) map[string]string {
	digests := map[string]string{}
	for _, f := range files {
		digests[f.Name] += string(f.Digest[:])
	}
	return digests
}

func (d *Difference) options(old, now []string) {
	before := len(d.Reasons)
	was, is := optionsByName(old), optionsByName(now)
	for _, name := range differingKeys(was, is) {
		switch {
		case was[name] == "":
			d.add("option " + is[name] + " added")
		case is[name] == "":
			d.add("option " + was[name] + " removed")
		default:
			values := strings.NewReplacer(name+"=", "")
			d.add("option " + name + ": " + change(values.Replace(was[name]), values.Replace(is[name])))
		}
	}
	if len(d.Reasons) == before && !slices.Equal(old, now) {
		d.add("option order changed")
	}
}

// optionsByName groups options by what comes before their "=".
func optionsByName(options []string) map[string]string {
	byName := map[string]string{}
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		byName[name] = strings.TrimPrefix(byName[name]+" "+option, " ")
	}
	return byName
}

func (d *Difference) fingerprints(old, now format.Fingerprint) {
	if old.Platform != now.Platform || model(old) != model(now) {
		// All else differs too, and would bury the point.
		d.value("platform", old.Platform, now.Platform)
		d.value("device", old.Device, now.Device)
		d.Distance += otherDevice
		return
	}
	if old.Driver != now.Driver {
		// A new driver brings its own names, versions and extensions.
		d.value("driver", old.Driver, now.Driver)
		old.Traits, now.Traits = hardwareTraits(old), hardwareTraits(now)
	} else {
		d.value("device", old.Device, now.Device)
		d.value("platform version", old.PlatformVersion, now.PlatformVersion)
		d.value("device version", old.DeviceVersion, now.DeviceVersion)
	}
	for _, name := range differingKeys(old.Traits, now.Traits) {
		d.add(name + ": " + wordChange(old.Traits[name], now.Traits[name]))
	}
	for _, name := range differingKeys(old.Settings, now.Settings) {
		d.add("setting " + name + ": " + change(setting(old.Settings, name), setting(now.Settings, name)))
	}
}

func setting(settings map[string]string, name string) string {
	value, set := settings[name]
	if !set {
		return "(unset)"
	}
	return cmp.Or(value, `""`)
}

func wordChange(old, now string) string {
	if max(len(old), len(now)) <= longValue {
		return change(old, now)
	}
	was, is := wordSet(old), wordSet(now)
	var words []string
	for _, word := range differingKeys(was, is) {
		sign := '-'
		if is[word] {
			sign = '+'
		}
		words = append(words, fmt.Sprintf("%c%s", sign, word))
	}
	return cmp.Or(strings.Join(words, " "), "order changed")
}

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		set[word] = true
	}
	return set
}

// differingKeys returns, sorted, the keys that a and b do not map alike.
func differingKeys[V comparable](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(k string) bool {
		x, inA := a[k]
		y, inB := b[k]
		return inA == inB && x == y
	})
}

// SameHardware reports whether two versions of one driver describe one device.
// Equal names are not enough, as a driver may give many processors the same one.
func SameHardware(f, g format.Fingerprint) bool {
	return f.Platform == g.Platform && model(f) == model(g) && maps.Equal(hardwareTraits(f), hardwareTraits(g))
}

func hardwareTraits(f format.Fingerprint) map[string]string {
	traits := maps.Clone(f.Traits)
	maps.DeleteFunc(traits, func(name, _ string) bool { return strings.Contains(name, "extensions") })
	return traits
}

// model returns a device's name. A processor's loses its leading lower-case words,
// as in "threads-x86-Model 9": those name the driver's back end and compiler
// target, and change between its releases.
func model(f format.Fingerprint) string {
	name, isProcessor := f.Device, false
	for trait, value := range f.Traits {
		isProcessor = isProcessor || strings.HasPrefix(trait, "cpu") && value != ""
	}
	for isProcessor {
		word, rest, found := strings.Cut(name, "-")
		if !found || word != strings.ToLower(word) || strings.Contains(word, " ") {
			break
		}
		name = rest
	}
	return name
}
