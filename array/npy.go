package array

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/npy"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// ReadNPY reads one array as numpy.save writes it, in either byte order and either layout. It must hold elements of type T.
// Nothing after the array is read. At the end of r, the error matches [io.EOF].
func ReadNPY[T Element](ctx context.Context, c *compute.Context, r io.Reader) (*Array[T], error) {
	site := at("ReadNPY")
	x, err := readNPY[T](ctx, site, c, r)
	return x, blame(site, err)
}

func readNPY[T Element](ctx context.Context, site graph.Site, c *compute.Context, r io.Reader) (*Array[T], error) {
	h, err := npy.Read(r)
	if err != nil {
		return nil, err
	}
	t := graph.TypeOf[T]()
	if h.Type != t {
		return nil, errs.Invalid("the file holds %v and not %v; read it as that, and use Convert", h.Type, t)
	}
	// Memory grows with what the file has, and not with what it claims.
	size := graph.Elements(h.Shape) * t.Size()
	data, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err != nil {
		return nil, err
	}
	if len(data) < size {
		return nil, errs.Invalid("the header promises %d bytes for the shape %s, and the file has %d: %w", size, graph.Describe(h.Shape), len(data), io.ErrUnexpectedEOF)
	}
	if h.BigEndian {
		for number := range slices.Chunk(data, t.Scalar().Size) {
			slices.Reverse(number)
		}
	}
	for i := 0; t == graph.Bool && i < size; i++ {
		data[i] = min(data[i], 1)
	}
	if !h.ColumnMajor {
		return upload[T](ctx, site, c, data, h.Shape)
	}
	slices.Reverse(h.Shape)
	transposed, err := upload[T](ctx, site, c, data, h.Shape)
	if err != nil {
		return nil, err
	}
	return orNil(derive[T](site, transposed, builder.reverseAxes), transposed.Close())
}

// ReadNPZ reads the array of a name from what numpy.savez or numpy.savez_compressed wrote, which [zip.OpenReader] opens.
func ReadNPZ[T Element](ctx context.Context, c *compute.Context, archive *zip.Reader, name string) (*Array[T], error) {
	site := at("ReadNPZ")
	if archive == nil {
		return nil, blame(site, errs.Invalid("the archive is nil"))
	}
	var names []string
	for _, file := range archive.File {
		if names = append(names, strings.TrimSuffix(file.Name, ".npy")); names[len(names)-1] != name {
			continue
		}
		r, err := file.Open()
		if err != nil {
			return nil, blame(site, err)
		}
		x, err := readNPY[T](ctx, site, c, r)
		if err == nil {
			_, err = io.CopyN(io.Discard, r, 1) // the checksum is tested at the end
		}
		if errors.Is(err, io.EOF) && x != nil {
			err = nil
		}
		if err = cmp.Or(err, r.Close()); err != nil {
			return nil, blame(site, fmt.Errorf("%q: %w", name, cmp.Or(err, x.Close())))
		}
		return x, nil
	}
	const most = 20
	return nil, blame(site, errs.Invalid("the archive has no array %q, but %.100q", name, names[:min(len(names), most)]))
}

// WriteNPY computes x and writes it as numpy.save does.
func WriteNPY[T Element](ctx context.Context, w io.Writer, x *Array[T]) error {
	return x.writeNPY(ctx, at("WriteNPY"), w)
}

func (x *Array[T]) writeNPY(ctx context.Context, site graph.Site, w io.Writer) error {
	return x.rowMajor(ctx, site, false, func(b *compute.Buffer[T]) error {
		if _, err := w.Write(npy.Encode(x.node.Type, x.node.Shape)); err != nil {
			return err
		}
		const pieceBytes = 32 << 20
		piece := make([]T, min(b.Len(), pieceBytes/x.node.Type.Size()))
		for start := 0; start < b.Len(); start += len(piece) {
			piece = piece[:min(len(piece), b.Len()-start)]
			part, err := b.Slice(start, start+len(piece))
			if err == nil {
				err = part.Read(ctx, piece)
			}
			if err == nil {
				_, err = w.Write(cl.Bytes(piece))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// WriteNPZ computes arrays and writes them under their names, as numpy.savez does.
func WriteNPZ(ctx context.Context, w io.Writer, arrays map[string]AnyArray) error {
	site, names := at("WriteNPZ"), slices.Sorted(maps.Keys(arrays))
	var list []AnyArray
	for _, name := range names {
		list = append(list, arrays[name])
	}
	if err := evaluate(ctx, site, list...); err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	for _, name := range names {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err == nil {
			err = arrays[name].writeNPY(ctx, site, file)
		}
		if err != nil {
			return blame(site, err)
		}
	}
	return blame(site, archive.Close())
}
