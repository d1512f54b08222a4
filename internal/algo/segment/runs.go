package segment

import (
	"math"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// ReduceRuns stores the first key and the total of the values of each run of equal keys, as far as they fit, and the number of runs.
func ReduceRuns(c *algo.Call, runs algo.Count, dstKeys, dst, keys, values algo.Buffer, op algo.Op) {
	op, values = Shared(op, values)
	reduceRuns(c, runs, dstKeys, dst, keys, algo.Elements(values), op, false)
}

// RunLengths is ReduceRuns for the runs' lengths.
func RunLengths(c *algo.Call, runs algo.Count, dstKeys, lengths, keys algo.Buffer) {
	reduceRuns(c, runs, dstKeys, lengths, keys, ones(keys), algo.Add(codegen.Unsigned(lengths.Type.Size)), true)
}

func reduceRuns(c *algo.Call, runs algo.Count, dstKeys, dst, keys algo.Buffer, values algo.Expression, op algo.Op, lengths bool) {
	c.Fail(c.Supports(keys.Type))
	heads := fewHeads
	if keys.Len > math.MaxInt32 {
		heads = manyHeads
	}
	r := runsTemplate(c.Target, keys.Type, op, heads, lengths)
	tiles := max(1, algo.CeilDiv(keys.Len, r.Size()))
	launch(c, c.Prepare(r, values), "reduce_runs", r, tiles, heads, runs, dstKeys, dstKeys.Len, dst, dst.Len, keys, keys.Len, op.Identity, values)
}

// ones is an expression that is 1 for each key.
func ones(keys algo.Buffer) algo.Expression {
	keys.Type = compared(keys.Type)
	return algo.Builtin("1", algo.Argument{Name: "x", Buffer: keys})
}

// compared is a type whose values are equal where the key's are.
func compared(key codegen.Scalar) codegen.Scalar {
	if key.Float {
		return key
	}
	return codegen.Unsigned(key.Size)
}

// RunsTemplate describes the program for runs of keys of the given type.
func RunsTemplate(t algo.Target, key codegen.Scalar, op algo.Op) algo.Template {
	return runsTemplate(t, key, op, fewHeads, false)
}

func runsTemplate(t algo.Target, key codegen.Scalar, op algo.Op, heads tally, lengths bool) algo.Template {
	const placeBytes = 2
	r := tiled(t, "runs", op, heads, max(key.Size, op.Type.Computed().Size, 4)+placeBytes, runItemBytes)
	var half, ones string
	if key == codegen.Half {
		half = " HALF_KEYS"
	}
	if lengths {
		ones = " LENGTHS"
	}
	r.Macros += " KEY=" + compared(key).Stored().Name + half + ones
	return r
}
