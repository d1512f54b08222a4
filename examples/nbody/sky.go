package main

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"

	"github.com/clkit/clkit/compute"
)

// galaxies returns two heavy cores, each circled by every second of the other bodies.
func galaxies(n int) []GravityBody {
	random := rand.New(rand.NewPCG(1, 2))
	bodies := []GravityBody{
		{Position: compute.Vec2[float32]{-1.1, -0.5}, Velocity: compute.Vec2[float32]{0.5, -0.2}, Mass: 1},
		{Position: compute.Vec2[float32]{1.1, 0.5}, Velocity: compute.Vec2[float32]{-0.5, 0.2}, Mass: 1},
	}
	for i := 2; i < n; i++ {
		radius := 0.1 + 0.4*random.Float64()
		speed := radius / math.Pow(radius*radius+softening, 0.75)
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		star := bodies[i%2]
		star.Position[0] += float32(radius * cos)
		star.Position[1] += float32(radius * sin)
		star.Velocity[0] -= float32(speed * sin)
		star.Velocity[1] += float32(speed * cos)
		star.Mass = 0.05 / float32(n)
		bodies = append(bodies, star)
	}
	return bodies
}

const (
	side = 900       // of the picture, in pixels
	zoom = side / 5. // pixels in a unit of length
)

// exposure gathers each galaxy's light. Earlier steps are fainter, so stars have tails.
type exposure struct {
	light     [side][side][2]float32
	stepsLeft int
}

func (e *exposure) add(bodies []GravityBody) {
	e.stepsLeft--
	brightness := float32(math.Pow(0.94, float64(e.stepsLeft))) * min(2000/float32(len(bodies)), 2)
	for i, b := range bodies {
		if x, y := side/2+zoom*b.Position[0], side/2+zoom*b.Position[1]; x >= 0 && x < side && y >= 0 && y < side {
			e.light[int(y)][int(x)][i%2] += brightness
		}
	}
}

func (e *exposure) image() image.Image {
	level := func(light float32) uint8 { return uint8(255 * math.Sqrt(1-math.Exp(-float64(light)))) }
	img := image.NewRGBA(image.Rect(0, 0, side, side))
	for i := range side * side {
		warm, cold := e.light[i/side][i%side][0], e.light[i/side][i%side][1]
		img.SetRGBA(i%side, i/side, color.RGBA{level(warm + cold/8), level((warm + cold) / 3), level(warm/16 + cold), 255})
	}
	return img
}
