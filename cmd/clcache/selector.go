package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cache/s3"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/driver"
)

// cacheOptions apply wherever a command builds or copies entries, in workers too.
func cacheOptions() []cache.Option { return []cache.Option{s3.FromEnv()} }

// withCache makes a RunE of work that needs the cache, and no driver.
func withCache(work func(cmd *cobra.Command, args []string, c *cache.Cache) error, opts ...cache.Option) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := cache.Open(append(cacheOptions(), opts...)...)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd, args, c), c.Close())
	}
}

// A selector chooses entries by flags and ids. An entry must fit every kind of
// condition that is given, and one value of each kind.
type selector struct {
	names, devices, versions []string
	olderThan                age
	keys                     map[cache.Key]bool
}

// addFlags also has cmd complete its arguments as ids.
func (s *selector) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&s.names, "name", nil, "only entries with this `NAME`")
	f.StringArrayVar(&s.versions, "kernel-version", nil, "only entries with this `VERSION`")
	f.StringArrayVar(&s.devices, "device", nil, "only entries for this `DEVICE`, as in CLKIT_DEVICE")
	f.Var(&s.olderThan, "older-than", "only entries unused for this `AGE`, such as 12h, 30d or 2w")
	cmd.ValidArgsFunction = completeIDs
	completeFlag(cmd, "name", completeNames)
	completeFlag(cmd, "device", completeCachedDevices)
}

// resolve checks the flags and adds the entries that ids name. Call it before matches.
func (s *selector) resolve(ctx context.Context, c *cache.Cache, ids []string, layered ...*cache.Entry) error {
	// An unset shell variable must not select everything.
	if slices.ContainsFunc(slices.Concat(s.names, s.devices, ids), func(v string) bool { return strings.TrimSpace(v) == "" }) {
		return usagef("a name, device or id is empty")
	}
	if err := s.lookUpDevices(); err != nil {
		return err
	}
	// Find reads every name's record, so several ids share one listing.
	var all []cache.Key
	if len(ids) > 1 {
		for info, err := range c.List(ctx) {
			if info.Key == (cache.Key{}) {
				return err
			}
			all = append(all, info.Key)
		}
	}
	s.keys = map[cache.Key]bool{}
	for _, id := range ids {
		key, found := onlyKey(all, strings.ToLower(id))
		if !found {
			info, err := c.Find(ctx, id)
			if e := findLayered(layered, id); e != nil && errors.Is(err, cache.ErrMiss) {
				info = e.Info
			}
			if key = info.Key; key == (cache.Key{}) { // a damaged entry has a key, and can be selected
				return err
			}
		}
		s.keys[key] = true
	}
	return nil
}

// onlyKey returns the key that starts with prefix, if exactly one of the sorted keys does.
func onlyKey(keys []cache.Key, prefix string) (cache.Key, bool) {
	at, _ := slices.BinarySearchFunc(keys, prefix, func(k cache.Key, prefix string) int { return strings.Compare(k.String(), prefix) })
	starts := func(i int) bool { return i < len(keys) && strings.HasPrefix(keys[i].String(), prefix) }
	if !starts(at) || starts(at+1) {
		return cache.Key{}, false
	}
	return keys[at], true
}

// kindOrIndex matches the forms of CLKIT_DEVICE that only a driver can answer.
var kindOrIndex = regexp.MustCompile(`^(?i:gpu|cpu|accelerator|other|\d+:\d+)$`)

// lookUpDevices replaces each kind and index by the names of the devices that are present.
func (s *selector) lookUpDevices() error {
	var names []string
	for _, pattern := range s.devices {
		if !kindOrIndex.MatchString(pattern) {
			names = append(names, pattern)
			continue
		}
		present, err := devices.Select(devices.Matching(pattern))
		if err != nil {
			return fmt.Errorf("--device %s: %w; part of a name needs no driver", pattern, err)
		}
		for _, d := range present {
			names = append(names, d.String())
		}
	}
	s.devices = names
	return nil
}

// empty reports whether there is no condition, so that every entry matches.
func (s *selector) empty() bool {
	return len(s.names)+len(s.devices)+len(s.versions)+len(s.keys) == 0 && s.olderThan.text == ""
}

func (s *selector) matches(info cache.Info) bool {
	f := info.Inputs.Fingerprint
	return (len(s.keys) == 0 || s.keys[info.Key]) &&
		oneOf(s.versions, func(v string) bool { return v == info.Inputs.Version && f.Device != "" }) &&
		oneOf(s.names, func(name string) bool {
			return name == info.Name() || slices.ContainsFunc(info.Names, func(r cache.Ref) bool { return r.Name == name })
		}) &&
		oneOf(s.devices, func(part string) bool {
			return f.Device != "" && strings.Contains(strings.ToLower(deviceOf(f)+driver.For(f.Platform).Nickname), strings.ToLower(part))
		}) &&
		(s.olderThan.text == "" || time.Since(info.LastUsed) >= s.olderThan.length)
}

func oneOf[T any](values []T, fits func(T) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, fits)
}

// deviceOf spells a fingerprint's device as devices.Device.String does.
func deviceOf(f cache.Fingerprint) string {
	if f.Device == "" {
		return ""
	}
	return fmt.Sprintf("%s (%s)", f.Device, f.Platform)
}

const day = 24 * time.Hour

// age is a flag for a length of time that may be in days or weeks.
type age struct {
	text   string
	length time.Duration
}

var agePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)([smhdw])$`)

func (a *age) Set(text string) error {
	match := agePattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("want a number and one of s, m (minutes), h, d and w, such as 30d")
	}
	n, _ := strconv.ParseFloat(match[1], 64) // out of range gives infinity
	n *= float64(map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}[match[2]])
	if n >= math.MaxInt64 {
		return errors.New("want less than 292 years")
	}
	*a = age{text, time.Duration(n)}
	return nil
}

func (a *age) String() string { return a.text }
func (a *age) Type() string   { return "age" }
