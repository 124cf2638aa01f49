//! The RLE and bit-packing hybrid.

use super::bits::{BitWriter, BlockMask, ByteReader, low_bits, read_bits, unpack};
use crate::fault::{Fault, Result, require};
use crate::simd;

pub struct HybridDecoder<'a> {
    reader: ByteReader<'a>,
    bit_width: usize,
    remaining: usize,
    /// The value of an RLE run; none in a bit-packed one.
    repeated: Option<u32>,
    /// From the start of a bit-packed run to the end of all runs.
    packed: &'a [u8],
    position: usize,
}

impl<'a> HybridDecoder<'a> {
    /// `bit_width` is at most 32. At width 0 every value is 0, and the bytes are not read.
    pub fn new(bytes: &'a [u8], bit_width: usize, fault: Fault) -> Self {
        let remaining = if bit_width == 0 { usize::MAX } else { 0 };
        Self {
            reader: ByteReader::new(bytes, fault),
            bit_width,
            remaining,
            repeated: Some(0),
            packed: &[],
            position: 0,
        }
    }

    /// Writes `count` items to padded bytes. Returns the largest, which the caller checks: one too large for an item is
    /// stored as anything.
    #[inline(never)]
    pub fn read<const N: usize>(&mut self, count: usize, out: &mut [u8]) -> Result<u32> {
        let out = out.as_chunks_mut::<N>().0;
        let (mut done, mut largest) = (0, 0);
        while done < count {
            let (first, step) = self.advance(count - done)?;
            largest = largest.max(match self.repeated {
                Some(value) => {
                    simd::fill(&mut out[done..], step, value);
                    value
                }
                None => unpack(self.packed, self.bit_width, first, &mut out[done..done + step]),
            });
            done += step;
        }
        Ok(largest)
    }

    /// Reads up to a block of values of width 1.
    pub fn read_mask(&mut self, mut count: usize, out: &mut BlockMask) -> Result {
        let mut writer = BitWriter::new(out);
        while count > 0 {
            let (mut at, step) = self.advance(count)?;
            require(self.repeated.unwrap_or(0) <= 1, self.reader.fault)?;
            let end = at + step;
            while at < end {
                let size = (end - at).min(64);
                let bits = match self.repeated {
                    Some(value) => low_bits(size) * u64::from(value),
                    None => read_bits(self.packed, at as u64, size),
                };
                writer.write(bits, size);
                at += size;
            }
            count -= step;
        }
        Ok(())
    }

    #[inline(never)]
    pub fn skip(&mut self, mut count: usize) -> Result {
        while count > 0 {
            count -= self.advance(count)?.1;
        }
        Ok(())
    }

    /// How many of the next values are `value` by virtue of one RLE run. There must be a next value.
    #[inline(never)]
    pub fn peek_repeats(&mut self, value: u32) -> Result<usize> {
        self.advance(0)?;
        Ok(if self.repeated == Some(value) { self.remaining } else { 0 })
    }

    /// Passes over up to `count` values of one run. Returns the position of the first in that run, and their number.
    #[inline(always)]
    fn advance(&mut self, count: usize) -> Result<(usize, usize)> {
        while self.remaining == 0 {
            self.start_run()?;
        }
        let (first, step) = (self.position, count.min(self.remaining));
        self.position += step;
        self.remaining -= step;
        Ok((first, step))
    }

    #[inline(always)]
    fn start_run(&mut self) -> Result {
        let header = self.reader.varint32()?;
        let length = header >> 1;
        self.position = 0;
        if header & 1 == 0 {
            self.repeated = Some(self.reader.little_endian(self.bit_width.div_ceil(8))? as u32);
            self.remaining = length;
            return Ok(());
        }
        self.repeated = None;
        self.packed = self.reader.rest();
        let (width, claimed_size) = (self.bit_width as u64, length as u64 * self.bit_width as u64);
        let size = self.reader.take_up_to(claimed_size.min(u32::MAX.into()) as usize).len() as u64;
        // Some writers cut the last run short.
        let value_count = if size == claimed_size { 8 * length as u64 } else { 8 * size / width };
        self.remaining = value_count.min(u32::MAX.into()) as usize;
        Ok(())
    }
}
