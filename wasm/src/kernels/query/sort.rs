//! Rows are sorted by the first word of the first key, then each run of ties by the next word, and so on through the
//! keys.

use std::ops::Range;

use super::job::{EntryNumbers, NO_ROW, Pieces, SortJob, SortKey, Vector};
use super::words::{Slots, has_next_word, identity_of, read_words};
use super::{filled, push};
use crate::fault::{Fault, Result, require};
use crate::kernels::job::Order;

const MIN_RADIX_COUNT: usize = 256;
const MAX_DIGIT_BITS: u32 = 11;

/// Rows that tie so far, in ascending order.
struct Ties {
    place: Range<usize>,
    key: usize,
    depth: usize,
    may_have_nulls: bool,
}

/// Sorts by the lowest `bit_count` bits of the upper halves, and returns where the items then are.
fn sort_items<'a>(mut items: &'a mut [u64], mut spare: &'a mut [u64], bit_count: u32) -> &'a [u64] {
    if items.len() < MIN_RADIX_COUNT {
        items.sort_unstable();
        return items;
    }
    let pass_count = bit_count.div_ceil(MAX_DIGIT_BITS);
    for pass in 0..pass_count {
        let digit_bits = bit_count.div_ceil(pass_count).min(MAX_DIGIT_BITS);
        let (shift, mask) = (32 + pass * digit_bits, (1 << digit_bits) - 1);
        let mut starts = [0u32; 1 << MAX_DIGIT_BITS];
        items.iter().for_each(|item| starts[(item >> shift) as usize & mask] += 1);
        starts[..=mask].iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &item in &*items {
            let start = &mut starts[(item >> shift) as usize & mask];
            spare[*start as usize] = item;
            *start += 1;
        }
        (items, spare) = (spare, items);
    }
    items
}

/// The greatest of the `wanted` least words. `spare` has room for all the words.
fn nth_least(words: &[u64], wanted: usize, spare: &mut [u64]) -> u64 {
    let room = words.len().min(2 * wanted + MIN_RADIX_COUNT);
    let (mut count, mut bound) = (0, u64::MAX);
    // From the end that looks better, so that sorted words do not each improve on the last.
    let goes_back = words.last() < words.first();
    for at in 0..words.len() {
        let word = words[if goes_back { words.len() - 1 - at } else { at }];
        if word < bound {
            spare[count] = word;
            count += 1;
        }
        if count == room || at + 1 == words.len() && count >= wanted {
            (count, bound) = (wanted, *spare[..count].select_nth_unstable(wanted - 1).1);
        }
    }
    bound
}

/// Keeps the rows that may be among the first `wanted`, with their words, and returns how many they are.
fn drop_late_rows(rows: &mut [u32], words: &mut [u64], wanted: usize, spare: &mut [u64]) -> usize {
    if wanted > rows.len() / 4 {
        return rows.len();
    }
    let (bound, mut count) = (nth_least(words, wanted, spare), 0);
    for at in 0..rows.len() {
        if words[at] <= bound {
            (words[count], rows[count]) = (words[at], rows[at]);
            count += 1;
        }
    }
    count
}

/// The ties that are still to be sorted.
struct Pending {
    ties: Vec<Ties>,
    limit: usize,
    /// For each key.
    has_nulls: Vec<bool>,
}

impl Pending {
    fn matters(&self, place: &Range<usize>) -> bool {
        place.len() > 1 && place.start < self.limit
    }

    fn start_key(&mut self, place: Range<usize>, key: usize) -> Result {
        match self.has_nulls.get(key) {
            Some(&may_have_nulls) if self.matters(&place) => {
                push(&mut self.ties, Ties { place, key, depth: 0, may_have_nulls })
            }
            _ => Ok(()),
        }
    }
}

struct Sorter {
    rows: Vec<u32>,
    words: Vec<u64>,
    spare: Vec<u64>,
    pending: Pending,
}

impl Sorter {
    #[inline(never)]
    fn run(job: &SortJob) -> Result<Vec<u32>> {
        let (count, mut has_nulls) = (job.row_count, Vec::new());
        job.keys.iter().try_for_each(|key| push(&mut has_nulls, key.pieces.has_validity()))?;
        let pending = Pending { ties: Vec::new(), limit: job.limit, has_nulls };
        let mut sorter = Self { rows: filled(count, 0)?, words: filled(count, 0)?, spare: filled(count, 0)?, pending };
        sorter.rows.iter_mut().enumerate().for_each(|(at, row)| *row = at as u32);
        sorter.pending.start_key(0..count, 0)?;
        while let Some(mut ties) = sorter.pending.ties.pop() {
            let key = &job.keys[ties.key];
            if ties.may_have_nulls {
                sorter.set_nulls_aside(&mut ties, key)?;
            }
            if sorter.pending.matters(&ties.place) {
                sorter.sort_by_word(&ties, key)?;
            }
        }
        sorter.rows.truncate(job.limit);
        Ok(sorter.rows)
    }

    fn set_nulls_aside(&mut self, ties: &mut Ties, key: &SortKey) -> Result {
        let (rows, late) = (&mut self.rows[ties.place.clone()], &mut self.spare[..]);
        let mut early_count = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            let (piece, slot) = key.pieces.locate(row);
            (rows[early_count], late[at - early_count]) = (row, row.into());
            early_count += usize::from(key.pieces.vectors[piece].is_present(slot) != key.has_nulls_first);
        }
        rows[early_count..].iter_mut().zip(late).for_each(|(row, late)| *row = *late as u32);
        let middle = ties.place.start + early_count;
        let (early, late) = (ties.place.start..middle, middle..ties.place.end);
        let nulls;
        (nulls, ties.place) = if key.has_nulls_first { (early, late) } else { (late, early) };
        self.pending.start_key(nulls, ties.key + 1)
    }

    fn sort_by_word(&mut self, ties: &Ties, key: &SortKey) -> Result {
        let (rows, words) = (&mut self.rows[ties.place.clone()], &mut self.words[..ties.place.len()]);
        for (vector, start, run) in key.pieces.runs_of(rows) {
            read_words(vector, ties.depth, Slots::Rows(&rows[run.clone()], start), &mut words[run]);
        }
        let flip = if key.is_descending { u64::MAX } else { 0 };
        words.iter_mut().for_each(|word| *word ^= flip);
        let count = drop_late_rows(rows, words, self.pending.limit - ties.place.start, &mut self.spare);
        let (rows, words) = (&mut rows[..count], &mut words[..count]);

        // An item holds the highest 32 bits that differ, over its row. Rows that tie in those go round again.
        let (least, greatest) = words.iter().fold((u64::MAX, 0), |(low, high), &word| (low.min(word), high.max(word)));
        let bit_count = u64::BITS - (greatest - least).leading_zeros();
        let shift = bit_count.saturating_sub(32);
        words.iter_mut().zip(&*rows).for_each(|(word, &row)| *word = (*word - least) >> shift << 32 | u64::from(row));
        let items = sort_items(words, &mut self.spare[..count], bit_count - shift);
        rows.iter_mut().zip(items).for_each(|(row, &item)| *row = item as u32);

        let (first, pending) = (key.pieces.first(), &mut self.pending);
        if shift == 0 && first.holds_numbers() && ties.key + 1 == pending.has_nulls.len() {
            return Ok(());
        }
        let mut end = ties.place.start;
        for run in items.chunk_by(|a, b| a >> 32 == b >> 32) {
            let place = end..end + run.len();
            end = place.end;
            if !pending.matters(&place) {
                continue;
            }
            if shift > 0 || has_next_word(first.order, ties.depth, (least + (run[0] >> 32)) ^ flip) {
                let depth = ties.depth + usize::from(shift == 0);
                push(&mut pending.ties, Ties { place, key: ties.key, depth, may_have_nulls: false })?;
            } else {
                pending.start_key(place, ties.key + 1)?;
            }
        }
        Ok(())
    }
}

/// The rank of each entry of the dictionaries, by its EntryNumbers.
fn rank_entries(pieces: &Pieces) -> Result<Vec<u32>> {
    let mut dictionaries = Vec::new();
    for piece in (0..pieces.vectors.len()).filter(|&piece| pieces.starts_dictionary(piece)) {
        push(&mut dictionaries, pieces.vectors[piece].dictionary())?;
    }
    let key = SortKey { is_descending: false, has_nulls_first: false, pieces: Pieces::new(dictionaries)? };
    let job = SortJob { row_count: key.pieces.row_count(), limit: usize::MAX, keys: vec![key] };
    let (entries, mut ranks) = (&job.keys[0].pieces, filled(job.row_count, 0)?);
    let (mut rank, mut previous) = (0, &[][..]);
    for number in Sorter::run(&job)? {
        let (piece, slot) = entries.locate(number);
        let entry = identity_of(entries.first().order, entries.vectors[piece].entry(slot));
        rank += u32::from(entry != previous);
        (ranks[number as usize], previous) = (rank, entry);
    }
    Ok(ranks)
}

/// Where entries repeat, they are sorted once, and the rows by their ranks. Otherwise the result is empty.
fn rank_rows(pieces: &Pieces) -> Result<Vec<u32>> {
    let entries = EntryNumbers::new(pieces)?;
    if !pieces.all_have_indices() || entries.count > pieces.row_count() {
        return Ok(Vec::new());
    }
    let (rank_of_entry, mut ranks) = (rank_entries(pieces)?, filled(pieces.row_count(), 0)?);
    for (piece, &vector) in pieces.vectors.iter().enumerate() {
        let (from, to) = (&rank_of_entry[entries.firsts[piece]..], &mut ranks[pieces.starts[piece]..]);
        vector.for_each_present(0, vector.count, |slot| to[slot] = from[vector.entry_of(slot)]);
    }
    Ok(ranks)
}

pub fn sort(job: SortJob) -> Result<Vec<u32>> {
    require(job.row_count < NO_ROW as usize, Fault::BadJob)?;
    let mut ranks = Vec::new();
    for SortKey { pieces, .. } in &job.keys {
        pieces.check_alike()?;
        require(pieces.row_count() == job.row_count, Fault::BadJob)?;
        push(&mut ranks, rank_rows(pieces)?)?;
    }
    // A new binding, since the pieces will borrow from the ranks.
    let mut job = job;
    for (SortKey { pieces, .. }, ranks) in job.keys.iter_mut().zip(&ranks).filter(|(_, ranks)| !ranks.is_empty()) {
        for (vector, &start) in pieces.vectors.iter_mut().zip(&pieces.starts) {
            let bytes = bytemuck::cast_slice(&ranks[start..]);
            *vector = Vector { order: Order::Unsigned, width: 4, bytes, offsets: None, indices: None, ..*vector };
        }
    }
    Sorter::run(&job)
}
