package compute

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/stream"
)

// Local is the argument for a local T* parameter: room for this many elements in each work-group.
type Local[T any] int

func (Local[T]) localElement() reflect.Type { return reflect.TypeFor[T]() }

type localMemory interface{ localElement() reflect.Type }

// argumentKind is how an argument reaches the driver.
type argumentKind uint8

const (
	plainValue argumentKind = iota
	rawBytes
	wholeNumber   // int, converted
	naturalNumber // uint, converted
	realNumber    // float64, converted
	bufferObject
	imageObject
	samplerObject
	localRoom
)

// A slot remembers what one parameter was last given. Launches nearly always
// repeat the type, which then needs no check, and often the value, which then
// needs no call.
type slot struct {
	checked reflect.Type
	kind    argumentKind
	size    int // of a value, or of an element of local memory

	object uint64 // the resource that is set, if any
	handle uintptr
	value  []byte // or the value
	local  int    // or else the bytes of local memory
}

// bind sets the arguments, and has c retain those that are objects. It reads
// them through cl.PointerIn and cl.BytesIn, so that none escapes to the heap.
func (k *kernelInstance) bind(c *stream.Command, args []any) error {
	cmd := cl.NewCommand(0)
	defer cmd.Free()
	localRoom := k.device.Limits.LocalMemory - k.limits.LocalMemory
	for i, arg := range args {
		s, t := &k.slots[i], reflect.TypeOf(arg)
		var err error
		if t == nil || t != s.checked {
			err = s.accept(t, &k.signature.Params[i], k.signature.Known)
		}
		if err == nil {
			err = k.set(cmd, c, i, arg, &localRoom)
		}
		if err != nil {
			return k.argumentError(i, t, err)
		}
	}
	return nil
}

func (k *kernelInstance) argumentError(i int, t reflect.Type, err error) error {
	p := &k.signature.Params[i]
	e := &ArgumentError{Kernel: k.signature.Name, Position: i, Name: p.Name, Want: p.String(), Got: "nil", Err: err}
	if !k.signature.Known {
		e.Want = "a type that the driver does not tell"
	}
	if t != nil {
		e.Got = strings.ReplaceAll(t.String(), reflect.TypeFor[Kernel]().PkgPath(), "compute")
	}
	return e
}

// accept checks a Go type against a parameter and notes how to pass it.
func (s *slot) accept(t reflect.Type, p *signature.Param, known bool) error {
	if t == nil {
		return errs.Invalid("nil is no argument")
	}
	kind, element := kindOf(t)
	if err := checkArgument(kind, t, element, p, known); err != nil && t != reflect.TypeFor[bridge.Null]() {
		return errs.Classify(ErrInvalid, err)
	}
	s.checked, s.kind, s.size = t, kind, int(cmp.Or(element, t).Size())
	if kind == realNumber && p.Type.Kind == signature.Unknown {
		s.kind = plainValue
	}
	return nil
}

func kindOf(t reflect.Type) (kind argumentKind, element reflect.Type) {
	switch t.Kind() {
	case reflect.Int:
		if local, ok := reflect.Zero(t).Interface().(localMemory); ok {
			return localRoom, local.localElement()
		}
		return wholeNumber, nil
	case reflect.Uint:
		return naturalNumber, nil
	case reflect.Float64:
		return realNumber, nil
	case reflect.Slice:
		if t.Elem() == reflect.TypeFor[byte]() {
			return rawBytes, nil
		}
	case reflect.Pointer:
		switch t.Elem() {
		case reflect.TypeFor[bridge.Int]():
			return wholeNumber, nil
		case reflect.TypeFor[bridge.Bytes]():
			return rawBytes, nil
		}
		// By the first field and not by a method, which a struct that embeds a buffer would have too.
		if object := t.Elem(); object.Kind() == reflect.Struct && object.NumField() > 0 {
			switch object.Field(0).Type {
			case reflect.TypeFor[view]():
				return bufferObject, object.Field(1).Type.Elem().Elem()
			case reflect.TypeFor[surface]():
				return imageObject, nil
			case reflect.TypeFor[sampler]():
				return samplerObject, nil
			}
		}
	}
	return plainValue, nil
}

func checkArgument(kind argumentKind, t, element reflect.Type, p *signature.Param, known bool) error {
	opaque := !known || p.Type.Kind == signature.Unknown && !p.Pointer
	var wanted argumentKind
	var advice string
	switch {
	case p.Pointer && p.Space == signature.Local:
		wanted, advice = localRoom, "pass a compute.Local"
	case p.Pointer:
		wanted, advice = bufferObject, "pass a *compute.Buffer"
	case p.Type.Kind == signature.Image2D || p.Type.Kind == signature.Image3D:
		wanted, advice = imageObject, "pass a *compute.Image"
	case p.Type.Kind == signature.Sampler:
		wanted, advice = samplerObject, "pass a *compute.Sampler"
	case p.Type.Kind == signature.Other:
		return errors.ErrUnsupported
	case kind >= bufferObject && !opaque:
		return errors.New("pass a value")
	}
	if advice != "" && kind != wanted {
		return errors.New(advice)
	}
	switch kind {
	case bufferObject, localRoom:
		return p.Type.CheckElement(element)
	case wholeNumber, naturalNumber, realNumber:
		if opaque && kind != realNumber {
			return errors.New("there is nothing to convert to; pass a sized type, such as int32")
		}
		if k := p.Type.Kind; opaque || k == signature.Int || k == signature.Uint || k == signature.Float {
			return nil
		}
		return errors.New("a number converts only to a scalar")
	case plainValue:
		return p.Type.CheckValue(t)
	}
	return nil
}

func (k *kernelInstance) set(cmd *cl.Command, c *stream.Command, i int, arg any, room *int64) error {
	s, p := &k.slots[i], &k.signature.Params[i]
	switch s.kind {
	case bufferObject:
		r, handle, err := cl.PointerIn[view](arg).asArgument(c, p)
		return k.setObject(cmd, i, r, uintptr(handle), err)
	case imageObject:
		r, handle, err := cl.PointerIn[surface](arg).asArgument(c, p)
		return k.setObject(cmd, i, r, uintptr(handle), err)
	case samplerObject:
		r, handle, err := cl.PointerIn[sampler](arg).asArgument(c)
		return k.setObject(cmd, i, r, uintptr(handle), err)
	case localRoom:
		n := *cl.PointerIn[int](arg)
		if n < 0 || int64(n) > *room/int64(s.size) {
			return errs.Invalid("%d elements of %d bytes do not fit the %d bytes of local memory that are left", n, s.size, *room)
		}
		*room -= int64(n * s.size)
		return k.setLocal(cmd, i, max(n, 1)*s.size)
	case rawBytes:
		raw := *cl.PointerIn[[]byte](arg)
		if len(raw) == 0 || p.Type.Size != 0 && len(raw) != p.Type.Size {
			return errs.Invalid("%d bytes are not the parameter's size", len(raw))
		}
		return k.setValue(cmd, i, raw)
	case plainValue:
		return k.setValue(cmd, i, cl.BytesIn(arg, s.size))
	}
	var converted [8]byte
	if err := convertNumber(converted[:], s.kind, arg, p.Type); err != nil {
		return err
	}
	return k.setValue(cmd, i, converted[:p.Type.Size])
}

func (k *kernelInstance) setObject(cmd *cl.Command, i int, r *life.Resource, handle uintptr, err error) error {
	if err != nil {
		return err
	}
	return k.setHandle(cmd, i, r.ID(), handle)
}

func (k *kernelInstance) setHandle(cmd *cl.Command, i int, object uint64, handle uintptr) error {
	s := &k.slots[i]
	if s.object == object {
		return nil
	}
	s.object, s.value = 0, s.value[:0]
	err := cmd.SetHandle(k.handle, i, handle)
	if err == nil {
		s.object, s.handle = object, handle
	}
	return err
}

func (k *kernelInstance) setLocal(cmd *cl.Command, i, size int) error {
	s := &k.slots[i]
	s.object, s.value, s.local = 0, s.value[:0], size
	return cmd.SetLocal(k.handle, i, size)
}

func (k *kernelInstance) setValue(cmd *cl.Command, i int, value []byte) error {
	s := &k.slots[i]
	if bytes.Equal(s.value, value) {
		return nil
	}
	s.object, s.value = 0, s.value[:0]
	err := cmd.SetValue(k.handle, i, value)
	if err == nil {
		s.value = append(s.value, value...)
	}
	return err
}

func (k *kernelInstance) saveArguments() []slot {
	saved := slices.Clone(k.slots)
	for i := range saved {
		saved[i].value = slices.Clone(saved[i].value)
	}
	return saved
}

func (k *kernelInstance) restoreArguments(saved []slot) (err error) {
	cmd := cl.NewCommand(0)
	defer cmd.Free()
	for i, s := range saved {
		switch {
		case s.object != 0:
			err = errors.Join(err, k.setHandle(cmd, i, s.object, s.handle))
		case len(s.value) > 0:
			err = errors.Join(err, k.setValue(cmd, i, s.value))
		default:
			err = errors.Join(err, k.setLocal(cmd, i, s.local))
		}
	}
	return err
}
