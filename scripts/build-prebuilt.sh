#!/usr/bin/env bash
# Builds the addon for Linux on x64 and arm64, and lays out their platform packages in .cache/npm.
# Needs g++ for the other architecture (g++-aarch64-linux-gnu or g++-x86-64-linux-gnu).
set -euo pipefail
cd "$(dirname "$0")/.."

host=$(node -p process.arch)
if [ "$host" = x64 ]; then other=arm64 tools=aarch64-linux-gnu; else other=x64 tools=x86_64-linux-gnu; fi

# node-gyp builds beside binding.gyp, so the other architecture gets a copy of the sources.
copy=.cache/cross
mkdir -p $copy .cache/artifacts
rm -rf $copy/native
cp -rp binding.gyp package.json native scripts $copy
ln -sfn "$PWD/node_modules" $copy/node_modules
CC=$tools-gcc CXX=$tools-g++ AR=$tools-ar STRIP=$tools-strip npm_config_arch=$other \
  node $copy/scripts/build.mjs native
node scripts/build.mjs native

cp build/Release/marquetry.node ".cache/artifacts/marquetry.linux-$host-gnu.node"
cp $copy/build/Release/marquetry.node .cache/artifacts/marquetry.linux-$other-gnu.node
bash scripts/lay-out-packages.sh
