//! Numbers words from 0, in the order in which they are first seen.

use super::filled;
use super::index_table::IndexTable;
use super::job::NO_ROW;
use crate::fault::Result;

/// Up to so many possible words for each row, an array takes no more memory than a hash table might.
const MAX_WORDS_PER_ROW: u64 = 12;
const MAX_ARRAY_SIZE: u64 = 1 << 24;

pub enum Numbering {
    /// Where the words are dense enough: the id of each, or NO_ROW.
    Array {
        id_of_word: Vec<u32>,
        count: u32,
    },
    Hashed(IndexTable<u64>),
}

impl Numbering {
    /// At most `row_count` words will come, all of them at most `greatest`.
    pub fn new(greatest: u64, row_count: usize, seed: u64) -> Result<Self> {
        if greatest > MAX_ARRAY_SIZE.min(MAX_WORDS_PER_ROW * row_count as u64) {
            return Ok(Self::Hashed(IndexTable::new(seed)));
        }
        Ok(Self::Array { id_of_word: filled(greatest as usize + 1, NO_ROW)?, count: 0 })
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Array { count, .. } => *count as usize,
            Self::Hashed(table) => table.count(),
        }
    }

    #[inline(never)]
    pub fn assign(&mut self, words: &[u64], ids: &mut [u32]) -> Result {
        match self {
            Self::Array { id_of_word, count } => *count = assign_by_array(id_of_word, *count, words, ids),
            Self::Hashed(table) => table.assign(words, ids)?,
        }
        Ok(())
    }
}

/// Returns how many ids there now are.
fn assign_by_array(id_of_word: &mut [u32], mut count: u32, words: &[u64], ids: &mut [u32]) -> u32 {
    // All the loads come first, so that they miss the cache side by side.
    ids.iter_mut().zip(words).for_each(|(id, &word)| *id = id_of_word[word as usize]);
    if ids.contains(&NO_ROW) {
        for (id, &word) in ids.iter_mut().zip(words) {
            *id = id_of_word[word as usize].min(count);
            id_of_word[word as usize] = *id;
            count += u32::from(*id == count);
        }
    }
    count
}
