//! Finds the byte arrays that have a part in them, or at their end.

use memchr::memmem::Finder;

use super::job::{Vector, zeros_for};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::job::Order;

/// A bit for each slot of a vector without indices, null or not.
fn search_entries(entries: &Vector, part: &[u8], is_at_end: bool) -> Result<Buffer> {
    let mut bitmap = zeros_for(entries.count.div_ceil(8), 1)?;
    let bits = &mut bitmap[..];
    let mut set = |entry: usize| bits[entry / 8] |= 1 << (entry % 8);
    if is_at_end || part.is_empty() {
        let ends_well =
            |value: &[u8]| value.len() >= part.len() && part.iter().rev().zip(value.iter().rev()).all(|(a, b)| a == b);
        (0..entries.count).filter(|&entry| ends_well(entries.entry(entry))).for_each(set);
        return Ok(bitmap);
    }
    // The entries lie side by side, so they are searched as one text. A find that runs past its entry does not count.
    let finder = Finder::new(part);
    let mut found = None;
    for entry in 0..entries.count {
        let range = entries.range_of(entry);
        if range.len() < part.len() {
            continue;
        }
        if found.is_none_or(|at| at < range.start) {
            let Some(distance) = finder.find(&entries.bytes[range.start..]) else { break };
            found = Some(range.start + distance);
        }
        if found.is_some_and(|at| at + part.len() <= range.end) {
            set(entry);
        }
    }
    Ok(bitmap)
}

pub fn search(vector: &Vector, part: &[u8], is_at_end: bool) -> Result<Buffer> {
    require(vector.order == Order::Bytes, Fault::BadJob)?;
    let mut of_entries = search_entries(&vector.dictionary(), part, is_at_end)?;
    if vector.indices.is_none() {
        of_entries.iter_mut().zip(vector.validity.unwrap_or_default()).for_each(|(bits, present)| *bits &= present);
        return Ok(of_entries);
    }
    let mut of_slots = zeros_for(vector.count.div_ceil(8), 1)?;
    let (from, to) = (&of_entries[..], &mut of_slots[..]);
    vector.for_each_present(0, vector.count, |slot| {
        let entry = vector.entry_of(slot);
        to[slot / 8] |= (from[entry / 8] >> (entry % 8) & 1) << (slot % 8);
    });
    Ok(of_slots)
}
