// Package algo is what the algorithms of package kernels share. Each folder below
// it is a family of algorithms, with its plan in Go beside its OpenCL C. The folder
// block holds the warp and work-group code that several of them include.
//
// A family enqueues launches on a [Call]. It shapes them for the call's [Target],
// and names their code as a [Program], which is built on first use. A [Template]
// is a program with generated code before it, such as a caller's expression.
//
// A call keeps its first error and from then on does nothing, so a family checks
// [Call.Err] only before it relies on a value from the device.
package algo
