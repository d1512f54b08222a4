#!/bin/sh
# `api.sh record` saves the public API; `api.sh check` fails on a change that would break a user's program.
set -eu
cd "$(dirname "$0")/.."
module=$(go list -m)
recorded=api/released.apidiff
export GOFLAGS="${GOFLAGS:-} -trimpath" # the record holds file names

apidiff() { go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5 -m "$@"; }

case ${1:-} in
record)
	mkdir -p api
	apidiff -w $recorded "$module"
	zip -qd $recorded '*/internal/*' '*/examples/*' '*/cmd/*' '*/bench.x' '*/docs.x' # none of them is API
	;;
check)
	broken=$(apidiff -incompatible $recorded "$module" 2>&1 | grep -v '^Ignoring internal package' || true)
	[ -z "$broken" ] || { printf 'These changes would break released programs:\n%s\n' "$broken" >&2; exit 1; }
	;;
*)
	echo "usage: api.sh record|check" >&2
	exit 2
	;;
esac
