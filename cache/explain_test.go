package cache

import (
	"slices"
	"strings"
	"testing"
)

func TestExplainNamesTheDifference(t *testing.T) {
	c := open(t)
	build(t, c, 16)
	far := sample(16, Binary)
	far.Inputs.Fingerprint.Device, far.Inputs.Version = "another", "1"
	ok(t, c.Put(far))
	for want, change := range map[string]func(*Inputs){
		"the entry is cached":            func(*Inputs) {},
		"source changed":                 func(in *Inputs) { in.Source[0]++; in.Files[0].Digest[0]++ },
		"header common.h changed":        func(in *Inputs) { in.Source[0]++; in.Files[1].Digest[0]++ },
		"header common.h removed":        func(in *Inputs) { in.Source[0]++; in.Files = in.Files[:1] },
		`header \x1b[2J.h added`:         func(in *Inputs) { in.Source[0]++; in.Files = append(in.Files, File{Name: "\x1b[2J.h"}) },
		"option -DTILE: 16 → 32":         func(in *Inputs) { in.Options[0] = "-DTILE=32" },
		"option -UX added":               func(in *Inputs) { in.Options = append(in.Options, "-UX") },
		"option -cl-mad-enable removed":  func(in *Inputs) { in.Options = in.Options[:1] },
		"option order changed":           func(in *Inputs) { slices.Reverse(in.Options) },
		"version 12 → (none)":            func(in *Inputs) { in.Version = "" },
		"driver 580.159 → 580.178":       func(in *Inputs) { in.Fingerprint.Driver, in.Fingerprint.PlatformVersion = "580.178", "14" },
		"device NVIDIA H200 → T4":        func(in *Inputs) { in.Fingerprint.Device = "T4" },
		"arch: amd64 → arm64":            func(in *Inputs) { in.Fingerprint.Traits["arch"] = "arm64" },
		"extensions: +cl_khr_fp16":       func(in *Inputs) { in.Fingerprint.Traits["extensions"] += " cl_khr_fp16" },
		"setting FAST_MATH: 0 → (unset)": func(in *Inputs) { in.Fingerprint.Settings = nil },
	} {
		in := sampleInputs(16)
		change(&in)
		got, err := c.Explain(t.Context(), "blur", in)
		ok(t, err)
		equal(t, "explanation", got.String(), want)
		equal(t, want+": nearest", got.Nearest, sampleKey(16))
	}

	other := sampleInputs(16)
	other.Source, other.Files = digestOf("other"), nil
	for label, want := range map[string]Key{"sharpen": {}, "": {}, "app/blur": sampleKey(16)} {
		got, err := c.Explain(t.Context(), label, other)
		ok(t, err)
		equal(t, label+": nearest", got.Nearest, want)
		equal(t, "reasons", len(got.Reasons), 1)
	}
}

func TestExplainNamesWhatIsWrongWithTheEntry(t *testing.T) {
	c := openSync(t)
	says := func(c *Cache, want string) {
		t.Helper()
		got, err := c.Explain(t.Context(), "blur", sampleInputs(1))
		ok(t, err)
		equal(t, got.String()+" has "+want, strings.Contains(got.String(), want), true)
	}
	ok(t, c.Put(sample(1, Pending)))
	says(c, "the entry is pending")
	says(open(t, Dir(c.Dir()), Off), "the cache is off")
	says(open(t, Dir(c.Dir()), Refresh), "refresh")
	makeNewer(t, c.Path(sampleKey(1)))
	says(c, "the entry is written in a newer format")
	write(t, c.Path(sampleKey(1)), nil)
	says(c, "the entry is damaged")
}

func TestSuperseded(t *testing.T) {
	device := func(platform, name, driver, cpu string) Fingerprint {
		return Fingerprint{Platform: platform, Device: name, Driver: driver, Traits: map[string]string{"cpu_features": cpu, "extensions": driver}}
	}
	pocl3, pocl7 := device("PoCL", "pthread-znver3-AMD EPYC", "3.1", "avx2"), device("PoCL", "cpu-znver4-AMD EPYC", "7.1", "avx2")
	intel, gpu := device("Intel", "AMD EPYC", "2025", "avx2"), device("NVIDIA", "A100-SXM4", "580.159", "")
	for _, test := range []struct {
		name    string
		old     Fingerprint
		current []Fingerprint
		want    bool
	}{
		{"upgrade", gpu, []Fingerprint{pocl3, device("NVIDIA", "A100-SXM4", "580.178", "")}, true},
		{"upgrade that renames the device", pocl3, []Fingerprint{pocl7}, true},
		{"same driver", gpu, []Fingerprint{gpu}, false},
		{"drivers coexist", pocl3, []Fingerprint{pocl7, pocl3}, false},
		{"device is gone", gpu, []Fingerprint{device("NVIDIA", "H100-SXM4", "580.178", "")}, false},
		{"platform is gone", intel, []Fingerprint{pocl7}, false},
		{"same name, other processor", intel, []Fingerprint{device("Intel", "AMD EPYC", "2026", "avx512f")}, false},
		{"no devices", gpu, nil, false},
	} {
		info := Info{Host: hostname(), Inputs: Inputs{Fingerprint: test.old}}
		equal(t, test.name, info.Superseded(test.current), test.want)
		info.Host += "-other"
		equal(t, test.name+", on another host", info.Superseded(test.current), false)
	}
}
