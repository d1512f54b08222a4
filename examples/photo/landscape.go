package main

import (
	"image"
	"image/color"
	"math"
)

// landscape draws a sun behind hazy ridges, for when there is no photo.
func landscape(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for row := range height {
		for column := range width {
			x, y := float64(column)/float64(height), float64(row)/float64(height)
			r, g, b := 110+220*y, 150+90*y, 210-60*y
			if math.Hypot(x-1.1, y-0.27) < 0.07 {
				r, g, b = 255, 245, 215
			}
			for ridge := 1.0; ridge <= 4; ridge++ {
				top := 0.3 + 0.13*ridge
				for scale := 1.0; scale < 50; scale *= 2.3 {
					top += 0.05 / scale * math.Sin(4*scale*x+2.4*ridge*scale)
				}
				if haze := 90 * (y - top); y > top {
					r, g, b = 175-36*ridge+haze, 175-28*ridge+haze, 200-32*ridge+haze
				}
			}
			img.SetNRGBA(column, row, color.NRGBA{uint8(min(r, 255)), uint8(g), uint8(b), 255})
		}
	}
	return img
}
