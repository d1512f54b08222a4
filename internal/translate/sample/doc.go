// Package sample has Go kernels that the tests run both on a device and as Go.
package sample

import "github.com/clkit/clkit/work"

//go:generate go run ../../../cmd/clcache gen language.go panics.go groups.go floats.go doubles.go wide.go funcs.go -o sample_cl.go

// Host has the Go functions of the kernels that take and give integers.
var Host = map[string]func(it work.Item, out, in []int64){
	"integers": integers, "library": library, "tables": tables, "values": values, "order": order, "control": control,
	"closures": closures, "dot": dot, "collectives": collectives, "rounds": rounds, "countWide": countWide,
}

// The Go functions of the other kernels.
var (
	Layout, Ids              = layout, ids
	Exactly, Nearly, Precise = exactly, nearly, precise
	Fail, Strides            = fail, strides
	Stumble, Count           = stumble, count
)
