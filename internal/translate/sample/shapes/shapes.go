// Package shapes is what the sample's kernels call in another package.
package shapes

// A Grid is a slice with rows.
type Grid[T any] struct {
	Cells []T
	Width int
}

// At returns a cell.
func (g Grid[T]) At(x, y int) *T { return &g.Cells[y*g.Width+x] }

// A Box is an area.
type Box struct{ W, H int16 }

// Area may wrap.
func (b Box) Area() int16 { return b.W * b.H }

// Grow changes the box.
func (b *Box) Grow(by int16) { b.W, b.H = b.W+by, b.H+by*scale[by&3] }

var scale = [4]int16{1, 2, 3, 5}
