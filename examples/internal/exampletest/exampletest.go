// Package exampletest holds what the examples' tests share.
package exampletest

import (
	"image"
	"testing"

	"github.com/clkit/clkit/examples/internal/picture"
	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/internal/testenv"
)

// UseDevice makes the example choose the device under test.
func UseDevice(t *testing.T) {
	t.Helper()
	t.Setenv("CLKIT_DEVICE", testenv.Device(t).Index())
}

// CheckBindings does what "clcache gen --check" does.
func CheckBindings(t *testing.T, file string) {
	t.Helper()
	bindings, err := gen.Generate(t.Context(), testenv.Context(t), gen.Request{Files: []string{file}})
	if err == nil {
		err = bindings.Check()
	}
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// Load reads a picture that must have the given size.
func Load(t *testing.T, path string, size image.Point) image.Image {
	t.Helper()
	img, err := picture.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := img.Bounds().Size(); got != size {
		t.Fatalf("the picture's size is %v, want %v", got, size)
	}
	return img
}
