package algo

import "github.com/clkit/clkit/internal/tune"

// A TunableTemplate tunes the tiling of all templates of one file that have 32-bit
// elements, whatever their expressions, by timing one plain template among them.
// Its macros only record the choice, which reaches the kernels in the prelude.
type TunableTemplate struct {
	Tunable
	untunedTiling Tiling
}

// TunableTemplate makes r's tiling tunable, with the given numbers of steps beside its own.
func (t Target) TunableTemplate(name string, r Template, e Expression, steps ...int) TunableTemplate {
	// No group is larger than the default, since a caller's expression may need more registers.
	params := []tune.Param{Param("TUNED_STEPS", r.Steps, steps...), Param("TUNED_GROUP", r.Group, max(r.Group/2, 1))}
	return TunableTemplate{Tunable{name, t.Program(r, e), params}, r.Tiling}
}

type tunableTemplateKey struct {
	device uintptr
	path   Path
	file   string
}

// TunedTemplate returns r with the tiling that won for its file, if one did. A CPU's tiles follow from its caches, and are not tuned.
func (c *Call) TunedTemplate(r Template, describe func(Target) TunableTemplate) Template {
	if c.Path == CPUPath || r.Type.Size != 4 || r.Lanes != 4 {
		return r
	}
	t, ok := c.space.tunables.get(c, forGood, tunableTemplateKey{c.Device.Handle(), c.Path, r.File}, func() (*TunableTemplate, error) {
		return new(describe(c.Target)), nil
	})
	if ok && r.Tiling == t.untunedTiling {
		_, choice := c.Tuned(t.Tunable)
		r.Group, r.Steps = choice["TUNED_GROUP"], choice["TUNED_STEPS"]
	}
	return r
}
