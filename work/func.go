package work

import "github.com/clkit/clkit/internal/codegen"

// Func is a Go function of numbers, with the signature F, as packages kernels and array take it.
// clcache gen declares one for each function that is marked:
//
//	//clkit:func
//	func softplus(x float32) float32 { return work.Log1p(work.Exp(x)) }
//
//	y := array.MapFunc(softplusFunc, x)
type Func[F any] codegen.FuncRef
