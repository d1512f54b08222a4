#!/bin/sh
# Prints the directory of darktable's OpenCL programs, unpacking the system's
# package under $1 on first use. They are GPL: read them in place, commit none.
set -eu
root=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/clkit-ci/darktable}
kernels=$root/usr/share/darktable/kernels
if [ ! -d "$kernels" ]; then
	mkdir -p "$root"
	(cd "$root" && apt-get download -qq darktable && dpkg -x darktable_*.deb . && rm darktable_*.deb) >&2
fi
echo "$kernels"
