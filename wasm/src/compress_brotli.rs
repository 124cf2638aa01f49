//! Brotli compression, for platforms without node:zlib.

use brotli::enc::BrotliEncoderParams;

use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};

const MAX_QUALITY: u8 = 11;

/// The request is a byte for the quality, then the content. The reply's one buffer is the stream.
pub fn answer(request: &[u8]) -> Result<Vec<Buffer>> {
    let (&quality, mut content) = request.split_first().ok_or(Fault::BadJob)?;
    require(quality <= MAX_QUALITY, Fault::BadJob)?;
    let params = BrotliEncoderParams { quality: quality.into(), size_hint: content.len(), ..Default::default() };
    let (mut stream, mut out) = (Vec::new(), Buffer::default());
    brotli::BrotliCompress(&mut content, &mut stream, &params).map_err(|_| Fault::TooLarge)?;
    out.append(&stream)?;
    Ok(vec![out])
}
