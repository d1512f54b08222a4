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
		all = append(all, p.devices...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoDevice, inventory(platforms))
	}
	return all, nil
}

// Best returns the first device of [Select].
func Best(opts ...Option) (*Device, error) {
	ranked, err := Select(opts...)
	if err != nil {
		return nil, err
	}
	return ranked[0], nil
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
func Select(opts ...Option) ([]*Device, error) {
	c := choice{pattern: os.Getenv("CLKIT_DEVICE"), origin: "CLKIT_DEVICE="}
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
	var fitting []*Device
	for _, p := range platforms {
		for _, d := range p.devices {
			rejects := func(keep func(*Device) bool) bool { return !keep(d) }
			if d.flaw() == "" && d.matches(c.pattern) && !slices.ContainsFunc(c.filters, rejects) {
				fitting = append(fitting, d)
			}
		}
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
		for _, d := range p.devices {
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
