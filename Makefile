# Flags for `go test`, and the packages to test. The slowest start first.
TESTFLAGS ?=
PACKAGES ?= ./kernels ./compute ./array ./...

.PHONY: test demo driver dist api

# -count=1 because Go cannot tell that the driver has changed.
test: driver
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
