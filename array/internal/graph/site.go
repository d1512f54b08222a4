package graph

import (
	"fmt"
	"path"
	"runtime"
)

// A Site is the call in the user's program that made a node. It stays on the host, since in a program's text it would make every edit a miss.
type Site struct {
	Name string
	PC   uintptr
}

// Position returns the file and the line of the call.
func (s Site) Position() (file string, line int) {
	frame, _ := runtime.CallersFrames([]uintptr{s.PC}).Next()
	return frame.File, frame.Line
}

// String has the form "main.go:12 Add".
func (s Site) String() string {
	file, line := s.Position()
	return fmt.Sprintf("%s:%d %s", path.Base(file), line, s.Name)
}
