package cl

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// Query is one question to a clGet…Info function.
type Query struct {
	function *function
	subject  []uintptr // the arguments before the size: handles, an index, the parameter
}

func query(f *function, subject ...uintptr) Query { return Query{f, subject} }

//go:uintptrescapes
func (q Query) ask(tail ...uintptr) error {
	return q.function.status(slices.Concat(q.subject, tail))
}

// Bytes returns the answer as the driver gives it.
func (q Query) Bytes() ([]byte, error) {
	var size uintptr
	if err := q.ask(0, 0, uintptr(unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	// Words, so that the answer is aligned for any element type.
	answer := Bytes(make([]uint64, (size+7)/8))[:size]
	err := q.ask(size, uintptr(first(answer)), 0)
	runtime.KeepAlive(answer)
	return answer, err
}

// Text returns the answer without the NULs and padding that drivers leave on it.
func (q Query) Text() (string, error) {
	answer, err := q.Bytes()
	return Clean(answer), err
}

// Clean turns a C string into a Go one without surrounding space.
func Clean(b []byte) string {
	text, _, _ := strings.Cut(string(b), "\x00")
	return strings.TrimSpace(text)
}

// Value returns an answer that is exactly one T.
func Value[T any](q Query) (T, error) {
	var value T
	var size uintptr
	err := q.ask(unsafe.Sizeof(value), uintptr(unsafe.Pointer(&value)), uintptr(unsafe.Pointer(&size)))
	if err == nil && size != 0 && size != unsafe.Sizeof(value) {
		err = fmt.Errorf("%s: the answer has %d bytes, not the %d of %T", q.function.name, size, unsafe.Sizeof(value), value)
	}
	return value, err
}

// Gather is Value for a series of questions: it keeps the first failure in err.
func Gather[T any](q Query, err *error) T {
	value, failure := Value[T](q)
	*err = cmp.Or(*err, failure)
	return value
}

// Values returns an answer that is an array of T.
func Values[T any](q Query) ([]T, error) {
	answer, err := q.Bytes()
	if err == nil && len(answer)%SizeOf[T]() != 0 {
		return nil, fmt.Errorf("%s: the answer has %d bytes, not a multiple of %d", q.function.name, len(answer), SizeOf[T]())
	}
	return Elements[T](answer), err
}

// counted answers a query whose sizes are counts of items, not of bytes.
func counted[T any](q Query) ([]T, error) {
	var count uint32
	if err := q.ask(0, 0, uintptr(unsafe.Pointer(&count))); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	return items, q.ask(uintptr(count), uintptr(first(items)), 0)
}
