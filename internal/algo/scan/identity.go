package scan

import (
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// AfterIdentity is an exclusive scan that refuses an identity which would change the results that follow it.
func AfterIdentity[T algo.Number](c *algo.Call, dst, src *compute.Buffer[T], op algo.Op[T]) error {
	_, p, err := prepare(c, op)
	if err != nil {
		return err
	}
	trial, err := algo.Scratch[T](c, 3)
	if err != nil {
		return err
	}
	if err := c.Launch(p, "try_identity", compute.Grid(1), trial, src, op.Identity); err != nil {
		return err
	}
	// One wait serves both, unless the scan would overwrite its source.
	steps := []func() error{
		func() error { return Enqueue(c, dst, src, op, true) },
		func() error { return judgeIdentity(c, trial, op.Identity) },
	}
	if dst.Overlaps(src) {
		steps[0], steps[1] = steps[1], steps[0]
	}
	if err := steps[0](); err != nil {
		return err
	}
	return steps[1]()
}

// judgeIdentity waits for the results of the kernel in identity.h.
func judgeIdentity[T algo.Number](c *algo.Call, trial *compute.Buffer[T], identity T) error {
	results, err := algo.Download(c, trial)
	if err != nil {
		return err
	}
	first, without, with := results[0], results[1], results[2]
	differ := with != without
	if algo.TypeOf[T]().Float {
		const rounding = 1e-4 // an operator may round several times
		a, b := float64(with), float64(without)
		differ = math.Abs(a-b) > rounding*min(math.Abs(a), math.Abs(b))
	}
	if differ {
		return algo.Invalid("%v is no identity of the operator, as it changes the first element, %v; "+
			"set Op.Identity to a value that changes none", identity, first)
	}
	return nil
}
