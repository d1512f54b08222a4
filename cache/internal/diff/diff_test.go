package diff

import (
	"slices"
	"testing"

	"github.com/clkit/clkit/cache/internal/format"
)

func TestAnotherDeviceIsFartherThanAFewEdits(t *testing.T) {
	old := format.Inputs{Version: "1", Options: []string{"-DN=1"}, Fingerprint: format.Fingerprint{Device: "A", Driver: "1"}}
	edited, moved := old, old
	edited.Version, edited.Options, edited.Source = "2", []string{"-DN=2"}, format.Digest{1}
	moved.Fingerprint.Device, moved.Fingerprint.Driver = "B", "2"
	near, far := Inputs(old, edited), Inputs(old, moved)
	if !slices.Equal(near.Reasons, []string{"source changed", "version 1 → 2", "option -DN: 1 → 2"}) ||
		!slices.Equal(far.Reasons, []string{"device A → B"}) || near.Distance >= far.Distance {
		t.Errorf("got %v and %v", near, far)
	}
}

func TestOnlyAProcessorsNameLosesItsPrefix(t *testing.T) {
	for trait, want := range map[string]bool{"cpu_features": true, "arch": false} {
		traits := map[string]string{trait: "x"}
		f, g := format.Fingerprint{Device: "threads-v1-Model 9", Traits: traits}, format.Fingerprint{Device: "cpu-v2-Model 9", Traits: traits}
		if got := SameHardware(f, g); got != want {
			t.Errorf("with the trait %s, SameHardware = %v", trait, got)
		}
	}
}
