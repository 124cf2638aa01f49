#!/usr/bin/env bash
# Fuzzes the kernels, as docs/contributing/fuzzing.md describes. On Debian, as root, it installs the tools that it lacks.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=(native-decode native-chunk native-encode native-query native-csv native-json wasm-decode wasm-encode wasm-query)
home=.cache/fuzz
short_runs=50000

usage() {
  echo "Usage: npm run fuzz -- [all | ${targets[*]}] [SECONDS | short | FILE]" >&2
  exit 2
}

build_native() {
  source scripts/native-make.sh
  require_clang
  local checks="-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all"
  # zstd has fuzzers of its own, so it guides nothing here. Its slow compressors would only slow the build and the runs.
  local fast_zstd
  fast_zstd=$(echo -DZSTD_EXCLUDE_{GREEDY,LAZY,LAZY2,BTLAZY2,BTOPT,BTULTRA}_BLOCK_COMPRESSOR)
  program=$home/native/$1
  make_program "$program" "clang++-22 $checks -D_GLIBCXX_ASSERTIONS" "clang-22 -O1 -fsanitize=address $fast_zstd" \
    "$kernels $(echo native/runtime/{buffer,cached_read}.cpp native/test/fuzz/{harness,"$1"}.cpp)"
}

build_wasm() {
  # The crate has no unsafe code, so it needs no sanitizer, and thus no nightly Rust.
  node scripts/wasm-toolchain.mjs cargo fuzz build "$1" --sanitizer none --release --debug-assertions \
    --codegen-units 4 --target "$(uname -m)-unknown-linux-gnu" --target-dir "$PWD/$home/wasm"
  program=$home/wasm/$(uname -m)-unknown-linux-gnu/release/$1
}

write_seeds() {
  npx esbuild test/kernels/fuzz-seeds.js --bundle --platform=node --format=esm --packages=external \
    --log-level=warning --outfile=$home/seeds.mjs
  node $home/seeds.mjs $home/seeds
}

fuzz() {
  local target=$1 job=${1#*-} corpus=$home/corpus/$1 length=(-max_total_time="$2")
  "build_${target%-*}" "$job"
  local limits=(-timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=256)
  if [ -f "$2" ]; then
    "$program" "${limits[@]}" "$2"
    return
  fi
  if [ "$2" = short ]; then
    corpus=$home/short/$target length=(-seed=1 -runs=$short_runs -reload=0 -verbosity=0)
    rm -rf "$corpus"
  fi
  mkdir -p "$corpus" $home/findings
  echo "$target:"
  time "$program" "${limits[@]}" "${length[@]}" -max_len=16384 -print_final_stats=1 \
    -artifact_prefix="$home/findings/$target-" "$corpus" "$home/seeds/$job"
}

chosen=${1:-all} length=${2:-60}
[[ " all ${targets[*]} " == *" $chosen "* ]] || usage
[[ $length =~ ^([1-9][0-9]*|short)$ || -f $length ]] || usage
[ "$chosen" = all ] || targets=("$chosen")
[ -f "$length" ] || write_seeds
for target in "${targets[@]}"; do fuzz "$target" "$length"; done
