// Command hasdriver fails, saying why, if there is no OpenCL device. The Makefile uses it.
package main

import (
	"fmt"
	"os"

	"github.com/clkit/clkit/devices"
)

func main() {
	if _, err := devices.All(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
