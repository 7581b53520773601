# shellcheck shell=bash
# Sourced by the commands: finds a JDK 25, installs what is missing, and builds.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=softroce-ci/lib/host.sh
. "$root/softroce-ci/lib/host.sh"
# shellcheck source=softroce-ci/lib/jdk.sh
. "$root/softroce-ci/lib/jdk.sh"

# Sets JAVA_HOME and PATH, after installing a JDK if the host has none that will do.
need_jdk() {
  if ! find_jdk; then
    if has_apt && apt_offers openjdk-25-jdk-headless; then
      need_packages openjdk-25-jdk-headless
    elif has_conda; then
      conda_prefix jdk-25 'openjdk=25' >/dev/null
    fi
    find_jdk || die "$no_jdk"
  fi
}

need_build_tools() {
  need_jdk
  command -v mvn >/dev/null || need_packages maven
}

maven() {
  mvn --batch-mode --no-transfer-progress --file "$root/pom.xml" "$@"
}

# build [MAVEN-OPTION]...: builds every module, without linting, testing or Javadoc.
# shellcheck disable=SC2120  # most callers give no option
build() {
  say 'Building'
  maven --quiet -DskipTests -Dmaven.javadoc.skip "$@" package
}
