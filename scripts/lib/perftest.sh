# shellcheck shell=bash
# Sourced after setup.sh: Debian 13's perftest, which the tool is tested against besides the host's own.

# shellcheck source=softroce-ci/lib/debian.sh
. "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../softroce-ci/lib/debian.sh"

# With their own C library and rdma-core, the programs run among the files of any x86-64 host.
build_perftest() {
  local packages program
  read_index amd64 trixie
  mapfile -t packages < <(with_libraries perftest ibverbs-providers)
  unpack tree "${packages[@]}"
  mkdir out/bin out/files
  cp -P tree/usr/lib/x86_64-linux-gnu/*.so* out/files/
  cp tree/usr/lib/x86_64-linux-gnu/libibverbs/lib{rxe,siw}-* out/files/
  cat >out/start <<'END'
#!/bin/sh
files=${0%/*}/../files
# libibverbs would otherwise take these two providers from the host.
export RDMAV_DRIVERS="$files/librxe:$files/libsiw"
exec "$files/ld-linux-x86-64.so.2" --library-path "$files" "$files/${0##*/}" "$@"
END
  chmod +x out/start
  for program in tree/usr/bin/{ib,raw_ethernet}_*; do
    cp "$program" out/files/
    ln -s ../start "out/bin/${program##*/}"
  done
}

# Prints the folder of its programs, which it downloads once.
fetch_perftest() { cached "${cache:?}/perftest-$(sha256sum <"${BASH_SOURCE[0]}" | cut -c1-12)" build_perftest; }

# Puts them where the tests look.
link_perftest() {
  local folder
  folder=$(fetch_perftest) || exit
  ln -sfn "$folder" "${root:?}/target/programs/perftest-25.01"
}
