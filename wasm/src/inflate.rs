//! The codecs that stay outside the kernels. Each returns whether the stream is sound and fills `out` exactly.

use std::io::Read;

const BROTLI_INPUT_BYTES: usize = 1 << 16;

fn fill_exactly(mut stream: impl Read, out: &mut [u8]) -> bool {
    stream.read_exact(out).is_ok() && matches!(stream.read(&mut [0]), Ok(0))
}

/// A page may hold several gzip members, one after another.
pub fn gzip(stored: &[u8], out: &mut [u8]) -> bool {
    fill_exactly(flate2::bufread::MultiGzDecoder::new(stored), out)
}

pub fn brotli(stored: &[u8], out: &mut [u8]) -> bool {
    fill_exactly(brotli_decompressor::Decompressor::new(stored, BROTLI_INPUT_BYTES), out)
}
