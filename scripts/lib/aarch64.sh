# shellcheck shell=bash
# Sourced after setup.sh: Debian 13's JDK and rdma-core for aarch64, unpacked in the cache and run by qemu-user.
# QEMU looks for each file in that folder first, and then among the host's.

aarch64_sources=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=softroce-ci/lib/debian.sh
. "$aarch64_sources/../../softroce-ci/lib/debian.sh"

aarch64_jdk=usr/lib/jvm/java-25-openjdk-arm64

build_aarch64_files() {
  local link program
  read_index arm64 trixie
  unpack out openjdk-25-jre-headless libc6 libgcc-s1 libstdc++6 zlib1g \
    libibverbs1 librdmacm1t64 ibverbs-providers libnl-3-200 libnl-route-3-200
  ln -s usr/lib out/lib
  # An absolute link would lead to the host's files.
  find out -type l -lname '/*' | while read -r link; do ln -sfnr "out$(readlink "$link")" "$link"; done
  for program in "out/$aarch64_jdk"/{bin/java,lib/jspawnhelper}; do
    mv "$program" "$program.aarch64"
    install "$aarch64_sources/aarch64-program" "$program"
  done

  # Debian 12's QEMU can change the size of a page. Being static, it does not load the model itself.
  read_index amd64 bookworm
  unpack qemu qemu-user-static
  cp qemu/usr/bin/qemu-aarch64-static out/
}

build_aarch64_model() { CC=aarch64-linux-gnu-gcc "$1/compile" "out/$2"; }

# Sets `aarch64_java` to the words that start the emulated JVM, for the model's `run`.
prepare_aarch64() {
  local recipe top native emulated model=${root:?}/softroce-ci/mlx5-model
  recipe=$(cat "$aarch64_sources"/aarch64{.sh,-program} | sha256sum | cut -c1-12)
  top=$(cached "${cache:?}/aarch64-$recipe" build_aarch64_files) || exit
  native=$("$model/run" printenv MLX5_MODEL_LIBRARY) || exit
  emulated=$(cached "${native%/*}-aarch64" build_aarch64_model "$model" "${native##*/}") || exit
  # The JVM starts native programs too. Given only a name, each loader finds the model that is built for it.
  # shellcheck disable=SC2034  # for rigs.sh
  aarch64_java=(env LD_PRELOAD="${native##*/}" LD_LIBRARY_PATH="$emulated:${native%/*}"
    MLX5_MODEL_LIBRARY="$emulated/${native##*/}" "$top/$aarch64_jdk/bin/java")
}
