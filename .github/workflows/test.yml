name: Test

on: [push, pull_request]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The modules are the same on every system, so the others need no Rust.
  wasm:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci --ignore-scripts
      - run: npm run lint
      - run: node scripts/build.mjs wasm js
      - run: npm run typecheck
      - uses: actions/upload-artifact@v4
        with:
          name: wasm
          path: wasm/pkg
          if-no-files-found: error

  test:
    needs: wasm
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2022]
        node: [20, 24]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v4
        with:
          name: wasm
          path: wasm/pkg
      - run: npm ci --ignore-scripts
      - run: npm test

  alpine:
    needs: wasm
    runs-on: ubuntu-24.04
    container: node:20-alpine
    timeout-minutes: 45
    steps:
      - run: apk add chromium g++ git linux-headers make python3
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: wasm
          path: wasm/pkg
      - run: npm ci --ignore-scripts
      - run: npm test
