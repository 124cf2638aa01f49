//! Finds the distinct values of a chunk.

use std::iter::repeat_n;

use xxhash_rust::xxh64::xxh64;

use super::job::Values;
use super::try_collect;
use crate::fault::{Fault, Result, require};

const EMPTY: u32 = u32::MAX;
const FIRST_SLOT_BITS: u32 = 10;

pub struct Dictionary {
    /// The position in the job's values of each entry.
    pub entries: Vec<u32>,
    /// One for each pick.
    pub indices: Vec<u32>,
}

/// Open addressing by the top bits of a hash, never more than half full.
struct Table<'a> {
    values: Values<'a>,
    slots: Vec<u32>,
    slot_bits: u32,
    entries: Vec<u32>,
    hashes: Vec<u64>,
    bytes_left: usize,
}

impl Table<'_> {
    /// The slot of the entry that has this hash and `is_equal`, or else an empty one.
    #[inline(always)]
    fn probe(&self, hash: u64, is_equal: impl Fn(usize) -> bool) -> usize {
        let mut slot = (hash >> (64 - self.slot_bits)) as usize;
        loop {
            let index = self.slots[slot];
            if index == EMPTY || (self.hashes[index as usize] == hash && is_equal(index as usize)) {
                return slot;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    fn resize(&mut self, slot_bits: u32) -> Result {
        (self.slots, self.slot_bits) = (try_collect(repeat_n(EMPTY, 1 << slot_bits))?, slot_bits);
        let more = self.slots.len() / 2 - self.entries.len();
        self.entries.try_reserve_exact(more).and(self.hashes.try_reserve_exact(more)).map_err(|_| Fault::TooLarge)?;
        for index in 0..self.hashes.len() {
            let slot = self.probe(self.hashes[index], |_| false);
            self.slots[slot] = index as u32;
        }
        Ok(())
    }

    fn insert(&mut self, slot: usize, position: u32, hash: u64) -> Result<u32> {
        let size = self.values.width.unwrap_or_else(|| 4 + self.values.at(position).len());
        require(size <= self.bytes_left, Fault::TooLarge)?;
        self.bytes_left -= size;
        let index = self.entries.len() as u32;
        self.slots[slot] = index;
        self.entries.push(position);
        self.hashes.push(hash);
        if 2 * self.entries.len() == self.slots.len() {
            self.resize(self.slot_bits + 1)?;
        }
        Ok(index)
    }

    #[inline(always)]
    fn index_of(&mut self, position: u32) -> Result<u32> {
        // One to one, so that equal hashes mean equal numbers.
        let mix = |number: u64| (number ^ (number >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let values = self.values;
        let (hash, is_exact) = match values.width {
            Some(4) => (mix(u32::from_le_bytes(values.item(position)).into()), true),
            Some(8) => (mix(u64::from_le_bytes(values.item(position))), true),
            _ => (xxh64(values.at(position), 0), false),
        };
        let slot = self.probe(hash, |index| is_exact || values.at(self.entries[index]) == values.at(position));
        match self.slots[slot] {
            EMPTY => self.insert(slot, position, hash),
            index => Ok(index),
        }
    }
}

pub fn build_dictionary(values: Values, picks: &[u32], bytes_left: usize) -> Result<Dictionary> {
    let mut table = Table { values, slots: vec![], slot_bits: 0, entries: vec![], hashes: vec![], bytes_left };
    table.resize(FIRST_SLOT_BITS)?;
    let mut indices = try_collect(picks.iter().copied())?;
    if values.count < picks.len() {
        // Positions repeat, and each is hashed only once.
        let mut index_at = try_collect(repeat_n(EMPTY, values.count))?;
        for pick in &mut indices {
            let index = &mut index_at[*pick as usize];
            if *index == EMPTY {
                *index = table.index_of(*pick)?;
            }
            *pick = *index;
        }
    } else {
        for pick in &mut indices {
            *pick = table.index_of(*pick)?;
        }
    }
    Ok(Dictionary { entries: table.entries, indices })
}
