package devices

import (
	"cmp"
	"slices"

	"github.com/clkit/clkit/internal/driver"
)

// The groups of [Select], best first.
const (
	directGPU = iota
	indirectGPU
	notGPU
	emulated
)

// rank sorts devices as [Select] describes. Throughput cannot choose between two
// drivers of one card: ROCm counts a recent Radeon's compute units in pairs, and Mesa singly.
func rank(list []*Device, cardOf func(*Device) driver.Card) {
	groups := map[*Device]int{} // directGPU for a device that is not in it
	for _, d := range list {
		moreDirect := func(other *Device) bool {
			return other.kind == GPU && other.route() < d.route() && cardOf(other).MayBe(cardOf(d))
		}
		switch {
		case d.route() == driver.Emulated:
			groups[d] = emulated
		case d.kind != GPU:
			groups[d] = notGPU
		case slices.ContainsFunc(list, moreDirect):
			groups[d] = indirectGPU
		}
	}
	slices.SortStableFunc(list, func(a, b *Device) int {
		return cmp.Or(cmp.Compare(groups[a], groups[b]), cmp.Compare(b.Throughput(), a.Throughput()))
	})
}

func (d *Device) route() driver.Route { return driver.RouteOf(d.platform.name, d.name, d.kind == GPU) }

func (d *Device) card() driver.Card { return driver.CardOf(d.handle) }
