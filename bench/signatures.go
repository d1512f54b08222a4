package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

func init() {
	suites["signatures"] = suite{"a build that reads its kernels' structs, beside the bare build", runSignatures}
}

// A signatureShape is a source whose kernel k0 takes a buffer of structs.
type signatureShape struct{ name, code string }

// numbered writes text count times, with # as 0, 1 and so on, and @ as one more.
func numbered(count int, text string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(text) + "\n")
	}
	return b.String()
}

func signatureShapes() []signatureShape {
	kernels := func(count int, typeName string) string {
		return numbered(count, "kernel void k#(global "+typeName+"* p, global ulong* out) { out[get_global_id(0)] = sizeof(*p) + #; }")
	}
	const (
		fields = "{ int id; float mass; float4 at; uchar flags[3]; }"
		first  = "typedef struct { float x; } s0;\n"
	)
	own := numbered(500, "typedef struct "+fields+" s#;") + kernels(500, "s#")
	wide := "typedef struct {" + numbered(1000, "float f#;") + "} s;\n"
	chain := first + numbered(500, "typedef struct { s# inner; int n; } s@;")
	return []signatureShape{
		{"500 kernels, a struct each", own},
		{"the same behind a guard", "#ifndef GUARD\n#define GUARD\n" + own + "#endif\n"},
		{"the same, packed", strings.ReplaceAll(own, "struct", "struct __attribute__((packed))")},
		{"the same under #pragma pack", "#pragma pack(1)\n" + own},
		{"the same, an enum each", numbered(500, "typedef enum { E# } e#; typedef struct { e# kind; float4 at; } s#;") + kernels(500, "s#")},
		{"the same from a macro", "#define MAKE(S, K) typedef struct " + fields + " S; kernel void K(global S* p, global ulong* out) { p[*out].id = 1; }\n" + numbered(500, "MAKE(s#, k#)")},
		{"500 kernels, one struct of 1,000 fields", wide + kernels(500, "s")},
		{"500 kernels along a chain of structs", chain + kernels(500, "s@")},
		{"one small struct", first + kernels(1, "s0")},
		{"one small struct behind a guard", "#ifndef GUARD\n#define GUARD\n" + first + "#endif\n" + kernels(1, "s0")},
		{"each struct twice in the next, 25 deep", first + numbered(25, "typedef struct { s# a, b; } s@;") + kernels(1, "s25")},
		{"a struct of 1,000 fields", wide + kernels(1, "s")},
		{"a chain of 500 structs", chain + kernels(1, "s500")},
		{"a chain of 500 typedefs", first + numbered(500, "typedef s# s@;") + kernels(1, "s500")},
		{"arrays of 8 GiB", "typedef struct { float a[1 << 30][2]; int n; } s;\n" + kernels(1, "s")},
	}
}

func runSignatures(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("signatures", flag.ExitOnError)
	rounds := flags.Int("rounds", 5, "builds of each source in each way")
	only := flags.String("only", "", "measure the sources whose name holds this `text`")
	_ = flags.Parse(args)
	c, err := compute.NewContext(compute.WithCache(cache.Off))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	r := newReport("Builds in a warm process, with no cache,", c.Device().String(), "source", "bare", "clkit")
	for _, shape := range signatureShapes() {
		if !strings.Contains(shape.name, *only) {
			continue
		}
		showProgress("%s", shape.name)
		times, err := alternate(ctx, *rounds,
			func() (time.Duration, error) { return shape.buildBare(c) },
			func() (time.Duration, error) { return shape.build(ctx, c) })
		if err != nil {
			return fmt.Errorf("%s: %w", shape.name, err)
		}
		r.row(shape.name, formatTime(times[0]), formatTime(times[1]))
		r.ratio(shape.name, ratio(times[1], times[0]), atMost(1.5))
	}
	r.print()
	return nil
}

// unseen returns the source in a form that no driver has in its own cache.
func (s signatureShape) unseen() string { return s.code + "typedef int t" + rand.Text() + ";\n" }

func (s signatureShape) buildBare(c *compute.Context) (time.Duration, error) {
	code, start := s.unseen(), time.Now()
	program, err := cl.Context(c.Handle()).ProgramFromSource(code)
	if err != nil {
		return 0, err
	}
	_, err = program.Build(cl.Device(c.Device().Handle()), "")
	return time.Since(start), errors.Join(err, program.Release())
}

// build also checks that the struct was resolved, by what a launch says of a wrong buffer.
func (s signatureShape) build(ctx context.Context, c *compute.Context) (_ time.Duration, err error) {
	code, start := s.unseen(), time.Now()
	program, err := c.Build(ctx, compute.Source{Code: code})
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, program.Close()) }()
	kernel, err := program.Kernel("k0")
	if err != nil {
		return 0, err
	}
	wrong, err := compute.NewBuffer[[3]uint64](c, 1)
	if err != nil {
		return 0, err
	}
	refusal := kernel.Run(ctx, compute.Grid(1), wrong, wrong)
	if refusal == nil || !strings.Contains(refusal.Error(), "the same fields") {
		return 0, errors.Join(errors.New("the struct's fields are not checked"), refusal)
	}
	return took, wrong.Close()
}
