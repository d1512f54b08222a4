#!/bin/sh
# Installs PoCL, an OpenCL driver for the CPU, unless the machine has a device.
set -eu
cd "$(dirname "$0")/.."

problem=$(go run ./internal/hasdriver 2>&1) && exit 0
case $problem in
*POCL_CACHE_DIR* | *CLKIT_LIBRARY*) echo "$problem" >&2; exit 1 ;; # installing would not help
*"no OpenCL driver"* | *"no OpenCL device"*) ;;
*) echo "$problem" >&2; exit 1 ;;
esac

has() { command -v "$1" >/dev/null 2>&1; }
if has apt-get; then
	install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq pocl-opencl-icd ocl-icd-libopencl1"
elif has dnf; then
	install="dnf install -y pocl ocl-icd"
elif has pacman; then
	install="pacman -S --needed --noconfirm pocl ocl-icd"
elif has zypper; then
	install="zypper --non-interactive install pocl"
else
	echo "$problem" >&2
	exit 1
fi

echo "There is no OpenCL device, so PoCL, which runs kernels on the CPU, will be installed with:" >&2
echo "  $install" >&2
if [ "$(id -u)" = 0 ]; then sh -c "$install"; else sudo sh -c "$install"; fi
go run ./internal/hasdriver
