//! Copies the values of some rows into a vector of their own.

use super::job::{EntryNumbers, NO_ROW, OwnedVector, Pieces, Vector, buffer_for, validity_of, zeros_for};
use super::{filled, push};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::job::MAX_OFFSET;

/// A value of up to so many bytes is copied with what follows it, since `memory.copy` leaves WebAssembly.
const SHORT_VALUE: usize = 32;

/// A byte array, as its length and all that its vector holds from its start on.
#[derive(Clone, Copy, Default)]
struct Source<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Source<'a> {
    #[inline(always)]
    fn of(vector: &Vector<'a>, entry: usize) -> Self {
        let range = vector.range_of(entry);
        Self { rest: &vector.bytes[range.start..], size: range.len() }
    }
}

/// The position among `rows`, the piece and the slot of each that is not null.
#[inline(always)]
fn values_of(pieces: &Pieces, rows: &[u32]) -> impl Iterator<Item = (usize, usize, usize)> {
    rows.iter().enumerate().filter_map(|(at, &row)| {
        let (piece, slot) = (row != NO_ROW).then(|| pieces.locate(row))?;
        pieces.vectors[piece].is_present(slot).then_some((at, piece, slot))
    })
}

/// A WIDTH of 0 stands for any other.
fn gather_items<const WIDTH: usize>(pieces: &Pieces, rows: &[u32], out: &mut OwnedVector) -> Result {
    let width = if WIDTH > 0 { WIDTH } else { out.width };
    out.bytes = if out.validity.is_some() { zeros_for(rows.len(), width) } else { buffer_for(rows.len(), width) }?;
    let items = &mut out.bytes[..];
    for (at, piece, slot) in values_of(pieces, rows) {
        items[at * width..][..width].copy_from_slice(&pieces.vectors[piece].bytes[slot * width..][..width]);
    }
    Ok(())
}

fn join_byte_arrays(values: &[Source], out: &mut OwnedVector) -> Result {
    let size = values.iter().map(|value| value.size as u64).sum::<u64>();
    require(size <= MAX_OFFSET as u64, Fault::TooLarge)?;
    let offsets = out.offsets.insert(zeros_for(values.len() + 1, 4)?).as_chunks_mut().0;
    let (bytes, mut at) = (out.bytes.extend(size as usize)?, 0);
    for (value, end) in values.iter().zip(&mut offsets[1..]) {
        match value.rest.first_chunk::<SHORT_VALUE>() {
            // The padding of the buffer takes what is too much.
            Some(window) if value.size <= SHORT_VALUE => bytes[at..][..SHORT_VALUE].copy_from_slice(window),
            _ => copy_long(&mut bytes[at..], &value.rest[..value.size]),
        }
        at += value.size;
        *end = (at as u32).to_le_bytes();
    }
    Ok(())
}

/// Not inlined, or the compiler would merge it with the copy of a short value.
#[inline(never)]
fn copy_long(out: &mut [u8], value: &[u8]) {
    out[..value.len()].copy_from_slice(value);
}

fn gather_byte_arrays(pieces: &Pieces, rows: &[u32], out: &mut OwnedVector) -> Result {
    let mut values = filled(rows.len(), Source::default())?;
    for (at, piece, slot) in values_of(pieces, rows) {
        let vector = &pieces.vectors[piece];
        values[at] = Source::of(vector, vector.entry_of(slot));
    }
    join_byte_arrays(&values, out)
}

fn gather_entries(pieces: &Pieces, rows: &[u32], out: &mut OwnedVector) -> Result {
    let numbers = EntryNumbers::new(pieces)?;
    let (mut index_of_entry, mut used) = (filled(numbers.count, NO_ROW)?, Vec::new());
    let indices = out.indices.insert(zeros_for(rows.len(), 4)?).as_chunks_mut().0;
    for (at, piece, slot) in values_of(pieces, rows) {
        let entry = pieces.vectors[piece].entry_of(slot);
        let index = &mut index_of_entry[numbers.firsts[piece] + entry];
        if *index == NO_ROW {
            *index = used.len() as u32;
            push(&mut used, Source::of(&pieces.vectors[piece], entry))?;
        }
        indices[at] = index.to_le_bytes();
    }
    join_byte_arrays(&used, out)
}

/// Each of `rows` is a row of the pieces, or NO_ROW.
pub fn gather(pieces: &Pieces, rows: &[u32]) -> Result<OwnedVector> {
    pieces.check_alike()?;
    let first = pieces.first();
    let mut out = OwnedVector::of_items(rows.len(), first.order, first.width, Buffer::default());
    if pieces.has_validity() || rows.contains(&NO_ROW) {
        let is_present = |(piece, slot): (usize, usize)| pieces.vectors[piece].is_present(slot);
        out.validity = validity_of(rows, |row| row != NO_ROW && is_present(pieces.locate(row)))?;
    }
    let gather_values = match first.width {
        _ if pieces.all_have_indices() => gather_entries,
        _ if first.offsets.is_some() => gather_byte_arrays,
        1 => gather_items::<1>,
        2 => gather_items::<2>,
        4 => gather_items::<4>,
        8 => gather_items::<8>,
        16 => gather_items::<16>,
        _ => gather_items::<0>,
    };
    gather_values(pieces, rows, &mut out)?;
    Ok(out)
}
