package signature

import (
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/driver"
)

// unresolved is a parameter whose type is not built in.
type unresolved struct {
	param *Param
	usage usage
}

// sourceTypes is what is known of a source's types, and how to ask for more.
type sourceTypes struct {
	*scope
	answers map[string]int // by question
	probes  []func() probe // without questions, from the cheapest to the one that assumes least

	packs        bool   // a pragma changes how structs are laid out
	incomplete   bool   // the driver read more than the scope shows, so it has to confirm every type
	whyUndefined string // the reason given for a type that is not in the scope
}

// resolve gives the parameters their types. One that nothing explains stays
// Unknown, since an unchecked argument is better than a failed build.
func (c compiler) resolve(code string, params []unresolved) {
	if r, err := c.readSource(code); err == nil {
		params = c.measureParams(r, params)
	}
	// Without reading the source, probes still identify scalars, vectors and arrays, and give sizes.
	driverOnly := &sourceTypes{
		scope: newScope(), answers: map[string]int{}, probes: []func() probe{func() probe { return probe{source: code} }},
		incomplete: true, whyUndefined: "the driver did not confirm clkit's reading of the source",
	}
	for _, u := range c.measureParams(driverOnly, params) {
		u.param.Type.Reason = fallBack("the driver did not compile the questions about it")
	}
}

func (c compiler) readSource(code string) (*sourceTypes, error) {
	tokens, err := c.liveSource(code)
	if err != nil {
		return nil, err
	}
	r := &sourceTypes{scope: newScope(), answers: map[string]int{}, whyUndefined: "clkit did not find its definition"}
	o := &outliner{expander: newExpander(tokens)}
	for statement, ok := o.statement(); ok; statement, ok = o.statement() {
		r.declare(statement)
	}
	includes := slices.ContainsFunc(tokens, isInclude)
	if includes {
		r.whyUndefined = "it is defined in a header that only the driver reads"
	}
	r.packs, r.incomplete = o.packs, includes || o.exhausted() || c.mayChangeTypes()
	var mayBeMacro func(string) bool
	if !r.incomplete {
		mayBeMacro = func(word string) bool { return o.macros[word] != nil }
	}
	r.probes = []func() probe{
		func() probe { return probe{source: o.outline(), mayBeMacro: mayBeMacro, typesOnly: !includes} },
		func() probe { return probe{source: code, mayBeMacro: mayBeMacro} },
	}
	return r, nil
}

// mayChangeTypes looks among the flags, and those that the driver takes from the
// environment, for the likes of -D and -fpack-struct.
func (c compiler) mayChangeTypes() bool {
	flags := strings.Fields(c.flags)
	for _, value := range driver.Of(c.device).Settings() {
		flags = append(flags, strings.Fields(value)...)
	}
	return slices.ContainsFunc(flags, func(flag string) bool {
		return len(flag) > 1 && flag[0] == '-' && !strings.HasPrefix(flag, "-cl-") && !strings.Contains("wWIOg", flag[1:2])
	})
}

// measureParams alternates between measuring and probing, as one answer can raise
// another question. It returns the parameters whose questions no probe answered.
func (c compiler) measureParams(r *sourceTypes, params []unresolved) []unresolved {
	for {
		m := newMeasurer(r)
		params = slices.DeleteFunc(params, func(u unresolved) bool {
			t := m.parameter(u.param.Type.Name, u.usage)
			if t == unanswered {
				return false
			}
			if u.param.Type = t; t.Kind == Sampler {
				u.param.Space, u.param.Access = Private, ReadWrite
			}
			return true
		})
		if len(params) == 0 || !c.answer(r, m.questions) {
			return params
		}
	}
}

// answer drops each probe that fails, and reports false when none is left.
func (c compiler) answer(r *sourceTypes, questions []string) bool {
	var prelude string
	if slices.ContainsFunc(questions, func(q string) bool { return strings.Contains(q, probePrefix) }) {
		prelude = defineClasses(r.structs)
	}
	for ; len(r.probes) > 0; r.probes = r.probes[1:] {
		p := r.probes[0]()
		p.prelude, p.questions = prelude, questions
		if values, err := c.evaluate(p); err == nil {
			for i, q := range questions {
				r.answers[q] = values[i]
			}
			return true
		}
	}
	return false
}
