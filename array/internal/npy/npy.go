// Package npy reads and writes the header of NumPy's .npy format, in its versions 1.0 to 3.0.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/internal/errs"
)

// A Header describes the elements that follow it.
type Header struct {
	Type                   graph.Type
	Shape                  []int
	BigEndian, ColumnMajor bool
}

const (
	magic = "\x93NUMPY"
	// maxHeader is far above what 8 axes need, and the most that version 1.0 can say.
	maxHeader = 1<<16 - 1
)

// codes has NumPy's names for the types.
var codes = [...]string{
	graph.Int8: "i1", graph.Int16: "i2", graph.Int32: "i4", graph.Int64: "i8", graph.Uint8: "u1", graph.Uint16: "u2", graph.Uint32: "u4", graph.Uint64: "u8",
	graph.Half: "f2", graph.Float32: "f4", graph.Float64: "f8", graph.Bool: "b1", graph.Complex64: "c8", graph.Complex128: "c16",
}

// The header is a Python dictionary with these three keys.
var (
	typeEntry  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// Read reads a header, and nothing after it.
func Read(r io.Reader) (h Header, err error) {
	text, err := readText(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return h, errs.Invalid("the file ends within its header: %w", err)
	} else if err != nil {
		return h, err
	}
	kind, order, shape := typeEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if kind == nil || order == nil || shape == nil {
		return h, errs.Invalid("the header %.200q lacks descr, fortran_order or shape", text)
	}
	h.BigEndian, h.ColumnMajor = kind[1] == ">", order[1] == "True"
	if h.Type, err = typeFor(kind[2]); err != nil {
		return h, err
	}
	for length := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(length, "L")) // as Python 2 wrote it
		if err != nil {
			return h, errs.Invalid("the header has the length %.40q in its shape", length)
		}
		h.Shape = append(h.Shape, n)
	}
	return h, graph.CheckShape(h.Shape)
}

func readText(r io.Reader) (string, error) {
	var start [len(magic) + 2]byte
	n, err := io.ReadFull(r, start[:])
	switch version := start[len(magic)]; {
	case strings.HasPrefix(string(start[:n]), "PK"):
		return "", errs.Invalid("the file is a zip archive, as .npz files are; use ReadNPZ")
	case n > 0 && start[0] == 0x80:
		return "", errs.Invalid("the file is a pickle, which only Python can read; save the array with numpy.save")
	case !strings.HasPrefix(magic, string(start[:min(n, len(magic))])):
		return "", errs.Invalid("the file starts with %q, and so is no .npy file", start[:n])
	case err != nil:
		return "", err
	case version < 1 || version > 3:
		return "", errs.Invalid("the file has the format version %d, and the latest known is 3", version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:min(2*start[len(magic)], 4)]); err != nil {
		return "", err
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxHeader {
		return "", errs.Invalid("the header has %d bytes, and the limit is %d", size, maxHeader)
	}
	text := make([]byte, size)
	_, err = io.ReadFull(r, text)
	return string(text), err
}

func typeFor(code string) (graph.Type, error) {
	for t, known := range codes {
		if code == known {
			return graph.Type(t), nil
		}
	}
	switch {
	case code == "":
		return 0, errs.Invalid("the file holds records; save each field as an array")
	case code[0] == 'O':
		return 0, errs.Invalid("the file holds pickled Python objects; save an array of numbers")
	}
	return 0, errs.Invalid("the file holds NumPy's type %.40q, which no array has; convert it with astype", code)
}

// Encode returns the header for row-major, little-endian elements.
func Encode(t graph.Type, shape []int) []byte {
	order := "<"
	if t.Size() == 1 {
		order = "|"
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': %s, }", order, codes[t], graph.Describe(shape))
	const before, alignment = len(magic) + 4, 64
	text += strings.Repeat(" ", -(before+len(text)+1)&(alignment-1)) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}
