package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/internal/driver"
	"github.com/clkit/clkit/internal/errs"
)

func wouldCompile(src *resolved, d *device, why string) error {
	return fmt.Errorf("%s on %v: %w, and %s", src.label, d, errs.ErrWouldCompile, why)
}

// whyMissed is for a source that has a key. It may read the whole cache.
func (b *Builder) whyMissed(d *device, src *resolved, rejection error) string {
	if rejection != nil {
		return fmt.Sprint("the driver rejected the entry: ", rejection)
	}
	explanation, err := b.Cache.Explain(b.Lifetime, src.label, src.inputsFor(d))
	if err != nil {
		return err.Error()
	}
	return explanation.String()
}

// mayLoadBinary refuses, in a strict context, a binary that the driver compiles as it loads it.
func (b *Builder) mayLoadBinary(p *Program) error {
	if _, compiles := b.Traits.Exporter.(driver.Assembler); compiles && b.Strict {
		return wouldCompile(p.source, p.device, "the entry has "+cmp.Or(p.entry.Note, "no machine code")+", so the driver would compile it")
	}
	return nil
}

// variants lists what launches have compiled, where a strict context must watch for that.
func (p *Program) variants() []string {
	if lister, ok := p.builder.Traits.Exporter.(driver.VariantLister); ok && p.builder.Strict && p.Key != (cache.Key{}) {
		return lister.Variants(p.forDriver())
	}
	return nil
}

// checkVariants notes the compiles that a program's launches have caused, for Close to report.
func (p *Program) checkVariants() {
	late := slices.DeleteFunc(p.variants(), func(v string) bool { return slices.Contains(p.loadedVariants, v) })
	if b := p.builder; len(late) > 0 && p.Launched.Load() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.lateCompiles = errors.Join(b.lateCompiles, wouldCompile(p.source, p.device,
			"the driver has compiled "+strings.Join(late, ", ")+" at a launch; record one with that size of work-group"))
	}
}
