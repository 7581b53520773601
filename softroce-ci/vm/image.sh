# shellcheck shell=bash
# Builds what the VM boots, in the cache, from Debian 12's packages: a kernel, an initramfs, the siw module, and what
# the host may lack of iproute2 and rdma-core. Packages are unpacked, never installed.

vm_sources=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=softroce-ci/lib/debian.sh
. "$vm_sources/../lib/debian.sh"

guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay crc32_generic crc32c_generic libcrc32c veth dummy
  sch_netem ib_uverbs rdma_ucm rdma_rxe)

read_guest_index() { read_index amd64 bookworm bookworm-security; }

# add_module NAME: puts it in the initramfs, after those that it needs. One that has no file is built into the kernel.
add_module() {
  local name=${1//-/_} file needed
  file=$(grep -E "/${name//_/[-_]}\.ko(\.xz)?$" modules) || return 0
  [ ! -e "root/modules/$name.ko" ] || return 0
  xz -dcf "$file" >"root/modules/$name.ko"
  for needed in $(tr '\0' '\n' <"root/modules/$name.ko" | LC_ALL=C sed -n 's/^depends=//p' | tr , ' '); do
    add_module "$needed"
  done
  echo "$name.ko" >>root/load-order
}

# build_kernel SERIES FLAVOUR: writes the kernel, and the initramfs as the folder `root`.
build_kernel() {
  local package module
  read -r package _ < <(newest "linux-image-${1/./\\.}\.[0-9]+(-[0-9]+|\+deb[0-9]+)-$2") ||
    die "${debian_mirror:?} has no kernel $1"
  unpack kernel "$package" busybox-static
  echo "${package#linux-image-}" >out/release
  cp kernel/boot/vmlinuz-* out/vmlinuz
  mkdir -p root/{bin,modules}
  find kernel -name '*.ko*' >modules
  for module in "${guest_modules[@]}"; do add_module "$module"; done
  find kernel -path '*/bin/busybox' -exec cp {} root/bin/ \;
  install "$vm_sources/init" root/init
}

# pack_initramfs BUSYBOX: one that this host can run, by its absolute path.
pack_initramfs() { (cd root && find . | "$1" cpio -o -H newc 2>/dev/null) >out/initrd; }

# With their own C library, these run among the files of any host.
build_iproute2() {
  local program
  unpack iproute2 iproute2 libc6 libbpf1 libbsd0 libcap2 libelf1 libmd0 libmnl0 libxtables12 zlib1g
  mkdir out/bin out/iproute2
  cp -P iproute2/{,usr/}lib/x86_64-linux-gnu/*.so* iproute2/{bin/ip,usr/bin/rdma,sbin/tc} out/iproute2/
  for program in ip rdma tc; do
    cat >"out/bin/$program" <<'END'
#!/bin/sh
files=${0%/*}/../iproute2
exec "$files/ld-linux-x86-64.so.2" --library-path "$files" "$files/${0##*/}" "$@"
END
    chmod +x "out/bin/$program"
  done
}

build_rdma_core() {
  unpack rdma-core libibverbs1 librdmacm1 ibverbs-providers libnl-3-200 libnl-route-3-200
  mkdir -p out/rdma-core/lib
  cp -L rdma-core/{,usr/}lib/x86_64-linux-gnu/*.so* rdma-core/usr/lib/x86_64-linux-gnu/libibverbs/* out/rdma-core/lib/
  cp -r rdma-core/etc out/rdma-core/
}

build_x86_64_image() {
  read_guest_index
  build_kernel "$1" amd64
  pack_initramfs "$PWD/root/bin/busybox"
  build_iproute2
  build_rdma_core
}

# None of the host's programs can run on it, so it has a system of its own, from Debian 13.
build_aarch64_image() {
  local packages folder
  read_index arm64 trixie
  build_kernel "$1" arm64-16k
  mapfile -t packages < <(with_libraries bash dash coreutils grep sed util-linux mount iproute2 libstdc++6 \
    ibverbs-providers ibverbs-utils rdmacm-utils perftest)
  unpack out/system "${packages[@]}" openjdk-25-jre-headless
  for folder in bin lib sbin; do ln -s "usr/$folder" "out/system/$folder"; done
  ln -s ../lib/jvm/java-25-openjdk-arm64/bin/java out/system/usr/bin/
  read_guest_index
  unpack tools busybox-static
  pack_initramfs "$PWD/tools/bin/busybox"
}

# guest_image SERIES ARCHITECTURE: prints the folder that has vmlinuz and initrd.
guest_image() {
  local recipe
  recipe=$(cat "$vm_sources/init" "$vm_sources/image.sh" | sha256sum | cut -c1-12)
  cached "${cache:?}/vm/$1-$2-$recipe" "build_$2_image" "$1"
}

build_siw() {
  local series=$1 release headers
  release=$(<"$2/release")
  say "Building siw for $release"
  read_guest_index
  mapfile -t headers < <(newest "linux-headers-${release/+/\\+}" | grep -oE 'linux-(headers|kbuild)-[^ ,_/]+[ ,]' | tr -d ' ,')
  [ ${#headers[@]} -gt 0 ] || die "Debian has replaced the kernel $release. Delete $2 to get the new one."
  unpack tree "${headers[@]}" "linux-source-$series" libelf1
  tar -xf "tree/usr/src/linux-source-$series.tar.xz" -I 'xz -T0' --strip-components=4 \
    "linux-source-$series/drivers/infiniband/sw/siw"
  # The headers' makefiles name each other by where they would be installed.
  sed -i "s#/usr/src/#$PWD/tree/usr/src/#" "tree/usr/src/linux-headers-$release/Makefile"
  LD_LIBRARY_PATH=$PWD/tree/usr/lib/x86_64-linux-gnu quietly make -s -j "$(nproc)" \
    -C "tree/usr/src/linux-headers-$release" M="$PWD/siw" CC=gcc CROSS_COMPILE= CONFIG_RDMA_SIW=m \
    CONFIG_DEBUG_INFO_BTF_MODULES= modules
  strip --strip-debug -o out/siw.ko siw/siw.ko
}

# siw_module SERIES: prints the path of siw.ko, which Debian's kernels lack.
siw_module() {
  local image folder
  image=$(guest_image "$1" x86_64) || exit
  [ -d "$image-siw" ] || { need_command gcc gcc && need_command make make; }
  folder=$(cached "$image-siw" build_siw "$1" "$image") || exit
  echo "$folder/siw.ko"
}
