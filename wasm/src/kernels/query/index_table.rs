//! A hash table that numbers keys from 0 as they come.

use super::filled;
use super::words::leading_bytes;
use crate::fault::{Fault, Result};
use crate::simd::load;

const MIN_SLOT_COUNT: usize = 256;
const UNKNOWN: u32 = u32::MAX;

pub trait Key: Copy {
    fn hash(self, seed: u64) -> u64;
    fn equals(self, other: Self) -> bool;
}

#[inline(always)]
fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Key for u64 {
    #[inline(always)]
    fn hash(self, seed: u64) -> u64 {
        mix(self ^ seed)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self == other
    }
}

/// Eight bytes at a time, where the `memcmp` of WebAssembly takes one. The last eight may overlap those before them.
impl Key for &[u8] {
    #[inline(always)]
    fn hash(self, seed: u64) -> u64 {
        let state = seed.wrapping_mul(2 * self.len() as u64 + 1);
        let whole = self[..self.len().saturating_sub(1)].as_chunks().0;
        let state = whole.iter().fold(state, |state, &eight| mix(state ^ u64::from_le_bytes(eight)));
        mix(state ^ leading_bytes(&self[self.len().saturating_sub(8)..]))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        let last = self.len().saturating_sub(8);
        self.len() == other.len()
            && (0..last).step_by(8).all(|at| load::<u64>(self, at) == load::<u64>(other, at))
            && leading_bytes(&self[last..]) == leading_bytes(&other[last..])
    }
}

/// With part of its key's hash, so that most misses need not look at a key, and growing needs none.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    /// Counted from 1. It is 0 in an empty slot.
    number: u32,
}

/// Open addressing by the top bits of a hash, never more than half full.
pub struct IndexTable<K> {
    slots: Vec<Slot>,
    keys: Vec<K>,
    shift: u32,
    seed: u64,
}

impl<K: Key> IndexTable<K> {
    pub fn new(seed: u64) -> Self {
        Self { slots: Vec::new(), keys: Vec::new(), shift: 0, seed: mix(!seed) }
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// For so many more keys.
    pub fn make_room(&mut self, key_count: usize) -> Result {
        self.keys.try_reserve(key_count).map_err(|_| Fault::TooLarge)?;
        let wanted = 2 * (self.keys.len() + key_count);
        if wanted > self.slots.len() {
            self.slots = regrown(&self.slots, wanted.next_power_of_two().max(MIN_SLOT_COUNT))?;
            self.shift = u32::BITS - self.slots.len().ilog2();
        }
        Ok(())
    }

    /// `make_room` has allowed for the key.
    #[inline(always)]
    pub fn find_or_add(&mut self, key: K) -> u32 {
        let (hash, last) = ((key.hash(self.seed) >> 32) as u32, self.slots.len() - 1);
        let mut at = (hash >> self.shift) as usize;
        loop {
            let slot = &mut self.slots[at];
            if slot.number == 0 {
                self.keys.push(key);
                *slot = Slot { hash, number: self.keys.len() as u32 };
                return slot.number - 1;
            }
            if slot.hash == hash && self.keys[slot.number as usize - 1].equals(key) {
                return slot.number - 1;
            }
            at = (at + 1) & last;
        }
    }
}

impl IndexTable<u64> {
    /// `find_or_add` for each word. Two passes without branches find most, so that they miss the cache side by side.
    pub fn assign(&mut self, words: &[u64], ids: &mut [u32]) -> Result {
        self.make_room(words.len())?;
        for (id, word) in ids.iter_mut().zip(words) {
            *id = self.slots[(word.hash(self.seed) >> 32) as usize >> self.shift].number.saturating_sub(1);
        }
        for (id, word) in ids.iter_mut().zip(words) {
            *id = if self.keys.get(*id as usize) == Some(word) { *id } else { UNKNOWN };
        }
        for (id, &word) in ids.iter_mut().zip(words).filter(|(id, _)| **id == UNKNOWN) {
            *id = self.find_or_add(word);
        }
        Ok(())
    }
}

#[inline(never)]
fn regrown(old: &[Slot], slot_count: usize) -> Result<Vec<Slot>> {
    let (mut slots, shift) = (filled(slot_count, Slot::default())?, u32::BITS - slot_count.ilog2());
    for slot in old.iter().filter(|slot| slot.number != 0) {
        let mut at = (slot.hash >> shift) as usize;
        while slots[at].number != 0 {
            at = (at + 1) & (slot_count - 1);
        }
        slots[at] = *slot;
    }
    Ok(slots)
}
