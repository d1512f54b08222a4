// Package signature reads the signatures of a built program's kernels, with
// typedefs resolved and structs laid out as the device has them, stores them
// compactly, and checks Go types against them.
//
// # Resolving names
//
// A driver reports a parameter's type as it was declared, such as "real_t*", so
// Read follows the name through the source, in four steps:
//
//  1. Branches (branch.go). A conditional can test macros that only the driver
//     knows, so a probe of the directives alone tells which branches it takes.
//  2. Macros (expand.go). The source's own are expanded in those branches.
//  3. Declarations (outline.go, declaration.go). Typedefs and structs are parsed.
//  4. Layout (measure.go). Scalars, vectors, and arrays and structs of them have
//     the layout that OpenCL C prescribes, packed or aligned if need be. The rest,
//     such as an enumeration's size or a wide vector's place, are questions for another
//     probe: the source without its function bodies, plus constant expressions.
//
// So a source with plain types and no conditionals needs no probe. A type that
// these steps cannot explain is Opaque or Unknown, and is in [Set.Warnings].
//
// # Encoding
//
// The encoding is part of the cache's on-disk format. A number is an unsigned
// varint as in encoding/binary. A string, and a record in braces, is its length
// as a number followed by its bytes. A list in brackets is its count followed
// by its items.
//
//	set    = version [ name kernel ] [ warning ]   names ascend; version is 1
//	kernel = { flags x y z [ type ] [ param ] }
//	type   = { name kind flags size len elem [ field ] reason }
//	field  = { name offset ref }
//	param  = { name space access flags ref }
//
// x, y and z are the required work-group size. A ref counts from 1 in the
// kernel's list of types, and a type refers only to earlier ones; elem is a ref
// or 0. kind, space and access are the values of this package's constants. The
// flags are 1 (Known) for a kernel, 1 (Enum) and 2 (FallBack) for a type, and
// 1 (Pointer) and 2 (Const) for a param. The list of warnings and the reason may
// be absent.
//
// A later writer may append to any record or to the set, and may add flags and
// kinds, without changing the version: a reader skips what it does not know,
// and takes a new kind as Unknown.
package signature
