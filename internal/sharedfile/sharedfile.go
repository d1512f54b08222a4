// Package sharedfile opens, replaces, removes and locks files that other
// processes may be using, with the same results on Unix and Windows.
//
// On Unix an open file is in nobody's way. On Windows it can be replaced or
// removed only if all who have it open allow that. Files opened here do. Other
// programs, such as virus scanners, mostly let go soon, so calls wait for them
// for 2 seconds and then fail with [ErrInUse].
package sharedfile

import "errors"

// ErrInUse means that another program kept a file open for too long. It never arises on Unix.
var ErrInUse = errors.New("another program keeps the file open")
