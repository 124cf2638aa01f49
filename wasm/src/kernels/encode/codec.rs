//! The compressors, behind one type.

use std::cell::RefCell;

use zstd_safe::CCtx;

use super::output::Output;
use crate::fault::{Fault, Result};
use crate::kernels::codec::Codec;

fn compress_zstd(input: &[u8], level: i32, room: &mut [u8]) -> Option<usize> {
    thread_local! {
        static CONTEXT: RefCell<Option<CCtx<'static>>> = const { RefCell::new(None) };
    }
    CONTEXT.with_borrow_mut(|context| {
        *context = context.take().or_else(CCtx::try_create);
        context.as_mut()?.compress(room, input, level).ok()
    })
}

/// `fill` is given `bound` bytes and returns how many it used. With that much room, only memory can fail it.
fn write_within(bound: usize, out: &mut Output, fill: impl FnOnce(&mut [u8]) -> Option<usize>) -> Result {
    let size = fill(out.buffer.room(bound)?).ok_or(Fault::TooLarge)?;
    out.reserve(size).map(drop)
}

pub enum Compressor {
    Uncompressed,
    Snappy(Box<snap::raw::Encoder>),
    Lz4Raw,
    Zstd { level: i32 },
}

impl Compressor {
    pub fn new(codec: usize, level: i32) -> Result<Self> {
        match Codec::numbered(codec)? {
            Codec::Uncompressed => Ok(Self::Uncompressed),
            Codec::Snappy => Ok(Self::Snappy(Box::new(snap::raw::Encoder::new()))),
            Codec::Lz4Raw => Ok(Self::Lz4Raw),
            Codec::Zstd => Ok(Self::Zstd { level }),
            Codec::Lz4 => Err(Fault::BadJob),
        }
    }

    pub fn compress(&mut self, input: &[u8], out: &mut Output) -> Result {
        match self {
            Self::Uncompressed => out.bytes(input),
            Self::Snappy(encoder) => {
                write_within(snap::raw::max_compress_len(input.len()), out, |room| encoder.compress(input, room).ok())
            }
            Self::Lz4Raw => write_within(lz4_flex::block::get_maximum_output_size(input.len()), out, |room| {
                lz4_flex::block::compress_into(input, room).ok()
            }),
            Self::Zstd { level } => {
                write_within(zstd_safe::compress_bound(input.len()), out, |room| compress_zstd(input, *level, room))
            }
        }
    }
}
