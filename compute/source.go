package compute

import "io/fs"

// Source describes a program. Set one of File, Code and SPIRV.
//
// The cache goes by content, so the same text and options meet in one entry
// whether they come from a path, an [fs.FS] or a string.
type Source struct {
	// FS holds File and the headers. Without it they are ordinary paths.
	FS fs.FS
	// File is OpenCL C, or SPIR-V if it ends in ".spv".
	File string
	// Code is OpenCL C. Its quoted includes start from the root of FS, or the working directory.
	Code string
	// SPIRV is a SPIR-V module.
	SPIRV []byte

	// Name lets [Context.Load] find the program. All programs of a user share
	// these names, so qualify them, as in "myapp/blur".
	Name string
	// Version is part of the key, and of what Load asks for.
	Version string
	// Options are the compiler's arguments, one in each element.
	Options []string
}

// Ref asks [Context.Load] for a program that was built with this name, version
// and options. Include directories do not count.
type Ref struct {
	Name    string
	Version string
	Options []string
}
