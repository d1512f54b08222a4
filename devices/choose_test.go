package devices

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
)

// workstation describes hardware that no test machine has all at once.
func workstation() []*Platform {
	pocl, intel, nvidia := &Platform{name: "Portable Computing Language"}, &Platform{name: "Intel(R) OpenCL"}, &Platform{name: "NVIDIA CUDA"}
	add := func(p *Platform, index, name string, kind Type, units, lanes, clock int) {
		limits := Limits{ComputeUnits: units, ClockMHz: clock}
		p.devices = append(p.devices, &Device{platform: p, index: index, name: name, kind: kind, lanes: lanes, limits: limits, available: name != "Busy"})
	}
	add(pocl, "0:0", "EPYC 9654", CPU, 192, 16, 2400)
	add(pocl, "0:1", "basic", CPU, 1, 16, 2400)
	add(intel, "1:0", "Iris Xe", GPU, 96, 8, 1300)
	add(intel, "1:1", "Xeon with no clock", CPU, 64, 16, 0)
	add(nvidia, "2:0", "RTX 3060", GPU, 28, 128, 1780)
	add(nvidia, "2:1", "Busy", GPU, 132, 128, 1980)
	return []*Platform{pocl, intel, nvidia, {name: "Clover", failure: errors.New("no kernel module")}}
}

func choose(opts ...Option) (string, error) {
	var c choice
	for _, opt := range opts {
		opt(&c)
	}
	ranked, err := c.among(workstation(), nil)
	var indexes []string
	for _, d := range ranked {
		indexes = append(indexes, d.Index())
	}
	return strings.Join(indexes, " "), err
}

func TestRanking(t *testing.T) {
	units := func(d *Device) float64 { return float64(d.Limits().ComputeUnits) }
	many, few := Where(func(d *Device) bool { return units(d) > 50 }), Where(func(d *Device) bool { return units(d) < 100 })
	for i, c := range []struct {
		opts []Option
		want string
	}{
		{nil, "2:0 1:0 0:0 1:1 0:1"},
		{[]Option{RankBy(units)}, "0:0 1:0 1:1 2:0 0:1"},
		{[]Option{RankBy(func(*Device) float64 { return math.NaN() })}, "2:0 1:0 0:0 1:1 0:1"},
		{[]Option{many, few}, "1:0 1:1"},
		{[]Option{many, Matching("cpu")}, "0:0 1:1"},
		{[]Option{Matching(" GPU\r\n")}, "2:0 1:0"},
		{[]Option{Matching("0:1")}, "0:1"},
		{[]Option{Matching("rtx 30")}, "2:0"},
		{[]Option{Matching("INTEL")}, "1:0 1:1"},
		{[]Option{Matching("pocl")}, "0:0 0:1"},
	} {
		if got, err := choose(c.opts...); got != c.want {
			t.Errorf("case %d: got %q (%v), want %q", i, got, err, c.want)
		}
	}
}

func TestNoMatchListsWhatThereIs(t *testing.T) {
	for _, pattern := range []string{"accelerator", "2:1", "9:0", "0:", "radeon"} {
		_, err := choose(Matching(pattern))
		for _, words := range []string{fmt.Sprintf("%q", pattern), "2:0 is the gpu RTX 3060", "Busy (NVIDIA CUDA), which is unavailable", "no kernel module"} {
			if !errors.Is(err, ErrNoDevice) || !strings.Contains(err.Error(), words) {
				t.Errorf("%s: got %v, want %q", pattern, err, words)
			}
		}
	}
}

func TestOnlyPlatformsThatMayWinAreStarted(t *testing.T) {
	for pattern, want := range map[string]string{"": "NVIDIA Clover", "2:0": "NVIDIA", "pocl": "Portable", "cpu": "NVIDIA Clover Portable Intel(R)"} {
		var started []string
		platforms := workstation()
		for _, p := range platforms {
			p.start = sync.OnceFunc(func() { started = append(started, strings.Fields(p.name)[0]) })
		}
		c := choice{pattern: pattern, onlyBest: true}
		if _, err := c.among(platforms, nil); err != nil || strings.Join(started, " ") != want {
			t.Errorf("%q started %v with error %v, want %s", pattern, started, err, want)
		}
	}
}
