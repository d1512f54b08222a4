// Package signature reads the signatures of a built program's kernels, with
// typedefs resolved and structs laid out as the device has them, stores them
// compactly, and checks Go types against them.
//
// # Resolving names
//
// A driver reports a parameter's type as it was declared, such as "real_t*".
// What that means can depend on macros that only the driver knows, so Read asks
// the driver: it compiles a probe, which is the source without its function
// bodies plus constant expressions about the types. Go finds only the names of
// structs and fields. A program whose parameters all have built-in types needs
// no probe.
//
// # Encoding
//
// The encoding is part of the cache's on-disk format. A number is an unsigned
// varint as in encoding/binary. A string, and a record in braces, is its length
// as a number followed by its bytes. A list in brackets is its count followed
// by its items.
//
//	set    = version [ name kernel ]        names ascend; version is 1
//	kernel = { flags x y z [ type ] [ param ] }
//	type   = { name kind flags size len elem [ field ] }
//	field  = { name offset ref }
//	param  = { name space access flags ref }
//
// x, y and z are the required work-group size. A ref counts from 1 in the
// kernel's list of types, and a type refers only to earlier ones; elem is a ref
// or 0. kind, space and access are the values of this package's constants. The
// flags are 1 (Known) for a kernel, 1 (Enum) for a type, and 1 (Pointer) and
// 2 (Const) for a param.
//
// A later writer may append to any record or to the set, and may add flags and
// kinds, without changing the version: a reader skips what it does not know,
// and takes a new kind as Unknown.
package signature
