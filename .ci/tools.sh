# shellcheck shell=bash
# Where the scripts in this folder keep what they install, and how they install it.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/clkit-ci
mkdir -p "$tools"

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# cannot REASON ends a script that this machine cannot run, with the usual status for a skip.
cannot() {
  echo "$1" >&2
  exit 77
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# from_apt PACKAGE... installs the packages on this system unless it has them.
from_apt() {
  [ "$(dpkg-query -W -f '${Status}\n' "$@" 2>/dev/null | grep -c 'ok installed')" != $# ] || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# from_conda DIR FILE PACKAGE... installs the packages in DIR unless FILE is there.
from_conda() {
  [ -e "$tools/$1/$2" ] || micromamba create -y -q -p "$tools/$1" -c conda-forge "${@:3}"
}

# unpack DIR ARCHITECTURE PACKAGE... puts Debian's packages and all that they
# need in DIR, unless it exists. Installing a driver would add it to every test.
unpack() {
  local root=$tools/$1 work=$tools/$1.partial deb
  [ ! -d "$root" ] || return 0
  rm -rf "$work"
  mkdir -p "$work"/{root,lists/partial,archives/partial}
  local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State=$work" -o Dir::State::status=/dev/null -o "Dir::Cache=$work" -o Debug::NoLocking=true)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"
  for deb in "$work"/archives/*.deb; do dpkg -x "$deb" "$work/root"; done
  mv "$work/root" "$root"
  rm -rf "$work"
}
