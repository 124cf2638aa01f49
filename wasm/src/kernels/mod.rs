//! The kernels. Those that decode have the design and the file names of native/kernels.
//!
//! `usize` has 32 bits here, so arithmetic on what a page claims saturates or is done in `u64`.

mod assembly;
pub(crate) mod bits;
mod byte_stream_split;
pub mod chunk;
mod codec;
mod compare;
mod crc32;
mod delta;
mod dictionary;
#[cfg(feature = "encode")]
pub mod encode;
mod hybrid;
pub mod job;
mod levels;
mod lz4;
mod lz77;
mod page;
pub mod page_headers;
mod plain;
#[cfg(feature = "query")]
pub mod query;
mod selection;
mod slots;
mod snappy;
mod utf8;
mod values;
