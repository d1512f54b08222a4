package radix

import (
	"fmt"
	"sync"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// A variant is one build of a file. Numbers that are 0 stay undefined.
type variant struct {
	file                     string
	keySize, valueSize       int
	floats, warp             bool
	group, items, steps, few int
}

// forPairs is the variant of a file that is built for each kind of key and size of value.
func forPairs(file string, key codegen.Scalar, valueSize int) variant {
	return variant{file: file, keySize: key.Size, floats: key.Float, valueSize: valueSize}
}

// formatted has the variants' options, since formatting those takes as long as a small sort's launch.
var formatted = struct {
	sync.Mutex
	options map[variant]string
}{options: map[variant]string{}}

func (v variant) program() algo.Program {
	formatted.Lock()
	defer formatted.Unlock()
	options, ok := formatted.options[v]
	if !ok {
		options = v.format()
		formatted.options[v] = options
	}
	return algo.Program{File: v.file, Options: options}
}

func (v variant) plan() Plan {
	return Plan{Program: v.program(), Group: v.group, Tile: v.group * v.items}
}

func (v variant) format() string {
	options := "-DKEY=" + codegen.Unsigned(v.keySize).Name
	if v.floats {
		options += " -DFLOAT_KEYS"
	}
	if v.valueSize > 0 {
		options += " -DVALUE=" + codegen.Unsigned(v.valueSize).Name
	}
	if v.warp {
		options += " -DWARP_PTX"
	}
	define := func(name string, value int) {
		if value > 0 {
			options += fmt.Sprintf(" -D%s=%d", name, value)
		}
	}
	define("GROUP", v.group)
	define("ITEMS", v.items)
	define("STEPS", v.steps)
	define("FEW", v.few)
	return options
}
