//! Repetition and definition levels, read as one bitmap for each threshold.

use super::bits::{BlockMask, ByteReader, words_for};
use super::hybrid::HybridDecoder;
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::simd;

fn bit_width_for(max_level: usize) -> usize {
    (usize::BITS - max_level.leading_zeros()) as usize
}

#[derive(Clone, Copy, Default)]
pub struct LevelBytes<'a> {
    bytes: &'a [u8],
    /// The old BIT_PACKED encoding, not the hybrid.
    is_bit_packed: bool,
}

impl<'a> LevelBytes<'a> {
    pub fn hybrid(bytes: &'a [u8]) -> Self {
        Self { bytes, is_bit_packed: false }
    }

    /// Takes the levels of a V1 page off the front of its content.
    pub fn take_v1(content: &mut ByteReader<'a>, max_level: usize, count: usize, is_bit_packed: bool) -> Result<Self> {
        if max_level == 0 {
            return Ok(Self::default());
        }
        let packed_size = (count as u64 * bit_width_for(max_level) as u64).div_ceil(8) as usize;
        let bytes = if is_bit_packed { content.take(packed_size)? } else { content.take_length_prefixed()? };
        Ok(Self { bytes, is_bit_packed })
    }
}

pub struct LevelDecoder<'a> {
    source: LevelBytes<'a>,
    max_level: usize,
    runs: HybridDecoder<'a>,
    bit_position: u64,
    scratch: Buffer,
}

impl<'a> LevelDecoder<'a> {
    pub fn new(source: LevelBytes<'a>, max_level: usize) -> Self {
        let runs = HybridDecoder::new(source.bytes, bit_width_for(max_level), Fault::BadLevels);
        Self { source, max_level, runs, bit_position: 0, scratch: Buffer::default() }
    }

    /// How many of the next levels are known at no cost to be the maximum. There must be a next level.
    pub fn peek_maximal(&mut self) -> Result<usize> {
        if self.source.is_bit_packed { Ok(0) } else { self.runs.peek_repeats(self.max_level as u32) }
    }

    /// Passes over levels that `peek_maximal` has counted.
    pub fn skip_maximal(&mut self, count: usize) -> Result {
        self.runs.skip(count)
    }

    /// Reads up to a block. `at_least[n]` gets a bit for each level of at least `n`, for `n` from 1 to the maximum.
    #[inline(never)]
    pub fn read(&mut self, count: usize, at_least: &mut [BlockMask]) -> Result {
        match self.max_level {
            0 => return Ok(()),
            1 if !self.source.is_bit_packed => return self.runs.read_mask(count, &mut at_least[1]),
            _ => {}
        }
        let levels = self.scratch.room(count)?;
        let largest = if self.source.is_bit_packed {
            read_bit_packed(
                self.source.bytes,
                bit_width_for(self.max_level),
                &mut self.bit_position,
                &mut levels[..count],
            )
        } else {
            self.runs.read::<1>(count, levels)?
        };
        require(largest as usize <= self.max_level, Fault::BadLevels)?;
        levels[count..][..64].fill(0);
        let levels = &levels.as_chunks().0[..words_for(count)];
        for (level, mask) in at_least[..=self.max_level].iter_mut().enumerate().skip(1) {
            for (word, bytes) in mask.iter_mut().zip(levels) {
                *word = simd::mark_at_least(bytes, level as u8);
            }
        }
        Ok(())
    }
}

/// Returns the largest level. `take_v1` has checked that the bytes hold all the levels of the page.
fn read_bit_packed(bytes: &[u8], bit_width: usize, position: &mut u64, levels: &mut [u8]) -> u32 {
    let mut largest = 0;
    for level in levels {
        *level = 0;
        for _ in 0..bit_width {
            *level = (*level << 1) | ((bytes[(*position / 8) as usize] >> (7 - *position % 8)) & 1);
            *position += 1;
        }
        largest = largest.max(*level);
    }
    largest.into()
}
