//! Bounds-checked reading of bytes and packed bits, and the bitmaps of one block.

use super::job::from_word;
use crate::fault::{Fault, Result};
use crate::simd::{self, GROUP_WINDOW, load, narrow};

/// Levels and values are decoded this many at a time, which bounds all scratch space and keeps it in the cache.
pub const BLOCK_SIZE: usize = 4096;

/// A bit for each item of a block, and a spare word. In the last word in use, the bits past the items are zero.
pub type BlockMask = [u64; BLOCK_SIZE / 64 + 1];
pub const EMPTY_MASK: BlockMask = [0; BLOCK_SIZE / 64 + 1];

pub fn words_for(bit_count: usize) -> usize {
    bit_count.div_ceil(64)
}

/// `count` is at most 64.
#[inline]
pub fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The sizes of the blocks that make up `count` items.
pub fn blocks(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(BLOCK_SIZE)).map(move |block| BLOCK_SIZE.min(count - block * BLOCK_SIZE))
}

/// Fails with its fault when the bytes end early.
#[derive(Clone)]
pub struct ByteReader<'a> {
    rest: &'a [u8],
    pub fault: Fault,
}

impl<'a> ByteReader<'a> {
    pub fn new(bytes: &'a [u8], fault: Fault) -> Self {
        Self { rest: bytes, fault }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or(self.fault)
    }

    #[inline]
    pub fn take_up_to(&mut self, size: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(size.min(self.rest.len()));
        taken
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.rest.split_off_first().copied().ok_or(self.fault)
    }

    /// A number of up to 4 bytes.
    #[inline]
    pub fn little_endian(&mut self, size: usize) -> Result<usize> {
        Ok(self.take(size)?.iter().rev().fold(0, |value, &byte| (value << 8) | usize::from(byte)))
    }

    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[usize; N]> {
        let bytes = self.take(4 * N)?;
        Ok(std::array::from_fn(|i| from_word(load(bytes, 4 * i))))
    }

    #[inline]
    pub fn take_length_prefixed(&mut self) -> Result<&'a [u8]> {
        let [size] = self.words()?;
        self.take(size)
    }

    pub fn varint(&mut self) -> Result<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < 64 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(self.fault)
    }

    #[inline]
    pub fn varint32(&mut self) -> Result<usize> {
        if self.rest.first().is_some_and(|&byte| byte < 0x80) {
            return self.byte().map(usize::from);
        }
        u32::try_from(self.varint()?).map(|value| value as usize).map_err(|_| self.fault)
    }
}

#[cold]
#[inline(never)]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut copy = [0; N];
    copy[..bytes.len()].copy_from_slice(bytes);
    copy
}

/// Up to 64 bits from `position`. Bits past the end of `bytes` are zero.
#[inline]
pub fn read_bits(bytes: &[u8], position: u64, count: usize) -> u64 {
    let (rest, shift) = (bytes.get((position / 8) as usize..).unwrap_or_default(), position % 8);
    let combine = |window: &[u8; 9]| (load::<u64>(window, 0) >> shift) | (u64::from(window[8]) << 1 << (63 - shift));
    rest.first_chunk().map_or_else(|| combine(&padded(rest)), combine) & low_bits(count)
}

#[inline(never)]
fn unpack_singly<const N: usize>(packed: &[u8], bit_width: usize, first: usize, out: &mut [[u8; N]]) -> u32 {
    let mut largest = 0;
    for (index, item) in (first as u64..).zip(out) {
        let value = read_bits(packed, index * bit_width as u64, bit_width);
        largest = largest.max(value as u32);
        *item = narrow(value);
    }
    largest
}

/// Fills `out` with values of 0 to 32 bits from value `first` on, and returns the largest. The caller has checked
/// that `packed` holds them; it may be longer, which is faster.
#[inline(never)]
pub fn unpack<const N: usize>(packed: &[u8], bit_width: usize, mut first: usize, mut out: &mut [[u8; N]]) -> u32 {
    if bit_width == 0 {
        out.fill([0; N]);
        return 0;
    }
    let mut largest = 0;
    if !first.is_multiple_of(8) {
        let head;
        (head, out) = out.split_at_mut((8 - first % 8).min(out.len()));
        largest = unpack_singly(packed, bit_width, first, head);
        first += head.len();
    }
    let rest = &packed[first / 8 * bit_width..];
    let mut group_count = out.len() / 8;
    if group_count * bit_width + GROUP_WINDOW > rest.len() {
        group_count = rest.len().saturating_sub(GROUP_WINDOW) / bit_width;
    }
    let (groups, tail) = out.split_at_mut(8 * group_count);
    largest = largest.max(simd::unpack_groups(rest, bit_width, groups.as_chunks_mut().0));
    if tail.is_empty() { largest } else { largest.max(unpack_singly(rest, bit_width, groups.len(), tail)) }
}

/// The first position from `begin` whose bit is `value`, or `end`.
pub fn find_bit(mask: &BlockMask, value: bool, begin: usize, end: usize) -> usize {
    let mut at = begin;
    while at < end {
        let word = (if value { mask[at / 64] } else { !mask[at / 64] }) >> (at % 64);
        if word != 0 {
            return end.min(at + word.trailing_zeros() as usize);
        }
        at += 64 - at % 64;
    }
    end
}

#[inline(always)]
pub fn for_each_set_bit(mask: &BlockMask, count: usize, mut visit: impl FnMut(usize)) {
    for (index, &word) in mask[..words_for(count)].iter().enumerate() {
        let mut rest = word;
        while rest != 0 {
            visit(64 * index + rest.trailing_zeros() as usize);
            rest &= rest - 1;
        }
    }
}

#[inline(never)]
pub fn count_bits(mask: &BlockMask, count: usize) -> usize {
    mask[..words_for(count)].iter().map(|word| word.count_ones() as usize).sum()
}

/// Moves the bits under `mask` together, and returns how many they are.
pub fn extract_bits(bits: &BlockMask, mask: &BlockMask, count: usize, out: &mut BlockMask) -> usize {
    let mut writer = BitWriter::new(out);
    for (&bits, &mask) in bits.iter().zip(&mask[..words_for(count)]) {
        if mask == u64::MAX {
            writer.write(bits, 64);
            continue;
        }
        // Nulls are usually the few, so start from all ones and clear a bit for each.
        let size = mask.count_ones() as usize;
        let (mut word, mut zeros) = (low_bits(size), mask & !bits);
        while zeros != 0 {
            word ^= 1 << (mask & !zeros & (zeros - 1)).count_ones();
            zeros &= zeros - 1;
        }
        writer.write(word, size);
    }
    writer.size
}

pub fn fill_mask(mask: &mut BlockMask, count: usize) {
    mask[..count / 64].fill(u64::MAX);
    mask[count / 64] = low_bits(count % 64);
}

/// Writes a mask from its start, up to a word at a time.
pub struct BitWriter<'a> {
    words: &'a mut BlockMask,
    pending: u64,
    size: usize,
}

impl<'a> BitWriter<'a> {
    pub fn new(words: &'a mut BlockMask) -> Self {
        Self { words, pending: 0, size: 0 }
    }

    /// The bits past the first `count` are zero.
    #[inline(always)]
    pub fn write(&mut self, bits: u64, count: usize) {
        let shift = self.size % 64;
        self.pending |= bits << shift;
        self.words[self.size / 64] = self.pending;
        self.size += count;
        if shift + count >= 64 {
            self.pending = bits >> 1 >> (63 - shift);
            self.words[self.size / 64] = self.pending;
        }
    }
}
