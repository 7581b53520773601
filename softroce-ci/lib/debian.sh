# shellcheck shell=bash
# Sourced after host.sh: unpacks Debian's packages into the current folder, on any host and without root.
# A package must match its checksum in an index that one of Debian's archive keys has signed.

debian_mirror=${VERBS4J_DEBIAN_MIRROR:-http://deb.debian.org}
debian_keys=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/debian-keys.asc

archive_of() { [[ $1 == *-security ]] && echo "${debian_mirror%/}/debian-security" || echo "${debian_mirror%/}/debian"; }

# Turns stanzas into lines of: name, version, checksum, URL, and the packages that it needs.
tabulate() {
  awk -v archive="$1" -v RS= -F '\n' '{
    split("", field)
    for (i = 1; i <= NF; i++) field[substr($i, 1, index($i, ":") - 1)] = substr($i, index($i, ":") + 2)
    print field["Package"], field["Version"], field["SHA256"], archive "/" field["Filename"],
      field["Pre-Depends"] ", " field["Depends"]
  }'
}

# quietly COMMAND...: shows its output only if it fails.
quietly() { "$@" >log 2>&1 || { tail -n 5 log >&2 && return 1; }; }

# Where there is apt, it knows the site's proxies. It gets lists and keys of its own, and so needs no root.
index_with_apt() {
  local suite
  mkdir -p apt/{lists/partial,keys,empty}
  cp "$debian_keys" apt/keys/
  for suite in "${@:2}"; do echo "deb $(archive_of "$suite") $suite main"; done >apt/sources.list
  cat >apt/config <<END
#clear APT::Architectures; #clear APT::Default-Release;
#clear APT::Update::Pre-Invoke; #clear APT::Update::Post-Invoke; #clear APT::Update::Post-Invoke-Success;
APT { Architecture "$1"; Architectures { "$1"; }; Update::Error-Mode "any"; };
Acquire::Languages "none";
Dir::State { Lists "$PWD/apt/lists"; status "/dev/null"; };
Dir::Cache { pkgcache "$PWD/apt/cache"; srcpkgcache ""; };
Dir::Etc { SourceList "$PWD/apt/sources.list"; SourceParts "$PWD/apt/empty"; };
Dir::Etc { Trusted "/dev/null"; TrustedParts "$PWD/apt/keys"; Preferences "/dev/null"; PreferencesParts "$PWD/apt/empty"; };
END
  quietly apt-get -c apt/config update || die "could not read a signed index from $debian_mirror"
  apt-cache -c apt/config dumpavail | tabulate ''
}

download() { curl --fail --silent --show-error --location --retry 2 --output "$2" "$1" || die "could not download $1"; }

# check_sum FILE SHA256 WHAT
check_sum() { [ "$(sha256sum <"$1")" = "$2  -" ] || die "$3 does not match the checksum that Debian signed"; }

index_with_curl() {
  local list=main/binary-$1/Packages.xz suite url
  need_command curl curl
  need_command gpgv gpgv
  sed '1,/^$/d; /^[=-]/d' "$debian_keys" | base64 -d >keys.gpg
  for suite in "${@:2}"; do
    url=$(archive_of "$suite")/dists/$suite
    download "$url/InRelease" InRelease
    rm -f Release
    # Keys that we do not have sign it too, which makes gpgv fail. Release gets only the text that was signed.
    gpgv --keyring "$PWD/keys.gpg" --status-fd 1 --output Release InRelease >signatures 2>/dev/null || true
    if ! grep -q '^\[GNUPG:\] GOODSIG ' signatures || [ "$(grep -c '^\[GNUPG:\] PLAINTEXT ' signatures)" -gt 1 ]; then
      die "could not read a signed index from $debian_mirror: $url/InRelease has no good signature of Debian's"
    fi
    download "$url/$list" Packages.xz
    check_sum Packages.xz "$(awk -v list="$list" '$3 == list && length($1) == 64 { print $1 }' Release)" "$url/$list"
    xz -dc Packages.xz | tabulate "$(archive_of "$suite")"
  done
}

# read_index ARCHITECTURE SUITE...: writes the file `index`, for the functions below.
read_index() {
  need_command xz xz-utils
  if has_apt; then index_with_apt "$@"; else index_with_curl "$@"; fi >index
}

# newest PATTERN: the line of the newest package whose name matches.
newest() { grep -E "^$1 " index | sort -k 1,1V -k 2,2V | tail -n 1; }

# with_libraries PACKAGE...: their names, and those of the libraries that they need, directly or not.
with_libraries() {
  awk -v wanted="$*" '
    function add(name,    i, count, words) {
      if (!(name in needs) || added[name]++) return
      print name
      count = split(needs[name], words, /[ ,]+/)
      for (i = 5; i <= count; i++) if (words[i] ~ /^(lib|zlib)/) add(words[i])
    }
    { needs[$1] = $0 }
    END { for (i = split(wanted, names); i; i--) if (names[i] in needs) add(names[i]); else print names[i] }' index
}

# A package is an ar archive: 8 bytes, then members, each after a header of 60 bytes and padded to an even length.
contents_of() {
  local offset=8 header size
  while header=$(dd if="$1" iflag=skip_bytes skip=$offset bs=60 count=1 status=none) && [ -n "$header" ]; do
    size=$((${header:48:10})) offset=$((offset + 60))
    if [[ $header == data.tar.xz* ]]; then
      dd if="$1" iflag=skip_bytes,count_bytes skip=$offset count=$size bs=1M status=none | xz -dc -T0
      return
    fi
    offset=$((offset + size + size % 2))
  done
  die "$1 holds no data.tar.xz"
}

# unpack FOLDER PACKAGE...
unpack() {
  local folder=$1 name version sum url
  shift
  say "Downloading $*"
  mkdir -p "$folder"
  for name; do
    read -r _ version sum url _ < <(newest "${name//+/\\+}") || die "$debian_mirror has no package $name"
    if has_apt; then
      quietly apt-get -c apt/config download "$name=$version" || die "could not download $name"
      mv "$name"_*.deb package.deb
    else
      download "$url" package.deb
    fi
    check_sum package.deb "$sum" "$name $version"
    contents_of package.deb | tar -x --no-same-owner -C "$folder"
  done
}
