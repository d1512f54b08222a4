package array

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
)

const (
	// An array of more than printedWhole elements shows only printedEdge positions at both ends of each axis, as in NumPy.
	printedWhole = 1000
	printedEdge  = 3
	lineWidth    = 75
)

// Text computes all of x, and lays it out as NumPy prints it. Of more than 1,000 elements it shows only the corners.
func (x *Array[T]) Text(ctx context.Context) (string, error) { return x.text(ctx, at("Text"), "%v") }

// String is [Array.Text] that cannot be cancelled, and gives any error as text.
func (x *Array[T]) String() string { return fmt.Sprint(x) }

// Format has package fmt print x as [Array.String] does, with the verb for each element, as in %.2f.
func (x *Array[T]) Format(f fmt.State, verb rune) {
	site := graph.Site{Name: "Format"}
	if x.Err() == nil { // the caller is package fmt, so an error names the line that made x
		site.PC = x.node.Site.PC
	}
	text, err := x.text(context.Background(), site, fmt.FormatString(f, verb))
	if err != nil {
		text = "<" + err.Error() + ">"
	}
	_, _ = io.WriteString(f, text) // package fmt keeps the error
}

func (x *Array[T]) text(ctx context.Context, site graph.Site, format string) (string, error) {
	p := printer{shape: x.Shape(), short: x.Len() > printedWhole}
	var values []T
	var err error
	if !p.short {
		values, err = x.download(ctx, site)
	} else {
		// A few small reads are quicker than compiling a kernel to gather them.
		err = x.stored(ctx, site, func(b *compute.Buffer[T], l graph.Layout) error {
			values, err = readShown(ctx, &p, b, l, 0, nil)
			return err
		})
	}
	if err != nil || x.Len() == 0 {
		return "[]", err
	}
	for _, value := range values {
		cell := fmt.Sprintf(format, value)
		if half, ok := any(value).(compute.Half); ok && format != "%v" {
			cell = fmt.Sprintf(format, half.Float32())
		}
		p.cells, p.width = append(p.cells, cell), max(p.width, len(cell))
	}
	p.write(0)
	return p.text.String(), nil
}

type printer struct {
	shape []int
	short bool
	cells []string // that are yet to be written
	width int
	text  strings.Builder
}

// gap stands for the positions that are left out.
const gap = -1

func (p *printer) shown(axis int) (positions []int) {
	for i := 0; i < p.shape[axis]; i++ {
		if p.short && i == printedEdge && p.shape[axis] > 2*printedEdge {
			positions, i = append(positions, gap), p.shape[axis]-printedEdge
		}
		positions = append(positions, i)
	}
	return positions
}

func readShown[T Element](ctx context.Context, p *printer, b *compute.Buffer[T], l graph.Layout, axis int, values []T) (_ []T, err error) {
	if axis == len(p.shape) {
		if b, err = b.Slice(l.Offset, l.Offset+1); err != nil {
			return nil, err
		}
		one, err := b.Download(ctx)
		return append(values, one...), err
	}
	for _, i := range p.shown(axis) {
		if i != gap && err == nil {
			values, err = readShown(ctx, p, b, graph.Layout{Offset: l.Offset + i*l.Strides[axis], Strides: l.Strides}, axis+1, values)
		}
	}
	return values, err
}

func (p *printer) write(axis int) {
	rank := len(p.shape)
	if axis == rank {
		fmt.Fprintf(&p.text, "%*s", p.width, p.cells[0])
		p.cells = p.cells[1:]
		return
	}
	perLine := max((lineWidth-2*rank+1)/(p.width+1), 1)
	p.text.WriteString("[")
	for n, i := range p.shown(axis) {
		switch {
		case n == 0:
		case axis == rank-1 && n%perLine != 0:
			p.text.WriteString(" ")
		default:
			p.text.WriteString(strings.Repeat("\n", max(rank-1-axis, 1)) + strings.Repeat(" ", axis+1))
		}
		if i == gap {
			p.text.WriteString("...")
		} else {
			p.write(axis + 1)
		}
	}
	p.text.WriteString("]")
}
