package work

import (
	"fmt"
	"reflect"
)

// Local is memory that the work-items of one group share, and that starts zeroed. On a GPU
// it is much faster than a buffer, and small.
//
// As a kernel's parameter it has the length that the launch gives as a [compute.Local].
type Local[T any] []T

// MakeLocal returns local memory of n elements, the same for all work-items of the group.
//
// Within a kernel, n is a constant, and the call is outside all loops and conditions. For another
// length, make the memory a parameter of the kernel, and call MakeLocal in the function that [Run] gets.
func MakeLocal[T any](it Item, n int) Local[T] {
	s := it.state
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locals == len(s.memory) {
		s.memory = append(s.memory, make(Local[T], n))
	}
	memory, ok := s.memory[s.locals].(Local[T])
	if !ok || len(memory) != n {
		panic(fmt.Sprintf("the work-items of a group must call MakeLocal alike, but another did not ask for %d of %v", n, reflect.TypeFor[T]()))
	}
	s.locals++
	return memory
}

// scratch returns local memory with an element for each work-item, which a function may use until its last barrier.
func scratch[T any](it Item) []T {
	s := it.state
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.scratch {
		if memory, ok := kept.([]T); ok {
			return memory
		}
	}
	memory := make([]T, s.grid.Group[0]*s.grid.Group[1]*s.grid.Group[2])
	s.scratch = append(s.scratch, memory)
	return memory
}
