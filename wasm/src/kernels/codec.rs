//! The codecs of the kernels, behind one type.

use std::cell::RefCell;

use zstd_safe::DCtx;

use super::{lz4, snappy};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};

/// A block of 4 bytes repeats one byte at most 128 KiB times.
const MAX_ZSTD_RATIO: usize = 32768;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Uncompressed,
    Snappy,
    Lz4,
    Zstd,
    Lz4Raw,
}

impl Codec {
    pub fn numbered(number: usize) -> Result<Self> {
        match number {
            0 => Ok(Self::Uncompressed),
            1 => Ok(Self::Snappy),
            5 => Ok(Self::Lz4),
            6 => Ok(Self::Zstd),
            7 => Ok(Self::Lz4Raw),
            _ => Err(Fault::BadJob),
        }
    }
}

fn decompress_zstd(stored: &[u8], out: &mut [u8]) -> Result {
    thread_local! {
        static CONTEXT: RefCell<Option<DCtx<'static>>> = const { RefCell::new(None) };
    }
    CONTEXT.with_borrow_mut(|context| {
        *context = context.take().or_else(DCtx::try_create);
        let size = context.as_mut().ok_or(Fault::TooLarge)?.decompress(out, stored);
        require(size.is_ok_and(|size| size == out.len()), Fault::BadCompression)
    })
}

/// Stored bytes and the size that they claim to decompress to.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    codec: Codec,
    stored: &'a [u8],
    size: usize,
}

impl<'a> Compressed<'a> {
    /// Refuses a size that the codec cannot reach from so few bytes, before anyone allocates it.
    pub fn new(codec: Codec, stored: &'a [u8], size: usize) -> Result<Self> {
        let is_within = |ratio| size <= stored.len().saturating_mul(ratio);
        let is_credible = match codec {
            Codec::Uncompressed => size == stored.len(),
            Codec::Snappy => is_within(snappy::MAX_RATIO),
            Codec::Lz4 | Codec::Lz4Raw => is_within(lz4::MAX_RATIO),
            Codec::Zstd => is_within(MAX_ZSTD_RATIO),
        };
        require(is_credible, Fault::BadCompression)?;
        Ok(Self { codec, stored, size })
    }

    pub fn uncompressed(stored: &'a [u8]) -> Self {
        Self { codec: Codec::Uncompressed, stored, size: stored.len() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Writes `size()` bytes, and perhaps to the padding after them.
    #[inline(never)]
    pub fn decompress_to(&self, out: &mut [u8]) -> Result {
        let Self { codec, stored, size } = *self;
        match codec {
            Codec::Uncompressed => {
                out[..size].copy_from_slice(stored);
                Ok(())
            }
            Codec::Snappy => snappy::decompress(stored, out, size),
            Codec::Lz4 => lz4::decompress_legacy(stored, out, size),
            Codec::Lz4Raw => lz4::decompress_raw(stored, out, size),
            Codec::Zstd => decompress_zstd(stored, &mut out[..size]),
        }
    }

    /// The content, in place or else in `scratch`.
    #[inline(never)]
    pub fn content(self, scratch: &'a mut Buffer) -> Result<&'a [u8]> {
        // Writers store nothing at all for empty content, whatever the codec.
        if self.codec == Codec::Uncompressed || self.stored.is_empty() {
            return Ok(self.stored);
        }
        if self.codec == Codec::Snappy
            && let Some(literal) = snappy::as_literal(self.stored, self.size)
        {
            return Ok(literal);
        }
        scratch.set_size(0);
        self.decompress_to(scratch.extend(self.size)?)?;
        Ok(scratch)
    }
}
