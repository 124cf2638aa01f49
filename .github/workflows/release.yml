name: Release

on:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish to npm. Otherwise the tarballs are only kept as an artifact.
        type: boolean
        default: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  addon:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Bookworm's glibc and libstdc++ are the oldest that these two are sure to load with.
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: "node:20-bookworm" }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: "node:20-bookworm" }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: "node:20-alpine" }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: "node:20-alpine" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64-msvc, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    env:
      IMAGE: ${{ matrix.image }}
      PLATFORM: ${{ matrix.platform }}
      BUILD: >-
        npm ci --ignore-scripts &&
        node scripts/build.mjs native js &&
        npx vitest run test/kernels/native.test.js test/kernels/native-portable.test.js
    steps:
      - uses: actions/checkout@v4
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        run: bash -c "$BUILD"
      - if: matrix.image
        run: >-
          docker run --rm --volume "$PWD:/src" --workdir /src "$IMAGE" sh -ec
          "if command -v apk; then apk add g++ make python3 linux-headers; fi; $BUILD"
      - run: cp build/Release/marquetry.node "marquetry.$PLATFORM.node"
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: marquetry.*.node
          if-no-files-found: error

  packages:
    needs: addon
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          merge-multiple: true
          path: .cache/artifacts
      - name: Build all but the addon, which the platform packages carry
        run: |
          npm ci --ignore-scripts
          node scripts/build.mjs wasm js viewer
      - name: Pack, with the platform packages as optional dependencies
        run: |
          bash scripts/lay-out-packages.sh
          mkdir -p tarballs/platforms
          version=$(node -p "require('./package.json').version")
          for folder in .cache/npm/*; do
            npm pack "./$folder" --pack-destination tarballs/platforms
            npm pkg set "optionalDependencies.marquetry-$(basename "$folder")=$version"
          done
          npm pack --ignore-scripts --pack-destination tarballs
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: tarballs
      - if: inputs.publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: for tarball in tarballs/platforms/*.tgz tarballs/*.tgz; do npm publish "./$tarball"; done
