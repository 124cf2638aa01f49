//! Dictionary-encoded values.

use super::hybrid::HybridDecoder;
use super::job::{ValuesView, Word, from_word, to_word};
use super::values::{AnyDecoder, ValueBuilder, ValueDecoder, copy_byte_array};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::simd::unrolled;

/// The bytes of the narrowest index for a dictionary.
pub fn index_width_for(entry_count: usize) -> usize {
    match entry_count {
        ..=0x100 => 1,
        0x101..=0x10000 => 2,
        _ => 4,
    }
}

struct Indices<'a> {
    runs: HybridDecoder<'a>,
    dictionary: ValuesView<'a>,
    /// Whether to give the indices themselves, as items of the builder's width, or the entries that they stand for.
    keeps_indices: bool,
    scratch: Buffer,
}

impl ValueDecoder for Indices<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        let width = out.width();
        let check = |largest: u32| require((largest as usize) < self.dictionary.count, Fault::BadDictionaryIndex);
        if self.keeps_indices {
            let indices = out.extend_items(count)?;
            return check(match width {
                Some(1) => self.runs.read::<1>(count, indices)?,
                Some(2) => self.runs.read::<2>(count, indices)?,
                _ => self.runs.read::<4>(count, indices)?,
            });
        }
        let indices = self.scratch.room(4 * count)?;
        check(self.runs.read::<4>(count, indices)?)?;
        let (indices, entries) = (&indices.as_chunks().0[..count], self.dictionary.bytes);
        let Some(width) = width else {
            return gather_byte_arrays(self.dictionary, indices, out);
        };
        let items = out.extend_items(count)?;
        match width {
            4 => gather_numbers::<4>(entries, indices, items),
            8 => gather_numbers::<8>(entries, indices, items),
            _ => gather_items(entries, width, indices, items),
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        self.runs.skip(count)
    }
}

#[inline(never)]
fn gather_numbers<const N: usize>(entries: &[u8], indices: &[Word], out: &mut [u8]) {
    let (entries, out) = (entries.as_chunks::<N>().0, out.as_chunks_mut::<N>().0);
    let (groups, tail) = indices.as_chunks::<8>();
    for (items, group) in out.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
        unrolled!(i in [0, 1, 2, 3, 4, 5, 6, 7] { items[i] = entries[from_word(group[i])] });
    }
    for (item, &index) in out[8 * groups.len()..].iter_mut().zip(tail) {
        *item = entries[from_word(index)];
    }
}

fn gather_items(entries: &[u8], width: usize, indices: &[Word], out: &mut [u8]) {
    for (slot, &index) in indices.iter().enumerate() {
        copy_byte_array(&mut out[slot * width..], &entries[from_word(index) * width..], width);
    }
}

fn gather_byte_arrays(dictionary: ValuesView, indices: &[Word], out: &mut ValueBuilder) -> Result {
    let bounds = |index| {
        let index = from_word(index);
        (from_word(dictionary.offsets[index]), from_word(dictionary.offsets[index + 1]))
    };
    let mut size = 0usize;
    for &index in indices {
        // Checking only the entries in use keeps a small job cheap when it brings a large dictionary.
        let (begin, end) = bounds(index);
        require(begin <= end && end <= dictionary.bytes.len(), Fault::BadJob)?;
        size = size.saturating_add(end - begin);
    }
    let added = out.extend_byte_arrays(indices.len(), size)?;
    size = 0;
    for (added_end, &index) in added.ends.iter_mut().zip(indices) {
        let (begin, end) = bounds(index);
        copy_byte_array(&mut added.bytes[size..], &dictionary.bytes[begin..], end - begin);
        size += end - begin;
        *added_end = to_word(added.start + size);
    }
    Ok(())
}

/// `dictionary` has `count` items, or `count + 1` offsets.
pub fn open_indices<'a>(bytes: &'a [u8], dictionary: ValuesView<'a>, keeps_indices: bool) -> Result<AnyDecoder<'a>> {
    let [bit_width @ ..=32, runs @ ..] = bytes else {
        return Err(Fault::BadValues);
    };
    let runs = HybridDecoder::new(runs, usize::from(*bit_width), Fault::BadValues);
    Ok(Box::new(Indices { runs, dictionary, keeps_indices, scratch: Buffer::default() }))
}
