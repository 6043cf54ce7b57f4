name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: node:20-bookworm
      # Something must reap the browsers' processes, and Chrome needs more shared memory than the default.
      # The tests of a full disk mount a small one, which a container may not do by default.
      options: --init --shm-size 2g --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  archives:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - run: bun run release --url file:///tmp/release --homepage "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist/release
          compression-level: 0
          retention-days: 3

  homebrew:
    needs: archives
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: /tmp/release
      - name: Install from a local tap
        run: |
          brew tap-new --no-git local/lattices
          cp /tmp/release/tap/Formula/lattices.rb "$(brew --repository local/lattices)/Formula/"
          brew install local/lattices/lattices
          brew test local/lattices/lattices
      - name: Run the main job
        run: LATTICES_TEST_BINARY="$(brew --prefix)/bin/lattices" bun test test/profiles/main-job.test.ts

  windows:
    needs: archives
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: dist/release
      - name: Unpack the archive, and put the test site on loopback
        run: |
          Expand-Archive (Get-Item dist/release/*-windows-x64.zip) "$env:RUNNER_TEMP/lattices"
          Add-Content "$env:SystemRoot/System32/drivers/etc/hosts" "`n127.0.0.1 shop.test"
      - name: Run the main job
        run: bun test test/profiles/main-job.test.ts
        env:
          LATTICES_TEST_BINARY: ${{ runner.temp }}\lattices\lattices.exe
