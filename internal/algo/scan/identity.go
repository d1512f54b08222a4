package scan

import (
	"math"
	"reflect"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// Exclusive is an exclusive scan that refuses an identity which would change the results that follow it.
// For a caller's own operator it waits for the device.
func Exclusive(c *algo.Call, dst, src algo.Buffer, op algo.Op) {
	e := algo.Elements(src)
	if op.Lanewise || src.Len == 0 {
		Scan(c, dst, e, op, true)
		return
	}
	_, p := prepare(c, dst, e, op)
	trial := c.Scratch(op.Type.Computed(), 3)
	c.Launch(p, "try_identity", compute.Grid(1), trial, op.Identity, e)
	// One wait serves both, unless the scan would overwrite its source.
	inPlace := dst.Overlaps(src)
	if inPlace {
		judgeIdentity(c, trial, op.Identity)
	}
	if Scan(c, dst, e, op, true); !inPlace {
		judgeIdentity(c, trial, op.Identity)
	}
}

// judgeIdentity waits for the results of the kernel in identity.h.
func judgeIdentity(c *algo.Call, trial algo.Buffer, identity algo.Value) {
	results, t := algo.Value(algo.Download[byte](c, trial)), trial.Type
	first, without, with := results.Number(t), results[t.Size:].Number(t), results[2*t.Size:].Number(t)
	differ := with != without
	if t.Float {
		const rounding = 1e-4 // an operator may round several times
		a, b := reflect.ValueOf(with).Float(), reflect.ValueOf(without).Float()
		differ = math.Abs(a-b) > rounding*min(math.Abs(a), math.Abs(b))
	}
	if differ {
		c.Fail(algo.Invalid("%v is no identity of the operator, as it changes the first element, %v; "+
			"set Op.Identity to a value that changes none", identity.Number(t), first))
	}
}
