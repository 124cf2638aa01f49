//! The slots of one entry of a column's nesting: a validity bitmap, or list offsets.

use super::bits::{BlockMask, EMPTY_MASK, blocks, count_bits, fill_mask, words_for};
use super::job::{DecodedLevel, to_word};
use crate::buffer::Buffer;
use crate::fault::Result;
use crate::simd::load;

pub struct SlotBuilder {
    pub is_list: bool,
    /// A hint for the size of the buffer.
    expected_count: usize,
    slot_count: usize,
    null_count: usize,
    element_count: usize,
    /// The offsets, or the bitmap once there is a null.
    buffer: Buffer,
}

impl SlotBuilder {
    pub fn new(is_list: bool, expected_count: usize) -> Self {
        Self { is_list, expected_count, slot_count: 0, null_count: 0, element_count: 0, buffer: Buffer::default() }
    }

    pub fn byte_size(&self) -> usize {
        self.buffer.len()
    }

    pub fn append_valid(&mut self, count: usize) -> Result {
        if self.null_count > 0 {
            return self.append_ones(count);
        }
        self.slot_count += count;
        Ok(())
    }

    pub fn append_validity(&mut self, valid: &BlockMask, count: usize) -> Result {
        let null_count = count - count_bits(valid, count);
        if null_count == 0 {
            return self.append_valid(count);
        }
        if self.null_count == 0 {
            self.buffer.room(8 * (words_for(self.expected_count) + 1))?;
            let valid_count = std::mem::take(&mut self.slot_count);
            self.append_ones(valid_count)?;
        }
        self.null_count += null_count;
        self.append_bits(valid, count)
    }

    /// Among `level_count` levels, `lists` marks those that start a list, and `elements` those that start an element.
    pub fn append_lists(&mut self, lists: &BlockMask, elements: &BlockMask, level_count: usize) -> Result {
        if self.slot_count == 0 {
            self.buffer.room(4 * (self.expected_count + 1))?;
        }
        let list_count = count_bits(lists, level_count);
        let offsets = self.buffer.extend(4 * list_count)?.as_chunks_mut().0;
        let (mut at, mut base) = (0, self.element_count);
        for (&starts, &counted) in lists.iter().zip(&elements[..words_for(level_count)]) {
            let (mut rest, start_count) = (starts, starts.count_ones() as usize);
            // Going on to a multiple of 8, into the padding, makes the number of rounds far easier to predict.
            for group in &mut offsets[at..].as_chunks_mut::<8>().0[..start_count.div_ceil(8)] {
                for offset in group {
                    let below = rest.wrapping_sub(1);
                    *offset = to_word(base + (counted & below & !rest).count_ones() as usize);
                    rest &= below;
                }
            }
            at += start_count;
            base += counted.count_ones() as usize;
        }
        self.element_count = base;
        self.slot_count += list_count;
        Ok(())
    }

    pub fn finish(self) -> Result<DecodedLevel> {
        let Self { slot_count, null_count, mut buffer, .. } = self;
        let mut level = DecodedLevel { slot_count, null_count, validity: None, offsets: None };
        if self.is_list {
            buffer.append(&to_word(self.element_count))?;
            level.offsets = Some(buffer);
        } else if null_count > 0 {
            buffer.set_size(slot_count.div_ceil(8));
            level.validity = Some(buffer);
        }
        Ok(level)
    }

    #[inline(never)]
    fn append_ones(&mut self, count: usize) -> Result {
        let mut ones = EMPTY_MASK;
        blocks(count).try_for_each(|step| {
            fill_mask(&mut ones, step);
            self.append_bits(&ones, step)
        })
    }

    /// The bitmap always ends with the word that the next bit goes to.
    #[inline(never)]
    fn append_bits(&mut self, bits: &BlockMask, count: usize) -> Result {
        let shift = self.slot_count % 64;
        let mut carry = if shift == 0 { 0 } else { load(&self.buffer, self.slot_count / 64 * 8) };
        self.buffer.set_size(self.slot_count / 64 * 8);
        let words = self.buffer.extend(8 * ((shift + count) / 64 + 1))?.as_chunks_mut().0;
        for (word, &bits) in words.iter_mut().zip(&bits[..words_for(count)]) {
            *word = (carry | (bits << shift)).to_le_bytes();
            carry = bits >> 1 >> (63 - shift);
        }
        words[words_for(count)] = carry.to_le_bytes();
        self.slot_count += count;
        Ok(())
    }
}
