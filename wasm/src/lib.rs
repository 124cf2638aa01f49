//! The kernels of marquetry for WebAssembly. They also build for the host, where fuzzers can drive them.
#![deny(unsafe_code)]

pub mod buffer;
#[cfg(target_arch = "wasm32")]
mod exports;
pub mod fault;
#[cfg(feature = "inflate")]
pub mod inflate;
#[cfg(feature = "decode")]
pub mod kernels;
#[cfg(feature = "decode")]
pub mod message;
#[cfg(feature = "decode")]
mod simd;
