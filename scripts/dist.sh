#!/bin/sh
# Builds an archive of clcache for each platform, and their checksums, in dist/.
set -eu
cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty)}

rm -rf dist
for os in linux darwin windows; do
	for arch in amd64 arm64; do
		name=clcache_${version}_${os}_$arch
		mkdir -p "dist/$name"
		CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/clcache
		cp README.md docs/clcache.md "dist/$name/"
		if [ $os = windows ]; then
			(cd dist && zip -qr "$name.zip" "$name")
		else
			tar -C dist -czf "dist/$name.tar.gz" "$name"
		fi
		rm -r "dist/$name"
	done
done
cd dist
shasum -a 256 clcache_* >SHA256SUMS
cat SHA256SUMS
