//! Where decoded values collect, and what every value decoder offers.

use super::bits::{BlockMask, count_bits, for_each_set_bit, low_bits};
use super::job::{MAX_OFFSET, Values, ValuesView, Word, to_word};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::simd::{self, Vector, load, store};

/// Reads the values section of one page.
pub trait ValueDecoder {
    /// `count` is at most `BLOCK_SIZE`.
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result;
    fn skip(&mut self, count: usize) -> Result;
    /// For the encodings that state how many values they hold: whether that suits the page's levels.
    fn suits(&self, _value_count: usize) -> bool {
        true
    }
}

pub type AnyDecoder<'a> = Box<dyn ValueDecoder + 'a>;

/// Calls an inlined function whose first parameter is a width, so that it is compiled for each common one.
macro_rules! by_width {
    ($function:ident($width:expr, $($argument:expr),*)) => {
        match $width {
            1 => $function(1, $($argument),*),
            2 => $function(2, $($argument),*),
            4 => $function(4, $($argument),*),
            8 => $function(8, $($argument),*),
            width => $function(width, $($argument),*),
        }
    };
}

/// Items of one width, or byte arrays. Booleans are bytes of 0 or 1 until the job ends.
#[derive(Default)]
pub struct ValueBuilder {
    /// None for byte arrays.
    width: Option<usize>,
    count: usize,
    byte_limit: usize,
    pub bytes: Buffer,
    offsets: Buffer,
    scratch: Buffer,
}

/// Space for more byte arrays: padded bytes, the position of the first among all, and where each array ends.
pub struct ByteArrays<'a> {
    pub bytes: &'a mut [u8],
    pub start: usize,
    pub ends: &'a mut [Word],
}

impl ValueBuilder {
    /// For items of `width` bytes, or else byte arrays.
    #[inline(never)]
    pub fn new(width: Option<usize>, byte_limit: usize) -> Result<Self> {
        let mut builder = Self { width, byte_limit: byte_limit.min(MAX_OFFSET), ..Self::default() };
        if width.is_none() {
            builder.offsets.append(&to_word(0))?;
        }
        Ok(builder)
    }

    pub fn width(&self) -> Option<usize> {
        self.width
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn byte_size(&self) -> usize {
        self.bytes.len() + self.offsets.len()
    }

    pub fn view(&self) -> ValuesView<'_> {
        ValuesView { count: self.count, bytes: &self.bytes, offsets: self.offsets.as_chunks().0 }
    }

    #[inline(never)]
    pub fn reserve(&mut self, count: usize, byte_array_bytes: usize) -> Result {
        let size = self.width.map_or(byte_array_bytes, |width| count.saturating_mul(width));
        self.bytes.room(size.min(self.byte_limit))?;
        if self.width.is_none() {
            self.offsets.room(count.saturating_mul(4))?;
        }
        Ok(())
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.count = 0;
        self.bytes.set_size(0);
        self.offsets.set_size(self.offsets.len().min(4));
    }

    /// Appends `count` items with any content, and returns their bytes with the padding after them.
    #[inline(never)]
    pub fn extend_items(&mut self, count: usize) -> Result<&mut [u8]> {
        let size = count.saturating_mul(self.width.unwrap_or(0));
        require(size <= self.byte_limit - self.bytes.len(), Fault::TooLarge)?;
        self.count += count;
        self.bytes.extend(size)
    }

    /// Appends `count` byte arrays of `size` bytes in all. The caller writes them.
    #[inline(never)]
    pub fn extend_byte_arrays(&mut self, count: usize, size: usize) -> Result<ByteArrays<'_>> {
        let start = self.bytes.len();
        require(size <= self.byte_limit - start, Fault::TooLarge)?;
        self.count += count;
        let ends = &mut self.offsets.extend_inline(4 * count)?.as_chunks_mut().0[..count];
        Ok(ByteArrays { bytes: self.bytes.extend_inline(size)?, start, ends })
    }

    /// Appends `count` byte arrays of at most `max_size` bytes in all. `write` returns how many they came to.
    #[inline(always)]
    pub fn write_byte_arrays(
        &mut self,
        count: usize,
        max_size: usize,
        write: impl FnOnce(ByteArrays) -> Result<usize>,
    ) -> Result {
        let start = self.bytes.len();
        self.count += count;
        let ends = &mut self.offsets.extend(4 * count)?.as_chunks_mut().0[..count];
        let size = write(ByteArrays { bytes: self.bytes.room(max_size)?, start, ends })?;
        self.bytes.set_size(start + size);
        require(start + size <= self.byte_limit, Fault::TooLarge)
    }

    /// Appends the first `size` bytes of `value` as a byte array, or as an item if that is the width of one.
    #[inline]
    pub fn append(&mut self, value: &[u8], size: usize) -> Result {
        let bytes = if let Some(width) = self.width {
            require(size == width, Fault::BadValues)?;
            self.extend_items(1)?
        } else {
            let added = self.extend_byte_arrays(1, size)?;
            added.ends[0] = to_word(added.start + size);
            added.bytes
        };
        copy_byte_array(bytes, value, size);
        Ok(())
    }

    /// Of the last `count` items, keeps those with a set bit. Not for byte arrays.
    pub fn compact(&mut self, kept: &BlockMask, count: usize) {
        let width = self.width.unwrap_or(0);
        self.count -= count;
        let items = &mut self.bytes[self.count * width..];
        by_width!(compact_items(width, items, kept, count));
        self.count += count_bits(kept, count);
        self.bytes.set_size(self.count * width);
    }

    /// Moves the last `value_count` values to the set bits among `slot_count` slots. The others are zero or empty.
    pub fn spread(&mut self, present: &BlockMask, mut value_count: usize, slot_count: usize) -> Result {
        let first_slot = self.count - value_count;
        let Some(width) = self.width else {
            self.extend_byte_arrays(slot_count - value_count, 0)?;
            let offsets = &mut self.offsets.as_chunks_mut::<4>().0[first_slot..];
            for slot in (0..slot_count).rev() {
                offsets[slot + 1] = offsets[value_count];
                value_count -= (present[slot / 64] >> (slot % 64)) as usize & 1;
            }
            return Ok(());
        };
        self.scratch.set_size(0);
        self.scratch.append(&self.bytes[first_slot * width..])?;
        self.extend_items(slot_count - value_count)?;
        let (items, dense) = (&mut self.bytes[first_slot * width..], &*self.scratch);
        items.fill(0);
        by_width!(scatter_items(width, dense, items, present, slot_count));
        Ok(())
    }

    pub fn finish(self) -> Values {
        Values { count: self.count, bytes: self.bytes, offsets: self.width.is_none().then_some(self.offsets) }
    }

    pub fn finish_as_bitmap(mut self) -> Result<Values> {
        let (count, mut bitmap) = (self.count, Buffer::default());
        let words = bitmap.extend(count.div_ceil(8))?.as_chunks_mut().0;
        // The padding of each buffer covers the last, partial word.
        self.bytes.room(0)?;
        self.bytes.set_size(0);
        for (index, bytes) in self.bytes.room(count)?.as_chunks().0[..count.div_ceil(64)].iter().enumerate() {
            words[index] = (simd::mark_at_least(bytes, 1) & low_bits(count - 64 * index)).to_le_bytes();
        }
        Ok(Values { count, bytes: bitmap, offsets: None })
    }
}

#[inline(always)]
fn compact_items(width: usize, items: &mut [u8], kept: &BlockMask, count: usize) {
    let mut to = 0;
    for_each_set_bit(
        kept,
        count,
        #[inline(always)]
        |index| {
            // `copy_within` stays a call in a build for size, which costs more than moving a number.
            if let Some(item) = [0; 8].get_mut(..width) {
                item.copy_from_slice(&items[index * width..][..width]);
                items[to..][..width].copy_from_slice(item);
            } else {
                items.copy_within(index * width..(index + 1) * width, to);
            }
            to += width;
        },
    );
}

#[inline(always)]
fn scatter_items(width: usize, mut dense: &[u8], items: &mut [u8], present: &BlockMask, slot_count: usize) {
    for_each_set_bit(
        present,
        slot_count,
        #[inline(always)]
        |slot| {
            let item;
            (item, dense) = dense.split_at(width);
            items[slot * width..(slot + 1) * width].copy_from_slice(item);
        },
    );
}

/// Copies the first `size` bytes of `from` to padded bytes. Short values move as two vectors where `from` allows.
#[inline(always)]
pub fn copy_byte_array(to: &mut [u8], from: &[u8], size: usize) {
    if size <= 32
        && let (Some(to), Some(from)) = (to.first_chunk_mut::<32>(), from.first_chunk::<32>())
    {
        store(to, 0, load::<Vector>(from, 0));
        store(to, 16, load::<Vector>(from, 16));
    } else {
        to[..size].copy_from_slice(&from[..size]);
    }
}
