package source

import "errors"

// ErrLimit is wrapped by errors for input past one of the package's limits.
var ErrLimit = errors.New("source limit exceeded")

// Input past these limits is refused.
const (
	// maxFileSize allows generated tables; large written kernels are near 100 KiB.
	maxFileSize = 16 << 20
	// maxExpandedSize bounds both the flattened text and all the text that is read.
	maxExpandedSize = 64 << 20
	// maxDepth is the include depth that Clang and GCC allow.
	maxDepth = 200
	// maxFiles is far above the few dozen headers of a large program.
	maxFiles = 4096
	// maxInclusions stops small headers that multiply, long before their text
	// would reach maxExpandedSize.
	maxInclusions = 100_000
	// maxDirectives bounds the memory for scanned directives, over all files.
	maxDirectives = 500_000
	// maxNesting is for #if and for parentheses; C promises only 63 of each.
	maxNesting = 1024
)

// Past these limits the resolver changes its approach.
const (
	// maxRecursion is how often a file is copied into itself under conditions that
	// only the driver can decide. It is small because the copies can multiply.
	maxRecursion = 8
	// maxAlternatives is how many meanings a macro-named include may have.
	maxAlternatives = 64
	// maxMacroTokens bounds the work of expanding one macro-named include.
	maxMacroTokens = 4096
	// maxRepeated is how much header text is written again, in case the driver
	// predefines an include guard. See flattener.ownsGuard.
	maxRepeated = 64 << 10
	// maxLinks is how many symbolic links Linux follows in one path.
	maxLinks = 40
)
