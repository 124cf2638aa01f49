#!/usr/bin/env bash
# Installs Rust, clang and lld for wasm32 from Debian's packages, for machines that cannot use rustup. Run as root.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive PATH=/usr/bin:$PATH
target=wasm32-unknown-unknown

apt-get update -qq
apt-get install -y -qq --no-install-recommends clang-22 lld-22
if [[ ${1:-} == --clang-only ]]; then exit; fi
apt-get install -y -qq --no-install-recommends rustc-web cargo-web rust-web-src rust-web-clippy rustfmt-web

# These packages have the source of the standard library, but no build of it for wasm32. Cargo makes one as a by-product
# of building an empty crate, and it then goes where rustc looks for it.
rustlib=$(rustc --print sysroot)/lib/rustlib
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cargo init --quiet --lib --vcs none --name placeholder
RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Ctarget-feature=+simd128 -Cembed-bitcode=yes -Zforce-unstable-if-unmarked' \
  cargo build --quiet --offline --release --target "$target" --target-dir out -Zbuild-std=std,panic_abort \
  --config 'profile.release.panic="abort"' \
  --config 'source.crates-io.replace-with="vendored"' \
  --config "source.vendored.directory=\"$rustlib/src/rust/library/vendor\""
rm -rf "${rustlib:?}/$target"
find "out/$target/release/deps" -name 'lib*.r*' ! -name 'libplaceholder-*' \
  -exec install -D -m 644 -t "$rustlib/$target/lib" {} +
