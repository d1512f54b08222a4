package selftest

import (
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/driver"
)

// A Report is the outcome of [Run]. It holds no user name, host name or home
// directory, but its strings are otherwise raw.
type Report struct {
	Clkit     string   `json:"clkit"`
	Go        string   `json:"go"`
	OS        string   `json:"os"`
	Arch      string   `json:"arch"`
	OSRelease string   `json:"os_release"`
	Devices   []Device `json:"devices"`
	Seconds   float64  `json:"seconds"`
	// Error says why there is no device, or that the run was interrupted.
	Error string `json:"error,omitempty"`
}

// A Device is a device and its results.
type Device struct {
	Index           string            `json:"index"`
	Name            string            `json:"name"`
	Type            devices.Type      `json:"type"`
	Vendor          string            `json:"vendor"`
	Platform        string            `json:"platform"`
	PlatformVersion string            `json:"platform_version"`
	Version         string            `json:"version"`
	Driver          string            `json:"driver"`
	Limits          devices.Limits    `json:"limits"`
	Extensions      []string          `json:"extensions"`
	Settings        map[string]string `json:"settings,omitempty"` // the variables that change the driver's code
	Checks          []Result          `json:"checks"`
}

func describe(d *devices.Device) Device {
	p := d.Platform()
	return Device{
		Index: d.Index(), Name: d.Name(), Type: d.Type(), Vendor: d.Vendor(), Platform: p.Name(), PlatformVersion: p.Version(),
		Version: d.Version(), Driver: d.DriverVersion(), Limits: d.Limits(), Extensions: d.Extensions(),
		Settings: driver.For(p.Name()).Settings(),
	}
}

func (d *Device) redact(private redactor) {
	for _, text := range []*string{&d.Name, &d.Vendor, &d.Platform, &d.PlatformVersion, &d.Version, &d.Driver} {
		*text = private.redact(*text)
	}
	for name, value := range d.Settings {
		d.Settings[name] = private.redact(value)
	}
}

// A Status is how a check ended.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip" // the device has no float64
)

// A Result is the outcome of one check.
type Result struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Seconds float64 `json:"seconds"`
	Message string  `json:"message,omitempty"` // the first wrong value, or another reason
	Log     string  `json:"log,omitempty"`     // the compiler's
	Output  string  `json:"output,omitempty"`  // what the driver printed in a check that failed
}

func (r *Result) redact(private redactor) {
	r.Message, r.Log, r.Output = private.redact(r.Message), private.redact(r.Log), private.redact(r.Output)
}
