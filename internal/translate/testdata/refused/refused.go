// Package refused has what gen must refuse, all in one run. A comment has part of each message.
package refused

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/clkit/clkit/internal/translate/testdata/refused/helper"
	"github.com/clkit/clkit/work"
)

var (
	counter  int
	filled   = [4]int{}
	computed = even(4)
	fixed    = [...]int{1, 2}
	nested   = [][]int{{1}}
)

func init() { filled[1] = 2 }

type (
	node  struct{ next *node }
	named struct{ name string }
	view  struct{ data []int }
)

func even(n int) bool { return n == 0 || odd(n-1) }
func odd(n int) bool  { return n != 0 && even(n-1) } // want "recursion (even calls odd calls even)"

func escape() *int {
	x := 1
	return &x // want "a pointer to x outlives"
}

func set(list []int) { list[0] = 1 } // want "writes to a package's variable"

func take(any) {}

func (view) first() int { return 0 }

//clkit:kernel
func allocates(it work.Item, out []int) {
	list := make([]int, 4)         // want "make allocates"
	list = append(list, *new(int)) // want "append allocates" "new allocates"
	out[0] = *escape() + helper.Outer(len(list))
	var last *int
	for i := range 3 {
		x := i
		last = &x // want "a pointer to x outlives"
	}
	out[1] = *last
}

//clkit:kernel
func types(it work.Item, out []int) {
	m := map[int]int{} // want "no maps"
	for k := range m {
		go set(out[k:]) // want "no goroutines"
	}
	s := "text" // want "no strings"
	out[0] = len(s)
	var i any = 1        // want "no interfaces"
	take(2)              // want "no interfaces"
	c := make(chan int)  // want "make allocates"
	c <- 1               // want "no channels"
	var n node           // want "points to its own type"
	var person named     // want "field name: a device has no strings"
	var f func()         // want "which function is called"
	g := view{}.first    // want "a method as a value"
	var big [1 << 20]int // want "big has 8388608 bytes"
	_, _, _, _, _, _ = i, n, person, f, g, big[0]
}

//clkit:kernel
func libraries(it work.Item, out []int) {
	fmt.Println(out[0])          // want "fmt.Println cannot run"
	out[0] = rand.IntN(3)        // want "rand.IntN cannot run"
	out[1] = time.Now().Second() // want "time.Now cannot run"
	var mu sync.Mutex            // want ""
	mu.Lock()
	println(out[0]) // want "cannot print"
	if even(out[0]) {
		defer set(out) // want "no defer"
	}
}

//clkit:kernel
func tables(it work.Item, out []int) {
	counter++             // want "writes to the package's variable counter"
	out[0] = filled[1]    // want "filled is changed at refused.go:22"
	out[1] = nested[0][0] // want "cannot hold slices"
	if computed {         // want "not declared with a literal"
		set(fixed[:])
	}
	list := out
	list = fixed[:] // want "both a buffer and a package's table"
	_ = list
}

//clkit:kernel
func groups(it work.Item, n int) {
	work.MakeLocal[int](it, n) // want "must be a constant"
	if n > 0 {
		work.MakeLocal[int](it, 4) // want "in a loop or a condition"
	}
	work.MakeLocal[int](it, 5000) // want "passes the 32768 bytes"
again:
	it.Barrier()
	goto again // want "cannot have a goto"
}

//clkit:kernel
func pointers(it work.Item, p *int, v view, s string, huge [200]int) {} // want "cannot pass" "cannot pass" "no strings" "pass the 976 bytes"

//clkit:kernel
func noItem(x int) {} // want "first parameter is a work.Item"

//clkit:kernel
func result(it work.Item) int { return 0 } // want "no results"

//clkit:kernel
func generic[T any](it work.Item) {} // want "generic function cannot be marked"

//clkit:kernel
func (view) method(it work.Item) {} // want "method cannot be marked"

//clkit:func
func notNumbers(list []int) complex64 { return 0 } // want "takes integers" "takes integers"
