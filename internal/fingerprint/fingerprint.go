// Package fingerprint describes a device for cache keys, as it is described today
// and as earlier releases did. What differs by vendor comes from package driver,
// which cannot import the types of cache and devices.
package fingerprint

import (
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/driver"
)

// All returns the device's fingerprint and then, if that is another, the one that
// earlier releases gave it. Their entries are still right: Intel's driver itself
// refuses or rebuilds a binary of another generation.
//
// Both have today's settings. An entry that was stored without one of them in its
// key may have been built without it.
func All(d *devices.Device) []cache.Fingerprint {
	p, id, vendor := d.Platform(), cl.Device(d.Handle()), driver.For(d.Platform().Name())
	// This is the fingerprint of the first release. Changing it would orphan users' entries.
	former := cache.Fingerprint{
		Platform: p.Name(), PlatformVersion: p.Version(),
		Device: d.Name(), DeviceVersion: d.Version(), Driver: d.DriverVersion(), Settings: vendor.Settings(),
		Traits: map[string]string{
			"address bits": strconv.Itoa(d.Limits().AddressBits), "byte order": d.ByteOrder().String(),
			"extensions": strings.Join(d.Extensions(), " "), "os": runtime.GOOS, "arch": runtime.GOARCH,
		},
	}
	driver.FirstTraits(former.Traits, id, d.Type() == devices.CPU, d.HasExtension)

	current := former
	current.Device, current.Traits = vendor.StableName(d.Name()), maps.Clone(former.Traits)
	driver.LaterTraits(current.Traits, id, d.Type() == devices.GPU, d.HasExtension)
	return slices.CompactFunc([]cache.Fingerprint{current, former}, func(a, b cache.Fingerprint) bool { return a.Digest() == b.Digest() })
}

// Of returns the device's part of a cache key.
func Of(d *devices.Device) cache.Fingerprint { return All(d)[0] }

// Former returns the fingerprint that earlier releases gave the device, and whether that is another.
func Former(d *devices.Device) (cache.Fingerprint, bool) {
	all := All(d)
	return all[len(all)-1], len(all) > 1
}
