// Package picture reads and writes the examples' image files.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // for Load
	"image/png"
	"os"
)

// Load reads a PNG or JPEG file.
func Load(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("reading %s as PNG or JPEG: %w", path, err)
	}
	return img, nil
}

// Save writes a PNG file, and says so.
func Save(path string, img image.Image) error {
	var data bytes.Buffer
	if err := png.Encode(&data, img); err != nil {
		return err
	}
	if err := os.WriteFile(path, data.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Println("wrote", path)
	return nil
}
