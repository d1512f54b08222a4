// Package sample holds the bindings of ../testdata/project. They are the tests'
// golden file, which "go test -run Golden -update" in the parent directory writes.
package sample
