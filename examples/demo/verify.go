package main

import (
	"fmt"
	"image"
	"image/color"
	"math/cmplx"
)

// verify compares a picture with the same computation in Go.
func verify(img *image.RGBA) error {
	side, wrong := img.Rect.Dx(), 0
	for y := range side {
		for x := range side {
			if img.RGBAAt(x, y) != newtonInGo(complex(float64(x)+0.5, float64(y)+0.5)*complex(3/float64(side), 0)-(1.5+1.5i)) {
				wrong++
			}
		}
	}
	// Rounding decides a few points on a boundary, but never as many as a row has.
	if wrong > side/4 {
		return fmt.Errorf("%d of the device's pixels differ from Go's", wrong)
	}
	return nil
}

func newtonInGo(z complex128) color.RGBA {
	n := 0
	for ; n < limit; n++ {
		step := (1/(z*z) - z) / 3
		if cmplx.Abs(step) < 1e-2 {
			break
		}
		z += step
	}
	dim, lit := uint8(80*(limit-n)/limit), uint8(255*(limit-n)/limit)
	switch {
	case real(z) > 0:
		return color.RGBA{lit, dim, dim, 255}
	case imag(z) > 0:
		return color.RGBA{dim, lit, dim, 255}
	}
	return color.RGBA{dim, dim, lit, 255}
}
