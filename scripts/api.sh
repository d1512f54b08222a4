#!/bin/sh
# `api.sh record` saves the public API; `api.sh check` fails on a change that would break a user's program.
set -eu
cd "$(dirname "$0")/.."
module=$(go list -m)
recorded=api/released.apidiff

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
GOBIN=$scratch go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

case ${1:-} in
record)
	mkdir -p api
	GOFLAGS="${GOFLAGS:-} -trimpath" "$scratch/apidiff" -m -w $recorded "$module" # the record holds file names
	zip -qd $recorded '*/internal/*' '*/examples/*' '*/cmd/*' '*/bench.x' '*/docs.x' # none of them is API
	;;
check)
	# Findings come on stdout, with exit status 0. Stderr names each internal package.
	broken=$("$scratch/apidiff" -m -incompatible $recorded "$module" 2>"$scratch/log") || { cat "$scratch/log" >&2; exit 1; }
	[ -z "$broken" ] || { printf 'These changes would break released programs:\n%s\n' "$broken" >&2; exit 1; }
	;;
*)
	echo "usage: api.sh record|check" >&2
	exit 2
	;;
esac
