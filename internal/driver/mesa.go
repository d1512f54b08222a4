package driver

import "regexp"

// linuxVersion is what Mesa's Radeon drivers put in a device's name, as in
// "AMD Radeon RX 6600 (radeonsi, navi23, ACO, DRM 3.57, 6.8.0-117-generic)".
var linuxVersion = regexp.MustCompile(`, DRM [\d.]+(, | / )[^,)]+|DRM [\d.]+(, | / )[^,)]+(, )?`)

// StableName returns a device's name without what changes when the code does not.
func (t Traits) StableName(name string) string {
	if !t.namesLinuxVersion {
		return name
	}
	return linuxVersion.ReplaceAllString(name, "")
}
