# shellcheck shell=bash
# Sourced by the rigs and the commands: messages, the cache, and installing packages.

cache=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/verbs4j")

say() { echo "verbs4j: $*" >&2; }

# 125 is what timeout and docker give when the fault is theirs, not the command's.
die() {
  say "$*"
  exit 125
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

apt_update() {
  [ -z "${apt_updated:-}" ] || return 0
  apt_updated=1
  say 'Updating the package lists'
  as_root apt-get update -qq >&2 || say 'Some lists could not be updated; going on with the rest'
}

apt_offers() {
  apt-cache show "$1" >/dev/null 2>&1 || { apt_update && apt-cache show "$1" >/dev/null 2>&1; }
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
  local name log missing=()
  if ! has_apt; then
    say "This is not Debian or Ubuntu, so nothing is installed for you. You need your system's packages for: $*"
    return
  fi
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing with apt-get: ${missing[*]}"
  apt_update
  log=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" 2>&1 </dev/null) ||
    die "could not install ${missing[*]}: $(tail -n 10 <<<"$log")"
}

# need_command COMMAND PACKAGE: the package is Debian's.
need_command() {
  if ! command -v "$1" >/dev/null && has_apt; then need_packages "$2"; fi
  command -v "$1" >/dev/null || die "$1 is not on PATH. Install it with your system's package manager."
}

# cached FOLDER FUNCTION...: runs a function of the caller's file in a scratch folder, and keeps the `out` that it
# makes there as FOLDER.
cached() {
  local folder=$1 scratch status host recipes
  host=$(realpath "${BASH_SOURCE[0]}") recipes=$(realpath "${BASH_SOURCE[1]}")
  shift
  mkdir -p "$(dirname "$folder")"
  {
    flock 9
    if [ ! -d "$folder" ]; then
      scratch=$(mktemp -d "$folder.XXXXXX")
      mkdir "$scratch/out"
      # A shell of its own stops at the first error, which a subshell would not if a caller tests the outcome.
      bash -euo pipefail -c '. "$1"; . "$2"; cd "$3"; "${@:4}"' bash "$host" "$recipes" "$scratch" "$@" >&2 </dev/null &&
        mv "$scratch/out" "$folder" && status=0 || status=$?
      rm -rf "$scratch"
      [ "$status" -eq 0 ] || die "could not build $folder"
    fi
  } 9>"$folder.lock"
  echo "$folder"
}

has_conda() { command -v micromamba || command -v mamba || command -v conda; } >/dev/null

# conda_prefix NAME SPEC: prints the folder in the cache that has this package of conda-forge's, installing it once.
conda_prefix() {
  local prefix=$cache/$1 tool
  if [ ! -e "$prefix/.complete" ]; then
    tool=$(command -v micromamba || command -v mamba || command -v conda) ||
      die "$2 comes from conda-forge. Put micromamba, mamba or conda on PATH."
    say "Installing $2 from conda-forge in $prefix"
    rm -rf "$prefix"
    "$tool" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 </dev/null ||
      die "could not install $2 from conda-forge"
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Puts conda-forge's rdma-core before the system's: its libraries, and the programs that use their private symbols.
# Nothing else of conda's is put on the paths, so that other programs keep their own libraries.
use_latest_rdma_core() {
  local prefix file
  prefix=$(conda_prefix rdma-core rdma-core) || exit
  mkdir -p "$prefix"/chosen/{bin,lib}
  for file in "$prefix"/lib/lib{ibverbs,rdmacm,mlx5,efa}.so.1 "$prefix"/lib/libnl{,-route}-3.so.200 \
    "$prefix"/bin/{ibv_*,rping}; do
    [ -e "$prefix/chosen/${file#"$prefix"/}" ] || ln -s "$file" "$prefix/chosen/${file#"$prefix"/}"
  done
  export LD_LIBRARY_PATH=$prefix/chosen/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$prefix/chosen/bin:$PATH
}
