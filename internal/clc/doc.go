// Package clc is the lexer of OpenCL C, for includes, signatures, expressions
// and doc comments. It works in three steps, as a C compiler does:
//
//  1. [Normalise] gives a file one form, however it was saved.
//  2. A [Reader] replaces trigraphs, joins continued lines and skips comments.
//     It keeps offsets into the text, so a caller can copy what it does not change.
//  3. [Tokens] splits a line from the Reader into tokens.
//
// Together:
//
//	r := clc.Reader{Text: string(clc.Normalise(data))}
//	for r.Pos < len(r.Text) {
//		for t := range clc.Tokens(r.Line()) {
//			fmt.Println(t.Text)
//		}
//	}
//
// No input is an error, because a branch that the preprocessor skips need not be C.
//
// # Cache keys
//
// The text that package source writes is hashed into users' cache keys, and
// depends on Normalise, Reader and [KeyTokens]. A change to what they return for
// any input can change a key.
package clc
