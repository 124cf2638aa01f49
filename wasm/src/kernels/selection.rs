//! Which rows a job wants, and the reading of their values alone.

use super::bits::{BLOCK_SIZE, BlockMask, EMPTY_MASK, blocks, count_bits, find_bit, low_bits, read_bits, words_for};
use super::job::DecodeJob;
use super::values::{AnyDecoder, ValueBuilder};
use crate::fault::{Fault, Result, require};

/// Starting a range costs about as much as decoding this many unwanted items.
const ITEMS_PER_RANGE: usize = 64;

#[derive(Clone, Copy)]
pub struct RowSelection<'a> {
    begin: usize,
    end: usize,
    bits: Option<&'a [u8]>,
}

impl<'a> RowSelection<'a> {
    pub fn new(job: &DecodeJob<'a>) -> Result<Self> {
        require(job.selection.is_none_or(|bits| job.row_count.div_ceil(8) <= bits.len()), Fault::BadJob)?;
        Ok(Self { begin: job.skip_rows, end: job.skip_rows.saturating_add(job.row_count), bits: job.selection })
    }

    /// How many of the `count` rows from `first` are wanted.
    #[inline(never)]
    pub fn count_wanted(&self, first: usize, count: usize) -> usize {
        let begin = first.max(self.begin);
        let count = (first + count).min(self.end).saturating_sub(begin);
        if self.bits.is_none() {
            return count;
        }
        let mut mask = EMPTY_MASK;
        let count_block = |(block, step)| {
            self.mark_wanted(begin + block * BLOCK_SIZE, step, &mut mask);
            count_bits(&mask, step)
        };
        blocks(count).enumerate().map(count_block).sum()
    }

    /// Sets a bit for each wanted row among up to a block of them.
    #[inline(never)]
    pub fn mark_wanted(&self, first: usize, count: usize, out: &mut BlockMask) {
        for (index, word) in out[..words_for(count)].iter_mut().enumerate() {
            let row = first + 64 * index;
            let (begin, end) = (row.max(self.begin), (row + 64).min(first + count).min(self.end));
            *word = match self.bits {
                _ if begin >= end => 0,
                Some(bits) => read_bits(bits, (begin - self.begin) as u64, end - begin) << (begin - row),
                None => low_bits(end - begin) << (begin - row),
            };
        }
    }
}

type Open<'a> = Box<dyn FnOnce() -> Result<AnyDecoder<'a>> + 'a>;

/// The values of one page. They are not opened, nor decompressed, until one is wanted.
pub struct SelectiveReader<'a> {
    open: Option<Open<'a>>,
    decoder: Option<AnyDecoder<'a>>,
    value_count: usize,
    pending_skip: usize,
}

impl<'a> SelectiveReader<'a> {
    pub fn new(open: impl FnOnce() -> Result<AnyDecoder<'a>> + 'a) -> Self {
        Self { open: Some(Box::new(open)), decoder: None, value_count: 0, pending_skip: 0 }
    }

    /// `count` is at most `BLOCK_SIZE`.
    #[inline(never)]
    pub fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        if count == 0 {
            return Ok(());
        }
        if let Some(open) = self.open.take() {
            self.decoder = Some(open()?);
        }
        let decoder = self.decoder.as_mut().ok_or(Fault::BadValues)?;
        if self.pending_skip > 0 {
            decoder.skip(std::mem::take(&mut self.pending_skip))?;
        }
        self.value_count += count;
        decoder.read(count, out)
    }

    pub fn skip(&mut self, count: usize) {
        self.value_count += count;
        self.pending_skip += count;
    }

    /// Of up to a block of values, reads those with a set bit, and returns how many they are.
    pub fn read_marked(&mut self, wanted: &BlockMask, count: usize, out: &mut ValueBuilder) -> Result<usize> {
        let range_starts = wanted.map(|word| word & !(word << 1));
        if out.width().is_some() && count_bits(&range_starts, count) * ITEMS_PER_RANGE > count {
            self.read(count, out)?;
            out.compact(wanted, count);
        } else {
            let mut at = 0;
            while at < count {
                let begin = find_bit(wanted, true, at, count);
                self.skip(begin - at);
                at = find_bit(wanted, false, begin, count);
                self.read(at - begin, out)?;
            }
        }
        Ok(count_bits(wanted, count))
    }

    /// Called once every value of the page has been read or skipped.
    pub fn finish(self) -> Result {
        require(self.decoder.is_none_or(|decoder| decoder.suits(self.value_count)), Fault::BadValues)
    }
}
