#!/usr/bin/env bash
# Builds .cache/bench-floor/floor, with the addon's decompressors.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/native-make.sh

make_program .cache/bench-floor/floor "c++ -O3" "cc -O3" \
  "bench/floor/floor.cpp $(echo native/kernels/{codec,gzip,inflate,lz4,snappy}.cpp native/{runtime,simd}/*.cpp $zstd/{common,decompress}/*.c)"
