package devices

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

// ErrNoDevice reports that no device fits. The message lists those that exist.
var ErrNoDevice = errors.New("no OpenCL device")

// Option narrows or orders the choice of [Best] and [Select].
type Option func(*choice)

type choice struct {
	pattern, origin string
	filters         []func(*Device) bool
	score           func(*Device) float64 // or nil
	onlyBest        bool
}

// Matching takes the place of CLKIT_DEVICE and has the same forms: a [Type],
// "PLATFORM:DEVICE" by index, or part of the name of a device or its platform,
// in any letter case. An empty pattern matches every device.
func Matching(pattern string) Option {
	return func(c *choice) { c.pattern, c.origin = pattern, "" }
}

// Where keeps the devices for which keep is true. Several filters all apply.
func Where(keep func(*Device) bool) Option {
	return func(c *choice) { c.filters = append(c.filters, keep) }
}

// RankBy prefers devices with a higher score. Equal scores keep the usual order.
func RankBy(score func(*Device) float64) Option {
	return func(c *choice) { c.score = score }
}

// All lists the devices of every platform in the drivers' order, whatever CLKIT_DEVICE says.
func All() ([]*Device, error) {
	platforms, err := Platforms()
	if err != nil {
		return nil, err
	}
	var all []*Device
	for _, p := range platforms {
		all = append(all, p.started().devices...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoDevice, inventory(platforms))
	}
	return all, nil
}

// Best returns the first device of [Select]. Once it has a GPU with a driver of its own,
// it does not start PoCL, Intel's CPU runtime or Oclgrind, unless [RankBy] is given.
func Best(opts ...Option) (*Device, error) {
	list, err := ranked(opts, true)
	if err != nil {
		return nil, err
	}
	return list[0], nil
}

// Select lists the devices that fit CLKIT_DEVICE and the options, leaving out
// those that are unavailable or older than OpenCL 1.2. They come in four groups,
// each by [Device.Throughput]:
//
//  1. GPUs, each through its most direct driver: the vendor's, then Mesa's, then
//     a layer over another interface, such as OpenCLOn12 or clvk.
//  2. The same GPUs through their other drivers.
//  3. CPUs and accelerators.
//  4. Software renderers and simulators, whatever type they claim.
func Select(opts ...Option) ([]*Device, error) { return ranked(opts, false) }

func ranked(opts []Option, onlyBest bool) ([]*Device, error) {
	c := choice{pattern: os.Getenv("CLKIT_DEVICE"), origin: "CLKIT_DEVICE=", onlyBest: onlyBest}
	for _, opt := range opts {
		opt(&c)
	}
	platforms, err := Platforms()
	if err != nil {
		return nil, err
	}
	return c.among(platforms, (*Device).card)
}

func (c *choice) among(platforms []*Platform, cardOf func(*Device) driver.Card) ([]*Device, error) {
	isDirectGPU := func(d *Device) bool { return d.kind == GPU && d.route() == driver.Native }
	isFallback := func(p *Platform) bool { return driver.For(p.name).Fallback }
	candidates := c.candidates(platforms)
	var fitting []*Device
	if c.onlyBest && c.score == nil {
		fitting = c.fitting(slices.DeleteFunc(slices.Clone(candidates), isFallback))
	}
	if !slices.ContainsFunc(fitting, isDirectGPU) {
		fitting = c.fitting(candidates)
	}
	if len(fitting) == 0 {
		return nil, fmt.Errorf("%w%s: %s", ErrNoDevice, c.demands(), inventory(platforms))
	}
	rank(fitting, cardOf)
	if c.score != nil {
		slices.SortStableFunc(fitting, func(a, b *Device) int { return cmp.Compare(c.score(b), c.score(a)) })
	}
	return fitting, nil
}

// candidates leaves out the other platforms if the pattern names one, by its index or its whole name.
func (c *choice) candidates(platforms []*Platform) (named []*Platform) {
	pattern := strings.TrimSpace(c.pattern)
	for i, p := range platforms {
		device, byIndex := strings.CutPrefix(pattern, fmt.Sprint(i, ":"))
		if byIndex && isNumber(device) || pattern != "" && (strings.EqualFold(pattern, p.name) || strings.EqualFold(pattern, driver.For(p.name).Nickname)) {
			named = append(named, p)
		}
	}
	if named == nil {
		return platforms
	}
	return named
}

func (c *choice) fitting(platforms []*Platform) (list []*Device) {
	for _, p := range platforms {
		for _, d := range p.started().devices {
			rejects := func(keep func(*Device) bool) bool { return !keep(d) }
			if d.flaw() == "" && d.matches(c.pattern) && !slices.ContainsFunc(c.filters, rejects) {
				list = append(list, d)
			}
		}
	}
	return list
}

// flaw says why the device is never chosen, or returns "".
func (d *Device) flaw() string {
	if flaw, fix := driver.TooOld(d.platform.name, d.version); flaw != "" {
		return fmt.Sprintf("%s (%s)", flaw, fix)
	}
	if !d.available {
		return "is unavailable"
	}
	return ""
}

func (c *choice) demands() string {
	var demands []string
	if c.pattern != "" {
		demands = append(demands, fmt.Sprintf(" matches %s%q", c.origin, c.pattern))
	}
	if len(c.filters) > 0 {
		demands = append(demands, " passes the filters")
	}
	return strings.Join(demands, " and")
}

func (d *Device) matches(pattern string) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	if slices.Contains([]Type{GPU, CPU, Accelerator, Other}, Type(pattern)) {
		return d.kind == Type(pattern)
	}
	if p, i, ok := strings.Cut(pattern, ":"); ok && isNumber(p) && isNumber(i) {
		return d.index == pattern
	}
	return strings.Contains(strings.ToLower(d.String()+driver.For(d.platform.name).Nickname), pattern)
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// inventory says what there is to choose from, and why a platform offers nothing.
func inventory(platforms []*Platform) string {
	var items []string
	for _, p := range platforms {
		for _, d := range p.started().devices {
			item := fmt.Sprintf("%s is the %s %v", d.index, d.kind, d)
			if flaw := d.flaw(); flaw != "" {
				item += ", which " + flaw
			}
			items = append(items, item)
		}
		if p.failure != nil {
			items = append(items, fmt.Sprintf("%v failed (%v)", p, p.failure))
		}
		if len(p.devices) == 0 {
			hint := cmp.Or(driver.For(p.name).NoDeviceHint, "check that its hardware is present and that you may use it")
			items = append(items, fmt.Sprintf("%v has none (%s)", p, hint))
		}
	}
	return strings.Join(items, "; ")
}
