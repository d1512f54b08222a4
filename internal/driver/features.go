package driver

import "github.com/clkit/clkit/internal/cl"

// Features is what a device offers to kernels beyond OpenCL 1.2. The zero value
// suits any device, and selects the portable code.
type Features struct {
	// WarpPTX is set where inline PTX works, with the warp-wide instructions of Volta.
	WarpPTX bool
	// ForwardProgress is set where a work-group that has started keeps running,
	// so that a later one may wait for it.
	ForwardProgress bool
}

// FeaturesOf asks the driver.
func FeaturesOf(d cl.Device) Features {
	const volta = 7
	if !Of(d).ExportsPTX {
		return Features{}
	}
	major, _ := cl.Value[uint32](d.Info(cl.DeviceComputeMajorNV))
	return Features{WarpPTX: major >= volta, ForwardProgress: major >= volta}
}
