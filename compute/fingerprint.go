package compute

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/fingerprint"
)

// Fingerprint returns the device's part of a cache key.
func Fingerprint(d *devices.Device) cache.Fingerprint { return fingerprint.Of(d) }

// ID identifies the devices and their drivers. It is the same in every process
// for as long as they would compile the same code.
func (c *Context) ID() string {
	var digests []byte
	for _, d := range c.core.devices {
		digest := d.fingerprint.Digest()
		digests = append(digests, digest[:]...)
	}
	sum := sha256.Sum256(digests)
	return hex.EncodeToString(sum[:8])
}
