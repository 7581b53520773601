# shellcheck shell=bash
# Sourced after setup.sh: how the tests are launched on each rig.

# shellcheck source=scripts/lib/aarch64.sh
. "${root:?}/scripts/lib/aarch64.sh"
# shellcheck source=scripts/lib/perftest.sh
. "$root/scripts/lib/perftest.sh"
# shellcheck source=softroce-ci/vm/image.sh
. "$root/softroce-ci/vm/image.sh"

reports=$root/target/reports
junit_options=() thorough=false fabric=()
# Under emulation, the optimising compiler costs more than it gains.
emulated_jvm=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData)
aarch64_jvm=("${emulated_jvm[@]}" -Dverbs4j.calls=5000 -Dverbs4j.rounds=50 -Dverbs4j.programs=100)
archived_tests='.*\.(Transfer|ConnectedTransfer|Refusal|ManualExamples|GuideFlags|DatagramEngine)Test#.*'
# Tests compare with TCP on 127.0.0.2, which this leaves out. A loaded machine must not make them fall back.
agent=-javaagent:$root/transports/nio/target/verbs4j-agent.jar=peers=127.0.0.1,::1,wait=10s
# libmlx5 prints every failed completion, and many tests are of failures.
export MLX5_DEBUG_FILE=/dev/null

# compile_programs [FOLDER COMPILER...]: compiles the C programs that tests start, if they have changed.
compile_programs() {
  local source program linking
  [ $# -gt 0 ] || set -- "$root/target/programs" cc
  mkdir -p "$1"
  for source in "$root"/*/src/test/c/*.c; do
    program=$1/$(basename "$source" .c) linking=(-l:libibverbs.so.1)
    [[ ! -e $program || $(find "$root"/*/src/test/c -newer "$program") ]] || continue
    [[ ${program##*/} != lib* ]] || linking=(-shared -fPIC)
    "${@:2}" -O2 -Wall -Wextra -Werror -I"$root/core/src/test/c" -o "$program" "$source" "${linking[@]}" || return
  done
}

modules_with_tests() {
  local module
  sed -n 's#.*<module>\(.*\)</module>.*#\1#p' "$root/pom.xml" | while read -r module; do
    [ ! -d "$root/$module/src/test/java" ] || echo "$module"
  done
}

# libraries_of MODULE...: each library of others that their tests need, once.
libraries_of() {
  local module
  for module; do tr : '\n' <"$module/target/test-class-path" && echo; done |
    grep -vF "$root/" | awk 'NF && !seen[$0]++' | paste -sd:
}

# classes_for RIG FOLDER: the folder, or for a VM a jar of it. There, each class that a folder lacks costs a call to the host.
classes_for() {
  [[ $1 == vm-* ]] || { echo "$2" && return; }
  local jar=$2-$1.jar
  rm -f "$jar"
  env -C "$2" zip -q0r "$jar" . && echo "$jar"
}

# class_archive RIG CLASS-PATH TEST-CLASSES: archives the classes that a few tests load on the model, parsed and verified.
# Under emulation that work would be most of each JVM's start. Choosing them by method has JUnit load every test's class.
class_archive() {
  local archive=$root/target/$1.jsa
  softroce-ci/mlx5-model/run -- java "${emulated_jvm[@]}" -XX:ArchiveClassesAtExit="$archive" -ea \
    --enable-native-access=ALL-UNNAMED -Dverbs4j.root="$root" -cp "$2" org.junit.platform.console.ConsoleLauncher execute \
    --scan-class-path "$3" --include-tag device --include-methodname "$archived_tests" >"$archive.log" 2>&1
  echo "$archive"
}

# follow FILE: moves JUnit's line for each test's start and end to FILE, with the time, and passes on the rest.
follow() {
  local line running='' in_feed=''
  while IFS= read -r line; do
    if [[ $line =~ \ ::\ (STARTED|SUCCESSFUL|SKIPPED|ABORTED|FAILED)$ ]]; then
      in_feed=1 running=''
      printf '%(%T)T %s\n' -1 "$line" >&4
      [[ $line != *STARTED ]] || running=${line% :: *}
      [[ $line != *FAILED ]] || echo "$line"
    elif [[ $in_feed && ($line == $'\t'* || -z $line) ]]; then
      echo "$line" >&4
    else
      in_feed=''
      echo "$line"
    fi
  done 4>"$1"
  [ -z "$running" ] || echo "The JVM ended during $running"
}

# junit RIG TAGS COMMAND...: runs the tests with those tags. COMMAND ends with `java` and the JVM's options.
junit() {
  local rig=$1 tags=$2 module modules=() classes='' test_classes='' class_path
  shift 2
  for module in $(modules_with_tests); do
    # The checks need no device, and each further jar slows a VM.
    [[ $tags != device* || $module != scripts/checks ]] || continue
    # Netty's many jars stay out too. The outside project takes that transport to the VM.
    [[ $rig != vm-* || $module != transports/netty ]] || continue
    # Other people's programs run only on the model.
    [[ $rig == model* || ! $module =~ ^transports/(nio/proofs|spark)$ ]] || continue
    modules+=("$module") classes+=:$(classes_for "$rig" "$root/$module/target/classes")
    test_classes+=:$(classes_for "$rig" "$root/$module/target/test-classes")
  done
  mkdir -p "$reports/$rig"
  class_path=${classes#:}$test_classes:$(libraries_of "${modules[@]}")
  [[ $rig != vm-6* ]] || set -- "$@" -Xlog:cds=off \
    -XX:SharedArchiveFile="$(class_archive "$rig" "$class_path" "${test_classes#:}")"
  "$@" -ea --enable-native-access=ALL-UNNAMED -Dverbs4j.root="$root" -Dverbs4j.thorough="$thorough" \
    -Dverbs4j.fallback=wait=10s \
    -Djunit.jupiter.execution.timeout.default=3m -cp "$class_path" \
    org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors --details=testfeed \
    --scan-class-path "${test_classes#:}" --include-tag "$tags" --reports-dir "$reports/$rig" "${junit_options[@]}" |
    follow "$reports/$rig/progress.txt"
}

test_the_model() {
  [ ${#junit_options[@]} -eq 0 ] || return 0
  local self_test=softroce-ci/mlx5-model/test
  "$self_test" | tail -n 5 | sed 's/^/self-test of the model: /'
}

# on_model RIG TAGS [JVM-OPTION]...
on_model() {
  local tags=$2 limit=20m
  if $thorough; then limit=60m; fi
  # Tests with the tag `thorough` download large programs, and `all` runs them once for each fabric.
  [[ ${#junit_options[@]} -gt 0 || ($thorough == true && $1 != model-direct && $1 != model-latest) ]] || tags+=' & !thorough'
  # A thread that hangs in native code is beyond JUnit's timeouts.
  junit "$1" "$tags" timeout --foreground --kill-after 10 "${VERBS4J_TIMEOUT:-$limit}" \
    softroce-ci/mlx5-model/run "${fabric[@]}" -- java "${@:3}"
}

# on_fabric RIG FABRIC QUICK THOROUGH [TAGS [JVM-OPTION]...]: runs the classes that match one of the two patterns.
on_fabric() {
  local fabric=("--$2") classes=$3 tags=${5:-device} junit_options=("${junit_options[@]}")
  if $thorough; then classes=$4; elif [ ${#junit_options[@]} -eq 0 ]; then tags+=' & !thorough & !soak'; fi
  [ ${#junit_options[@]} -gt 0 ] || junit_options=(--include-classname ".*\.($classes)Test")
  on_model "$1" "$tags" "${@:6}"
}

on_efa() { on_fabric "$1" efa 'Efa\w*|Srd\w*' 'Efa\w*|Srd\w*|SparkSubmit'; }

# Only a later libefa than Debian 12's has writes.
on_latest_efa() (
  use_latest_rdma_core
  on_fabric "$1" efa 'EfaBlocks|Srd\w*|blocks\.(Put|Eviction)' 'Efa\w*|Srd\w*|blocks\..*'
)

on_infiniband() {
  on_fabric "$1" infiniband 'CmRecovery|Rping|CPeers|stream\.Faults|netty\.Fallback|blocks\.Put' '(cm|stream|netty|blocks)\..*'
}

on_direct_path() {
  local tags='device & !one-path'
  if $thorough || [ ${#junit_options[@]} -gt 0 ]; then tags=device; fi
  on_model "$1" "$tags" -Dverbs4j.dataPath=direct
}

# in_own_network COMMAND...: so that its ports meet no other rig's.
in_own_network() {
  local as_root=()
  [[ $EUID -eq 0 ]] || as_root=(--map-root-user)
  # shellcheck disable=SC2016  # the inner shell expands them
  unshare --net "${as_root[@]}" bash -ec 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' - "$@"
}

# on_aarch64 RIG PAGE-SIZE
on_aarch64() {
  prepare_aarch64
  QEMU_PAGESIZE=$2 junit "$1" 'device & !soak & !no-qemu-user' in_own_network \
    timeout --foreground --kill-after 10 "${VERBS4J_TIMEOUT:-40m}" softroce-ci/mlx5-model/run -- "${aarch64_java[@]}" "${aarch64_jvm[@]}"
}

# The tests of what differs on aarch64: layouts after a mutex, epoll, and pages.
briefly_on_aarch64() {
  local junit_options=("${junit_options[@]}")
  [ ${#junit_options[@]} -gt 0 ] || junit_options=(--exclude-methodname '.*#thousandVirtualThreads.*'
    --include-classname '.*\.(ChoiceOfPath|ConnectedTransfer|Ethernet|ExtendedQueue|Mapping|MemoryRegion|Waiting)Test')
  on_aarch64 "$1" 65536
}

# start_vm RIG ARGUMENT...: starts it in the folder of the rig's reports. The guest may write to its current folder, and
# so cannot cache it, which in the checkout would make each class slow to find.
start_vm() { env -C "$reports/$1" "$root/softroce-ci/run" "${@:2}"; }

# in_vm RIG VM-OPTION...
in_vm() {
  junit "$1" device start_vm "$1" --timeout "${VERBS4J_TIMEOUT:-30m}" "${@:2}" -- java "${emulated_jvm[@]}"
}

in_aarch64_vm() {
  local image programs=$root/target/programs-aarch64
  image=$(guest_image 6.12 aarch64) || return
  compile_programs "$programs" aarch64-linux-gnu-gcc -L"$image/system/usr/lib/aarch64-linux-gnu" \
    -Wl,--allow-shlib-undefined || return
  # shellcheck disable=SC2016  # the guest expands them
  junit "$1" 'device & !soak' start_vm "$1" --timeout "${VERBS4J_TIMEOUT:-40m}" --arch aarch64 -- \
    sh -c 'mount --bind "$0" "${0%-*}" && exec "$@"' "$programs" java "${aarch64_jvm[@]}"
}

run_rig() {
  case $1 in
    host) junit host '!(device | agent | packages | benchmarks | model-checks)' java ;;
    benchmarks) VERBS4J_BUILT=1 scripts/bench --quick >/dev/null && junit benchmarks benchmarks java ;;
    packages) junit packages packages java ;;
    model-checks) junit model-checks model-checks java ;;
    model) test_the_model && on_model "$1" device ;;
    model-direct) on_direct_path "$1" ;;
    model-agent) on_model "$1" agent "$agent" ;;
    model-latest) (use_latest_rdma_core && test_the_model && on_model "$1" device) ;;
    model-efa) on_efa "$1" ;;
    model-efa-latest) on_latest_efa "$1" ;;
    model-infiniband) on_infiniband "$1" ;;
    model-infiniband-agent) on_fabric "$1" infiniband '.*' '.*' agent "$agent" ;;
    aarch64) briefly_on_aarch64 "$1" ;;
    aarch64-4k) on_aarch64 "$1" 4096 ;;
    aarch64-64k) on_aarch64 "$1" 65536 ;;
    vm-6.1) in_vm "$1" --kernel 6.1 ;;
    vm-6.12) in_vm "$1" --kernel 6.12 --siw ;;
    vm-6.12-latest) in_vm "$1" --kernel 6.12 --rdma-core latest ;;
    vm-aarch64) in_aarch64_vm "$1" ;;
    device) : "${VERBS4J_DEVICE:?names the device to test on}" && junit device device java ;;
  esac
}
