package cache

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// otherDevice outweighs a few edits, so that an entry for the same device is
	// the nearer one.
	otherDevice = 4
	// longValue is the length above which a list of words, such as extensions,
	// is shown by what it gained and lost.
	longValue = 40
)

// A difference is what sets two Inputs apart.
type difference struct {
	reasons  []string
	distance int
}

func compareInputs(old, now Inputs) *difference {
	d := new(difference)
	d.sources(old, now)
	d.value("version", old.Version, now.Version)
	d.options(old.Options, now.Options)
	d.fingerprints(old.Fingerprint, now.Fingerprint)
	return d
}

func (d *difference) add(reason string) {
	d.reasons = append(d.reasons, reason)
	d.distance++
}

func (d *difference) value(what, old, now string) {
	if old != now {
		d.add(what + " " + change(old, now))
	}
}

func change(old, now string) string {
	return cmp.Or(old, "(none)") + " → " + cmp.Or(now, "(none)")
}

func (d *difference) sources(old, now Inputs) {
	if old.Source == now.Source {
		return
	}
	before := len(d.reasons)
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
	if len(d.reasons) == before {
		d.add("source changed")
	}
}

// digestsByName joins the digests of headers that share a name.
func digestsByName(files []File) map[string]string {
	digests := map[string]string{}
	for _, f := range files {
		digests[f.Name] += f.Digest.String()
	}
	return digests
}

func (d *difference) options(old, now []string) {
	before := len(d.reasons)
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
	if len(d.reasons) == before && !slices.Equal(old, now) {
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

func (d *difference) fingerprints(old, now Fingerprint) {
	if old.Platform != now.Platform || old.model() != now.model() {
		// All else differs too, and would bury the point.
		d.value("platform", old.Platform, now.Platform)
		d.value("device", old.Device, now.Device)
		d.distance += otherDevice
		return
	}
	if old.Driver != now.Driver {
		// A new driver brings its own names, versions and extensions.
		d.value("driver", old.Driver, now.Driver)
		old.Traits, now.Traits = old.hardwareTraits(), now.hardwareTraits()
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
