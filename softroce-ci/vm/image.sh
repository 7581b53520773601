# shellcheck shell=bash
# Builds what the VM boots, in the cache: one of Debian's kernels, an initramfs, and the siw module.
# Packages are unpacked, never installed.

vm_sources=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay crc32_generic crc32c_generic libcrc32c veth dummy
  sch_netem ib_uverbs rdma_ucm rdma_rxe)

# cached FOLDER COMMAND...: runs COMMAND in a scratch folder, and keeps the `out` that it makes there as FOLDER.
cached() {
  local folder=$1 scratch status
  shift
  mkdir -p "$(dirname "$folder")"
  {
    flock 9
    if [ ! -d "$folder" ]; then
      scratch=$(mktemp -d "$folder.XXXXXX")
      mkdir "$scratch/out"
      (set -e && cd "$scratch" && "$@") >&2 </dev/null &
      wait $! && mv "$scratch/out" "$folder" && status=0 || status=$?
      rm -rf "$scratch"
      [ "$status" -eq 0 ] || die "could not build $folder"
    fi
  } 9>"$folder.lock"
  echo "$folder"
}

dependency() { apt-cache depends "$1" 2>/dev/null | awk -v want="^$2" '$1 == "Depends:" && $2 ~ want { print $2 }'; }

# The newest package of a series, such as linux-image-6.1.0-57-amd64.
kernel_package() {
  apt-cache pkgnames "linux-image-$1." | grep -E '^linux-image-[0-9.]+(-[0-9]+|\+deb[0-9]+)-amd64$' | sort -V | tail -n 1
}

# unpack FOLDER PACKAGE...
unpack() {
  local folder=$1 file
  shift
  say "Downloading $*"
  apt-get download -qq "$@" 2>/dev/null || { apt_update && apt-get download -qq "$@"; }
  for file in ./*.deb; do dpkg -x "$file" "$folder"; done
  rm ./*.deb
}

build_image() {
  local series=$1 package release module
  has_apt || die "the VM boots one of Debian's kernels, and needs apt-get to download it."
  apt_update
  package=$(kernel_package "$series")
  [ -n "$package" ] || die "apt offers no Debian kernel $series. Debian 12 has 6.1 and 6.12, and Debian 13 has 6.12."
  unpack kernel "$package"
  [ -e kernel/lib ] || ln -s usr/lib kernel/lib
  release=${package#linux-image-}
  PATH=$PATH:/usr/sbin:/sbin
  depmod -b kernel "$release"
  mkdir -p root/{bin,modules}
  modprobe -d kernel -S "$release" --show-depends -a "${guest_modules[@]}" |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
    while read -r module; do
      xz -dcf "$module" >"root/modules/$(basename "$module" .xz)"
      basename "$module" .xz
    done >root/load-order
  cp /bin/busybox root/bin/
  install "$vm_sources/init" root/init
  (cd root && find . | cpio -o -H newc --quiet) >out/initrd
  cp "kernel/boot/vmlinuz-$release" out/vmlinuz
  echo "$release" >out/release
  apt-cache show "$package" | awk '$1 == "Version:" { print $2; exit }' >out/version
}

# guest_image SERIES: prints the folder that has vmlinuz and initrd.
guest_image() {
  local recipe
  recipe=$(cat "$vm_sources/init" "$vm_sources/image.sh" | sha256sum | cut -c1-12)
  cached "${cache:?}/vm/$1-$recipe" build_image "$1"
}

build_siw() {
  local series=$1 release version headers
  release=$(<"$2/release") version=$(<"$2/version")
  say "Building siw for $release"
  mapfile -t headers < <(dependency "linux-headers-$release" 'linux-(headers|kbuild)')
  unpack tree "linux-headers-$release" "${headers[@]}" "linux-source-$series=$version"
  tar -xf "tree/usr/src/linux-source-$series.tar.xz" --strip-components=4 --wildcards '*/drivers/infiniband/sw/siw'
  # The headers' makefiles name each other by where they would be installed.
  sed -i "s#/usr/src/#$PWD/tree/usr/src/#" "tree/usr/src/linux-headers-$release/Makefile"
  make -s -j "$(nproc)" -C "tree/usr/src/linux-headers-$release" M="$PWD/siw" CONFIG_RDMA_SIW=m \
    CONFIG_DEBUG_INFO_BTF_MODULES= modules
  strip --strip-debug -o out/siw.ko siw/siw.ko
}

# siw_module SERIES: prints the path of siw.ko, which Debian's kernels lack.
siw_module() {
  local image folder
  image=$(guest_image "$1") || exit
  [ -d "$image-siw" ] || need_packages gcc make libelf1
  folder=$(cached "$image-siw" build_siw "$1" "$image") || exit
  echo "$folder/siw.ko"
}
