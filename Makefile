# Flags for `go test`, and the packages to test. The slowest start first.
TESTFLAGS ?=
PACKAGES ?= ./kernels ./compute ./array ./...

# `make test` leaves out the slow tests, and the packages that take longest to build.
QUICK = $(shell go list $(PACKAGES) | grep -vE '/(bench.*|selftest|s3|examples/(kmeans|mandelbrot|nbody|neighbours|search))$$')
SLOW = $(shell sed -n '/^Test/s/.*/^&$$/p' scripts/slow-tests.txt | paste -sd"|" -)

.PHONY: test test-all demo driver dist api

# -count=1 because Go cannot tell that the driver has changed.
test: driver
	@go test -count=1 -short -vet=off -skip '$(SLOW)' $(TESTFLAGS) $(QUICK)

test-all: driver
	go test -count=1 $(TESTFLAGS) $(PACKAGES)

demo: driver
	go run ./examples/demo

# Installs PoCL if there is no OpenCL driver.
driver:
	@sh scripts/ensure-driver.sh

# Archives of clcache for every platform, in dist/.
dist:
	sh scripts/dist.sh

# Records the public API that later versions must stay compatible with.
api:
	sh scripts/api.sh record
