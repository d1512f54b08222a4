package driver

import "github.com/clkit/clkit/internal/cl"

// A Card identifies the hardware behind a device. Drivers name one card differently.
type Card struct {
	Vendor  uint32 // the PCI vendor ID
	Located bool   // the driver gives the rest
	// The PCI address lacks its domain, which AMD's query does not give.
	Bus, Slot uint8
}

// CardOf asks the driver.
func CardOf(d cl.Device) Card {
	const pciBusInfoKHR, topologyAMD, topologyIsPCI = 0x410F, 0x4037, 1
	vendor, _ := cl.Value[uint32](d.Info(cl.DeviceVendorID))
	if pci, err := cl.Value[struct{ Domain, Bus, Slot, Function uint32 }](d.Info(pciBusInfoKHR)); err == nil {
		return Card{vendor, true, uint8(pci.Bus), uint8(pci.Slot)}
	}
	type topology struct {
		Type                uint32
		_                   [17]byte
		Bus, Slot, Function uint8
	}
	if pci, err := cl.Value[topology](d.Info(topologyAMD)); err == nil && pci.Type == topologyIsPCI {
		return Card{vendor, true, pci.Bus, pci.Slot}
	}
	return Card{Vendor: vendor}
}

// MayBe reports whether nothing tells the two cards apart.
func (c Card) MayBe(other Card) bool {
	return c.Vendor == other.Vendor && (!c.Located || !other.Located || c == other)
}
