package main

import "github.com/clkit/clkit/work"

//go:generate go run ../../cmd/clcache gen unit.go

// normalize scales each row of vectors to the length 1. A row of zeros stays as it is.
//
//clkit:kernel
func normalize(it work.Item, vectors []float32, width int) {
	i := it.Global(0)
	if i >= len(vectors)/width {
		return
	}
	row, squares := vectors[i*width:][:width], float32(0)
	for _, x := range row {
		squares += x * x
	}
	for j := range row {
		if squares > 0 {
			row[j] *= work.Rsqrt(squares)
		}
	}
}

// degrees turns a cosine into its angle.
//
//clkit:func
func degrees(cosine float32) float32 { return work.Acos(max(-1, min(cosine, 1))) * 180 / 3.14159265 }
