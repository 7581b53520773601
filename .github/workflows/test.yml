name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * 1'

permissions:
  contents: read

jobs:
  # Lints, and runs every test on soft-RoCE and on the model. Once a week, on every rig.
  verbs4j:
    runs-on: ubuntu-24.04
    # The tests' C peers are those of Debian 12.
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          # The outside project is also tested as it was at the last release.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run ${{ github.event_name == 'schedule' && 'all' || '' }}

  # What a project that uses verbs4j does: one command runs its tests on soft-RoCE.
  outside:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - name: Get verbs4j
        run: mvn --batch-mode -DskipTests install
      - name: Test on soft-RoCE
        working-directory: examples/outside
        run: mvn --batch-mode test -Dverbs4j.ifNoDevice=fail -Djvm="$GITHUB_WORKSPACE/softroce-ci/jdk/bin/java"
