package cache

import (
	"testing"

	"github.com/clkit/clkit/internal/testfs"
)

func layerOf(t *testing.T, entries ...*Entry) Option {
	return Layer(with(t, open(t), entries...).Dir())
}

func TestLookupOrder(t *testing.T) {
	e, pending := variant("A", "v1", Binary), variant("A", "v1", Pending)
	remote := Remote(storeOf(t, e))
	for name, test := range map[string]struct {
		c     *Cache
		tier  Tier
		state State
	}{
		"disk first":           {with(t, open(t, bundleOf(t, e), remote, trustUs), e), TierDisk, Binary},
		"layer":                {open(t, layerOf(t, e), bundleOf(t, e), remote), TierDisk, Binary},
		"bundle":               {open(t, remote, bundleOf(t, e), layerOf(t, e)), TierBundle, Binary},
		"past pending entries": {with(t, open(t, layerOf(t, pending), remote, trustUs, longTimeout), pending), TierRemote, Binary},
		"only a pending one":   {open(t, layerOf(t, pending), Remote(newStore()), longTimeout), TierDisk, Pending},
		"off":                  {open(t, Off, layerOf(t, e), remote, bundleOf(t, e)), TierBundle, Binary},
	} {
		got, tier, err := test.c.Lookup(t.Context(), e.Inputs)
		ok(t, err)
		equal(t, name+": tier", tier, test.tier)
		equal(t, name+": state", got.State, test.state)
	}
	_, _, err := open(t, Off, layerOf(t, e), remote, trustUs).Lookup(t.Context(), e.Inputs)
	wantErr(t, err, ErrMiss, errOff)
}

func TestNamesNeverLeadToOlderCode(t *testing.T) {
	old, newer := variant("A", "v1", Binary), variant("B", "v2", Binary)
	wantName(t, with(t, open(t, bundleOf(t, variant("A", "v2", Binary))), old), "A", "v2 for A", TierBundle)
	wantName(t, with(t, open(t, bundleOf(t, newer)), old), "A", "v2", TierBundle)
	wantName(t, with(t, open(t, layerOf(t, old)), newer), "A", "v2", TierDisk)
	wantName(t, open(t, bundleOf(t, old, newer)), "C", "v2", TierBundle)
	wantName(t, open(t, bundleOf(t, newer, old)), "C", "v1", TierBundle)

	bare := newer.Clone()
	bare.SetPart(PartSource, nil)
	c := with(t, open(t, bundleOf(t, bare), layerOf(t, old), Remote(storeOf(t, old)), trustUs, AllowUnsigned(), NoUpload(), longTimeout), old)
	_, _, err := c.LookupName(t.Context(), blurName, deviceNamed("A"))
	wantText(t, err, "the bundles cover B")

	// A lower tier may supply the source that the bundle names.
	wantName(t, with(t, open(t, bundleOf(t, bare)), variant("C", "v2", Binary)), "A", "v2", TierDisk)
}

func TestNamesPreferAFinishedEntry(t *testing.T) {
	mine, other := variant("A", "v1", Binary), variant("B", "v1", Binary)
	c := open(t, bundleOf(t, other))
	ok(t, c.Put(mine))
	wantName(t, c, "A", "v1 for A", TierDisk)
	wantName(t, with(t, open(t, Remote(storeOf(t, mine)), trustUs, longTimeout), variant("A", "v1", Pending)), "A", "v1 for A", TierRemote)
	wantName(t, with(t, open(t, bundleOf(t, mine)), variant("A", "v1", Ready)), "A", "v1 for A", TierDisk)
}

func TestLayerMustBeTrusted(t *testing.T) {
	e := variant("A", "v1", Binary)
	shared := with(t, openSync(t), e)
	ok(t, testfs.Expose(shared.Dir()))
	var log logBuffer
	_, _, err := open(t, Layer(shared.Dir()), log.option()).Lookup(t.Context(), e.Inputs)
	wantErr(t, err, ErrMiss, ErrUntrusted)
	equal(t, "warnings", log.warnings(), 1)
	wantName(t, open(t, Layer(shared.Dir()), AllowShared()), "A", "v1 for A", TierDisk)

	_, err = open(t, Dir(shared.Dir()), Remote(newStore()), SignWith(ours)).Push(t.Context(), nil)
	wantErr(t, err, ErrUntrusted)
}
