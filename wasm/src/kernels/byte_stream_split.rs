//! BYTE_STREAM_SPLIT: one stream for each byte of an item.

use bytemuck::Zeroable;

use super::values::{AnyDecoder, ValueBuilder, ValueDecoder};
use crate::fault::{Fault, Result, require};
use crate::simd::{Vector, interleave, load, store, unrolled};

struct ByteStreamSplit<'a> {
    bytes: &'a [u8],
    width: usize,
    position: usize,
}

/// Joins 16 items of 4 or 8 bytes at a time, and returns how many that came to.
/// Each round of interleaving halves the streams.
fn join_vectors<const N: usize>(streams: &[u8], stream_size: usize, count: usize, out: &mut [u8]) -> usize {
    for (group, items) in out[..count * N].chunks_exact_mut(16 * N).enumerate() {
        let mut vectors = [Vector::zeroed(); 8];
        unrolled!(i in [0, 1, 2, 3, 4, 5, 6, 7] {
            if i < N {
                vectors[i] = load(streams, i * stream_size + 16 * group);
            }
        });
        unrolled!(round in [0, 1, 2] {
            let before = vectors;
            unrolled!(i in [0, 1, 2, 3] {
                if 1 << round < N && i < N / 2 {
                    [vectors[2 * i], vectors[2 * i + 1]] = interleave(before[i], before[i + N / 2]);
                }
            });
        });
        unrolled!(i in [0, 1, 2, 3, 4, 5, 6, 7] {
            if i < N {
                store(items, 16 * i, vectors[i]);
            }
        });
    }
    count / 16 * 16
}

impl ValueDecoder for ByteStreamSplit<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        self.skip(count)?;
        let (items, width) = (out.extend_items(count)?, self.width);
        let Some(stream_size) = self.bytes.len().checked_div(width) else {
            return Ok(());
        };
        let streams = &self.bytes[self.position - count..];
        let done = match width {
            4 => join_vectors::<4>(streams, stream_size, count, items),
            8 => join_vectors::<8>(streams, stream_size, count, items),
            _ => 0,
        };
        for index in done..count {
            for (stream, byte) in items[index * width..][..width].iter_mut().enumerate() {
                *byte = streams[stream * stream_size + index];
            }
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        self.position += count;
        require(self.position.saturating_mul(self.width) <= self.bytes.len(), Fault::BadValues)
    }

    fn suits(&self, value_count: usize) -> bool {
        value_count.saturating_mul(self.width) == self.bytes.len()
    }
}

pub fn open_byte_stream_split(bytes: &[u8], width: usize) -> AnyDecoder<'_> {
    Box::new(ByteStreamSplit { bytes, width, position: 0 })
}
