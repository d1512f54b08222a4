// Search is an HTTP service that finds the vectors nearest to a query. Its Dockerfile makes an image that compiles nothing.
//
//	go run ./examples/search -width 3 &
//	curl localhost:8080/search -d '{"vector": [1, 0, 2], "k": 5}'
//	curl localhost:8080/counters
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// graceTime is what the server, and then the device, get after SIGTERM.
const graceTime = 3 * time.Second

func main() {
	count := flag.Int("vectors", 200_000, "how many random vectors to search")
	width := flag.Int("width", 64, "the numbers in each")
	address := flag.String("listen", "localhost:8080", "the `address` to serve")
	once := flag.Bool("once", false, "answer one query and exit, for clcache record")
	if flag.Parse(); *count < 1 || *width < 1 {
		log.Fatal("-vectors and -width must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *count, *width, *address, *once)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, count, width int, address string, once bool) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gracefully(c.Shutdown)) }()

	// A real service would upload its own.
	vectors, err := compute.NewBuffer[float32](c, count*width, compute.Uninitialized())
	if err == nil {
		err = kernels.Normal(ctx, vectors, kernels.Philox{Seed: 1})
	}
	if err != nil {
		return err
	}
	x, err := newIndex(ctx, vectors, width)
	if err != nil {
		return err
	}
	// One query loads all that any needs, so the first client does not wait for that.
	best, err := x.search(ctx, slices.Repeat([]float32{1}, width), 1)
	if err != nil {
		return err
	} else if once {
		fmt.Printf("on %v, the nearest to a vector of ones is %+v\n", c.Device(), best[0])
		return nil
	}
	return serve(ctx, address, x.handler())
}

// serve returns once ctx has ended and the open requests are answered.
func serve(ctx context.Context, address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("listening on", listener.Addr())
	server, failed := &http.Server{Handler: handler, ReadTimeout: requestTime}, make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return gracefully(server.Shutdown)
	}
}

func gracefully(shutDown func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), graceTime)
	defer cancel()
	return shutDown(ctx)
}
