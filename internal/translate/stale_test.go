package translate_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

const editedProgram = `package main

import (
	"context"
	"fmt"

	"example.com/user/shapes"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/work"
)

//clkit:kernel
func set(it work.Item, p []shapes.Point) {
	p[it.Global(0)].X = 1
}

func main() {
	c, _ := compute.NewContext()
	k, _ := BuildMain(context.Background(), c)
	p, _ := compute.NewBuffer[shapes.Point](c, 4)
	fmt.Println(k.Set(context.Background(), compute.Grid(4), p))
}
`

func TestEditsWithoutGenerating(t *testing.T) {
	needGoOnce(t)
	dir, env := t.TempDir(), []string{"CLKIT_DEVICE=" + testenv.Device(t).Index()}
	userModule(t, dir)
	const point = "package shapes\n\ntype Point struct{ X, Y float32 }\n"
	write(t, filepath.Join(dir, "shapes", "point.go"), point)
	file, err := generateGo(t, dir, "main.go", editedProgram)
	check(t, err)
	check(t, file.Write())
	run := func() string {
		return testenv.WithoutQEMUWarning(runIn(t, dir, env, filepath.Join(dir, "program.exe")))
	}
	build := func() { runIn(t, dir, nil, "go", "build", "-trimpath=false", "-ldflags=-s", "-o", "program.exe") }

	// Neither a moved line nor another way to save the file is an edit.
	write(t, filepath.Join(dir, "main.go"), strings.ReplaceAll("\ufeff// More.\n"+editedProgram, "\n", "\r\n"))
	build()
	if got := run(); got != "<nil>\n" {
		t.Errorf("with no edit: %s", got)
	}
	write(t, filepath.Join(dir, "main.go"), strings.Replace(editedProgram, "X = 1", "X = 2", 1))
	if got := run(); !strings.Contains(got, "older version") || !strings.Contains(got, "func set(") || !strings.HasSuffix(got, "<nil>\n") {
		t.Errorf("with another body: %s", got)
	}
	write(t, filepath.Join(dir, "shapes", "point.go"), strings.Replace(point, "X, Y", "Y, X", 1))
	build()
	if got := run(); !strings.Contains(got, "argument p: shapes.Point has changed") {
		t.Errorf("with other fields: %s", got)
	}
}
