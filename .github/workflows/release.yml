# Builds and tries the packages of each platform, and keeps them as artifacts. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Zig links against an old glibc, so that the binary runs on old distributions too.
          - { runner: ubuntu-24.04, flags: --zig --compatibility manylinux_2_17 }
          - { runner: ubuntu-24.04-arm, flags: --zig --compatibility manylinux_2_17 }
          - { runner: macos-15, flags: "" }
          - { runner: macos-15-intel, flags: "" }
          - { runner: windows-2025, flags: "" }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - run: rustup default 1.95
      - run: python scripts/package.py ${{ matrix.flags }}
      - name: Gate a subject with the wheel
        run: |
          pip install dist/*.whl
          crdtkit run --adapter 'python examples/sdk/my_set.py'
      - name: Gate a subject with the npm package
        run: |
          mkdir "$RUNNER_TEMP/project"
          cp dist/*.tgz examples/sdk/my-set.mjs "$RUNNER_TEMP/project"
          cd "$RUNNER_TEMP/project"
          npm init --yes
          npm install ./*.tgz
          npx --no-install crdtkit run --adapter 'node my-set.mjs'
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error
  npm:
    needs: package
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v7
        with:
          pattern: wheel-*
          path: dist
          merge-multiple: true
      - run: python3 scripts/package.py --npm-only
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: dist/*.tgz
          if-no-files-found: error
