package main

import (
	"encoding/json"
	"image"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/examples/internal/exampletest"
	"github.com/clkit/clkit/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBindings(t *testing.T) { exampletest.CheckBindings(t, "gravity.cl") }

func point(v compute.Vec2[float32]) complex128 { return complex128(complex(v[0], v[1])) }

func TestEveryStepAgainstGo(t *testing.T) {
	const steps = 9
	bodies := galaxies(33)
	var positions, velocities []complex128
	for _, b := range bodies {
		positions, velocities = append(positions, point(b.Position)), append(velocities, point(b.Velocity))
	}
	seen := 0
	err := simulate(t.Context(), testenv.Context(t), bodies, steps, func(got []GravityBody) {
		seen++
		for i := range bodies {
			for j, other := range bodies {
				way := positions[j] - positions[i]
				velocities[i] += way * complex(dt*float64(other.Mass)*math.Pow(real(way*cmplx.Conj(way))+softening, -1.5), 0)
			}
		}
		for i, b := range got {
			positions[i] += velocities[i] * dt
			if miss := cmplx.Abs(point(b.Position)-positions[i]) + cmplx.Abs(point(b.Velocity)-velocities[i]); !(miss < 1e-3) {
				t.Fatalf("step %d: body %d is %+v, want it at %v with velocity %v", seen, i, b, positions[i], velocities[i])
			}
		}
	})
	if err != nil || seen != steps {
		t.Fatalf("saw %d of %d steps: %+v", seen, steps, err)
	}
}

func TestPictureAndTrace(t *testing.T) {
	exampletest.UseDevice(t)
	output, trace := filepath.Join(t.TempDir(), "out.png"), filepath.Join(t.TempDir(), "trace.json")
	if err := run(t.Context(), 33, 3, output, trace); err != nil {
		t.Fatalf("%+v", err)
	}
	img := exampletest.Load(t, output, image.Pt(side, side))
	start := galaxies(2)[0]
	x, y := start.Position[0]+dt*start.Velocity[0], start.Position[1]+dt*start.Velocity[1]
	if red, _, blue, _ := img.At(int(side/2+zoom*x), int(side/2+zoom*y)).RGBA(); red <= blue {
		t.Error("the first galaxy's core is not in the picture")
	}
	if text, err := os.ReadFile(trace); err != nil || !json.Valid(text) || strings.Count(string(text), `"advance"`) != 3 {
		t.Errorf("want a trace of 3 launches, got %v\n%s", err, text)
	}
}
