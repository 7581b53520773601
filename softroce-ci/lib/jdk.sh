# shellcheck shell=bash
# Finds a JDK 25 or later, whatever the default java is. Installs nothing and starts no JVM.

# shellcheck disable=SC2034  # for the scripts that source this
no_jdk='no JDK 25 or later was found. Install one, such as openjdk-25-jdk-headless, or name it in JAVA_HOME.'

find_jdk() {
  local home on_path version
  on_path=$(command -v java) && on_path=$(realpath "$on_path")
  for home in "${JAVA_HOME:-}" "${on_path%/bin/java}" /usr/lib/jvm/* /opt/java/* "$HOME"/.sdkman/candidates/java/* \
    "$HOME"/.jdks/* "${XDG_CACHE_HOME:-$HOME/.cache}"/verbs4j/jdk-25/lib/jvm; do
    [[ -x $home/bin/javac && -r $home/release ]] || continue
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    if [ "${version:-0}" -ge 25 ]; then
      export JAVA_HOME=$home PATH=$home/bin:$PATH
      return
    fi
  done
  return 1
}
