//! The kernels of marquetry for WebAssembly. They also build for the host, where fuzzers can drive them.
#![deny(unsafe_code)]

pub mod buffer;
#[cfg(feature = "compress-brotli")]
pub mod compress_brotli;
#[cfg(feature = "encode")]
pub mod encode_message;
#[cfg(target_arch = "wasm32")]
#[expect(unsafe_code, reason = "exports are named by unsafe attributes")]
mod exports;
pub mod fault;
#[cfg(feature = "inflate")]
pub mod inflate;
#[cfg(feature = "kernels")]
pub mod kernels;
#[cfg(feature = "decode")]
pub mod message;
#[cfg(feature = "kernels")]
mod simd;
