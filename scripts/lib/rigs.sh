# shellcheck shell=bash
# Sourced after setup.sh: how the tests are launched on each rig.

reports=${root:?}/target/reports
junit_options=()
# libmlx5 prints every failed completion, and many tests are of failures.
export MLX5_DEBUG_FILE=/dev/null

# Compiles the C programs that tests start, if they have changed.
compile_programs() {
  local source program linking
  mkdir -p "$root/target/programs"
  for source in "$root"/*/src/test/c/*.c; do
    program=$root/target/programs/$(basename "$source" .c) linking=(-libverbs)
    [[ ! -e $program || $(find "$root"/*/src/test/c -newer "$program") ]] || continue
    [[ ${program##*/} != lib* ]] || linking=(-shared -fPIC)
    cc -O2 -Wall -Wextra -Werror -I"$root/core/src/test/c" -o "$program" "$source" "${linking[@]}"
  done
}

modules_with_tests() {
  local module
  sed -n 's#.*<module>\(.*\)</module>.*#\1#p' "$root/pom.xml" | while read -r module; do
    [ ! -d "$root/$module/src/test/java" ] || echo "$module"
  done
}

# class_path_of MODULE...: their classes, and each library of others once.
class_path_of() {
  local module
  for module; do printf '%s\n' "$root/$module"/target/{classes,test-classes}; done | tr '\n' :
  for module; do tr : '\n' <"$module/target/test-class-path" && echo; done |
    grep -vF "$root/" | awk 'NF && !seen[$0]++' | paste -sd:
}

# junit RIG TAGS COMMAND...: runs the tests with those tags. COMMAND ends with `java` and the JVM's options.
junit() {
  local rig=$1 tags=$2 module modules=() test_classes=''
  shift 2
  for module in $(modules_with_tests); do
    # The checks need no device, and each further jar slows a VM.
    [[ $tags != device || $module != scripts/checks ]] || continue
    modules+=("$module") test_classes+=:$root/$module/target/test-classes
  done
  "$@" -ea --enable-native-access=ALL-UNNAMED -Dverbs4j.root="$root" \
    -Djunit.jupiter.execution.timeout.default=3m -cp "$(class_path_of "${modules[@]}")" \
    org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors --details=none \
    --scan-class-path "${test_classes#:}" --include-tag "$tags" --reports-dir "$reports/$rig" "${junit_options[@]}"
}

test_the_model() {
  [ ${#junit_options[@]} -eq 0 ] || return 0
  local self_test=softroce-ci/mlx5-model/test
  "$self_test" | tail -n 5 | sed 's/^/self-test of the model: /'
}

# on_model RIG [JVM-OPTION]...
on_model() {
  # A thread that hangs in native code is beyond JUnit's timeouts.
  junit "$1" device timeout --foreground --kill-after 10 "${VERBS4J_TIMEOUT:-10m}" \
    softroce-ci/mlx5-model/run -- java "${@:2}"
}

# in_vm RIG VM-OPTION...
in_vm() {
  # Under emulation, the optimising compiler costs more than it gains.
  junit "$1" device softroce-ci/run --timeout "${VERBS4J_TIMEOUT:-20m}" "${@:2}" -- \
    java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData
}

run_rig() {
  case $1 in
    host) junit host '!(device | packages | benchmarks)' java ;;
    benchmarks) VERBS4J_BUILT=1 scripts/bench --quick >/dev/null && junit benchmarks benchmarks java ;;
    packages) junit packages packages java ;;
    model) test_the_model && on_model "$1" ;;
    model-direct) on_model "$1" -Dverbs4j.dataPath=direct ;;
    model-latest) (use_latest_rdma_core && test_the_model && on_model "$1") ;;
    vm-6.1) in_vm "$1" --kernel 6.1 ;;
    vm-6.12) in_vm "$1" --kernel 6.12 --siw ;;
    vm-6.12-latest) in_vm "$1" --kernel 6.12 --rdma-core latest ;;
    device) : "${VERBS4J_DEVICE:?names the device to test on}" && junit device device java ;;
  esac
}
