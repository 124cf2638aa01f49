//! The partition of a group follows from the values of its keys alone, so that it is the same in every job.

use super::filled;
use super::job::{PARTITION_BITS, Pieces};
use super::words::{Slots, identity_of, read_words};
use crate::fault::Result;
use crate::kernels::job::Order;

pub const PARTITION_COUNT: usize = 1 << PARTITION_BITS;

fn mix(hash: u32, word: u32) -> u32 {
    let spread = (hash ^ word).wrapping_mul(0x9e37_79b1);
    spread ^ spread >> 15
}

fn hash_bytes(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let hash = words.iter().fold(bytes.len() as u32, |hash, &word| mix(hash, u32::from_le_bytes(word)));
    rest.iter().fold(hash, |hash, &byte| mix(hash, byte.into()))
}

/// Of each of the ascending `rows`.
pub fn partitions_of(keys: &[Pieces], rows: &[u32]) -> Result<Vec<u32>> {
    let (mut hashes, mut words) = (filled(rows.len(), 0)?, filled(rows.len(), 0)?);
    for (vector, start, run) in keys.iter().flat_map(|pieces| pieces.runs_of(rows)) {
        let (rows, words) = (&rows[run.clone()], &mut words[run.clone()]);
        if !vector.holds_bytes() {
            read_words(vector, usize::from(vector.order == Order::Int96), Slots::Rows(rows, start), words);
        }
        for ((hash, &row), &mut word) in hashes[run].iter_mut().zip(rows).zip(words) {
            let slot = Some(row as usize - start).filter(|&slot| vector.is_present(slot));
            *hash = if vector.holds_bytes() {
                mix(*hash, slot.map_or(0, |slot| hash_bytes(identity_of(vector.order, vector.value(slot)))))
            } else {
                let word = slot.map_or(0, |_| word);
                mix(mix(*hash, word as u32), (word >> 32) as u32)
            };
        }
    }
    hashes.iter_mut().for_each(|hash| *hash = hash.wrapping_mul(0x85eb_ca6b) >> (32 - PARTITION_BITS));
    Ok(hashes)
}
