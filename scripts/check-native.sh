#!/usr/bin/env bash
# Checks the C++: its format, its warnings, and its tests on x86-64 and on Arm, one of them under emulation.
# Needs clang-format, qemu-user, and g++ for both architectures (g++-aarch64-linux-gnu or g++-x86-64-linux-gnu).
set -euo pipefail
cd "$(dirname "$0")/.."

clang-format --dry-run --Werror native/*.cpp native/*/*.{cpp,h} native/*/*/*.{cpp,h}
node --input-type=module -e "import { unpackZstd } from './scripts/build-native.mjs'; await unpackZstd()"

zstd=.cache/zstd/lib
strict="-std=c++20 -Wall -Wextra -Werror -Inative -isystem $zstd"
node_headers=$(node -p "path.resolve(process.execPath, '../../include/node')")
g++ $strict -isystem "$node_headers" -isystem node_modules/node-addon-api -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS \
  -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL \
  -fsyntax-only native/addon.cpp

# build NAME ARCHITECTURE FLAGS: makes .cache/native-test/NAME/test, compiling only what has changed.
build() {
  local out=.cache/native-test/$1 compiler=$2-linux-gnu flags=$3 sources
  sources=$(echo native/*/*.cpp native/*/*/*.cpp $zstd/{common,compress,decompress}/*.c)
  make --silent --jobs="$(nproc)" --file=- <<MAKEFILE
objects = \$(patsubst %,$out/%.o,$sources)
$out/test: \$(objects); $compiler-g++ $flags -pthread \$^ -o \$@
$out/%.cpp.o: %.cpp scripts/check-native.sh; mkdir -p \$(@D) && $compiler-g++ $strict $flags -MMD -MP -c \$< -o \$@
$out/%.c.o: %.c; mkdir -p \$(@D) && $compiler-gcc -DZSTD_DISABLE_ASM -c \$< -o \$@
-include \$(objects:.o=.d)
MAKEFILE
}

declare -A simd=([x86_64]=avx2 [aarch64]=neon)
host=$(uname -m)
other=$([ "$host" = x86_64 ] && echo aarch64 || echo x86_64)

echo "$host, with sanitizers:"
build sanitized "$host" "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DMARQUETRY_SYSTEM_MALLOC"
MARQUETRY_SIMD= .cache/native-test/sanitized/test "${simd[$host]}"
MARQUETRY_SIMD=portable .cache/native-test/sanitized/test portable

echo "$other, emulated:"
build "$other" "$other" "-O3 -static"
MARQUETRY_SIMD= "qemu-$other" -cpu max ".cache/native-test/$other/test" "${simd[$other]}"
MARQUETRY_SIMD=portable "qemu-$other" -cpu max ".cache/native-test/$other/test" portable
