# Sourced by the scripts that build native/ without Node, from the root of the repository.
node --input-type=module -e "import { unpackZstd } from './scripts/build-native.mjs'; await unpackZstd()"

zstd=.cache/zstd/lib
strict="-std=c++20 -Wall -Wextra -Werror -Inative -isystem $zstd"
kernels=$(echo native/{kernels,kernels/encode,kernels/query,simd,stored,text}/*.cpp $zstd/{common,compress,decompress}/*.c)

require_clang() {
  [ -f "$(clang-22 -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer-$(uname -m).a" ] && return
  echo "Installing clang-22 and its sanitizers, which takes root" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    clang-22 libclang-rt-22-dev llvm-22 g++ make >&2
}

# make_program PROGRAM CXX CC SOURCES [LINK_FLAGS]: compiles only what has changed. CXX and CC include their flags.
make_program() {
  local out=${1%/*}
  mkdir -p "$out"
  [ "$(cat "$out/commands" 2>/dev/null)" = "$2 $3" ] || echo "$2 $3" >"$out/commands"
  make --silent --jobs="$(nproc)" --file=- <<MAKEFILE
objects = \$(patsubst %,$out/%.o,$4)
$1: \$(objects); $2 -pthread \$^ ${5:-} -o \$@
$out/%.cpp.o: %.cpp $out/commands; mkdir -p \$(@D) && $2 $strict -MMD -MP -c \$< -o \$@
$out/%.c.o: %.c $out/commands; mkdir -p \$(@D) && $3 -DZSTD_DISABLE_ASM -c \$< -o \$@
-include \$(objects:.o=.d)
MAKEFILE
}
