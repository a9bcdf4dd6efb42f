# Checked with actionlint, and never yet run: see "Continuous integration" in docs/development.md.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: Lint and package
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      # "npm run lint" gets actionlint with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run lint
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: hitch.vsix
          path: hitch.vsix
          if-no-files-found: error

  test:
    name: ${{ matrix.layer }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        layer: [unit, conformance, editor, ui]
        exclude:
          # code-server does not exist for Windows.
          - os: windows-latest
            layer: ui
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: |
            package-lock.json
            test/clis/package-lock.json
      # The network namespace and the tests of environments need root.
      - name: Test as root
        if: runner.os == 'Linux'
        run: sudo env "PATH=$PATH" npm run test:${{ matrix.layer }}
      - name: Test
        if: runner.os != 'Linux'
        run: npm run test:${{ matrix.layer }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots-${{ matrix.layer }}-${{ matrix.os }}
          path: test/results
          if-no-files-found: ignore
