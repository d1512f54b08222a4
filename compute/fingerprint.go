package compute

import (
	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/fingerprint"
)

// Fingerprint returns the device's part of a cache key.
func Fingerprint(d *devices.Device) cache.Fingerprint { return fingerprint.Of(d) }
