#!/usr/bin/env bash
# Checks the C++: its format, its warnings, and its tests on x86-64 and on Arm, one of them under emulation.
# Needs clang-format, qemu-user, and g++ for both architectures (g++-aarch64-linux-gnu or g++-x86-64-linux-gnu).
# Installs clang-22 and its sanitizers if they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

clang-format --dry-run --Werror native/*.cpp native/*/*.{cpp,h} native/*/*/*.{cpp,h}
source scripts/native-make.sh

node_headers=$(node -p "path.resolve(process.execPath, '../../include/node')")
g++ $strict -isystem "$node_headers" -isystem node_modules/node-addon-api -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS \
  -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL \
  -fsyntax-only native/addon.cpp

# build NAME ARCHITECTURE FLAGS: makes .cache/native-test/NAME/test.
build() {
  make_program ".cache/native-test/$1/test" "$2-linux-gnu-g++ $3" "$2-linux-gnu-gcc" \
    "$kernels $(echo native/{runtime,test}/*.cpp)"
}

declare -A simd=([x86_64]=avx2 [aarch64]=neon)
host=$(uname -m)
other=$([ "$host" = x86_64 ] && echo aarch64 || echo x86_64)

echo "$host, with sanitizers:"
build sanitized "$host" "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DMARQUETRY_SYSTEM_MALLOC"
MARQUETRY_SIMD= .cache/native-test/sanitized/test "${simd[$host]}"
MARQUETRY_SIMD=portable .cache/native-test/sanitized/test portable

# With the real allocator. GCC 12's ThreadSanitizer cannot start on kernels that randomize addresses widely.
echo "$host, the pool and the allocator with ThreadSanitizer:"
require_clang
make_program .cache/native-test/threads/test "clang++-22 -O1 -g -fsanitize=thread" clang-22 \
  "$(echo native/{runtime,simd}/*.cpp native/test/{harness,runtime_test,threads_test}.cpp)"
MARQUETRY_SIMD= TSAN_OPTIONS=halt_on_error=1 .cache/native-test/threads/test "${simd[$host]}"

echo "$other, emulated:"
build "$other" "$other" "-O3 -static"
MARQUETRY_SIMD= "qemu-$other" -cpu max ".cache/native-test/$other/test" "${simd[$other]}"
MARQUETRY_SIMD=portable "qemu-$other" -cpu max ".cache/native-test/$other/test" portable
