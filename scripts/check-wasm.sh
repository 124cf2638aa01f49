#!/usr/bin/env bash
# Lints the Rust crate: for the host, which takes the portable paths, and as each WebAssembly module.
set -euo pipefail
cd "$(dirname "$0")"

cargo() { node wasm-toolchain.mjs cargo "$@"; }

cargo fmt --check
cargo fmt --check --manifest-path fuzz/Cargo.toml
cargo clippy --quiet --locked -- -D warnings
for feature in decode encode query inflate compress-brotli; do
  cargo clippy --quiet --locked --release --target wasm32-unknown-unknown \
    --no-default-features --features "$feature" -- -D warnings
done
