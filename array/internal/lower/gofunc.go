package lower

import (
	"fmt"
	"strings"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
)

// lanewise calls a Go function for each live lane, since it may panic or never end on what the others hold. Those get the first's result.
const lanewise = `static inline %[2]s %[1]s(%[4]sint live, Check check) {
    union { %[2]s all; %[3]s at[LANES]; } r = {0};
    %[5]slong panic[3] = {0};
    if (live >= LANES) for (int k = 0; k < LANES; k++) r.at[k] = %[6]s;
    else for (int k = 0; k < LANES; k++) r.at[k] = k < live ? %[6]s : r.at[0];
    if (panic[0]) report_panic(check, 0, panic);
    return r.all;
}`

// goCall returns the code that applies v's Go function to arguments.
func (w *writer) goCall(v *schedule.Value, live string, args ...string) string {
	var params, lanes, call strings.Builder
	for i := range args {
		t := v.Args[min(i, len(v.Arguments())-1)].Type // an operator has one argument
		fmt.Fprintf(&params, "%s a%d, ", w.typeName(t), i)
		fmt.Fprintf(&lanes, "const union { %s all; %s at[LANES]; } x%d = {a%[3]d};\n    ", w.typeName(t), register(t).Name, i)
		fmt.Fprintf(&call, "x%d.at[k], ", i)
	}
	one := v.Func.ID + "(" + call.String() + "panic)"
	if v.Type == graph.Bool {
		one = "(" + one + " ? TRUE : 0)"
	}
	name := fmt.Sprint("apply", w.ids[v])
	w.prelude = appendOnce(w.prelude, v.Func.Definition())
	w.prelude = appendOnce(w.prelude, fmt.Sprintf(lanewise, name, w.typeName(v.Type), register(v.Type).Name, &params, &lanes, one))
	check := "(Check){0}"
	if v.Func.Explain != nil {
		check = w.openCheck(v)
	}
	return fmt.Sprintf("%s(%s, %s, %s)", name, strings.Join(args, ", "), live, check)
}
