//! The contract of ts/backend/query-contract.ts, which documents each field.

use std::ops::Range;

use super::push;
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::bits::read_bits;
use crate::kernels::job::{Order, Word, from_word};
use crate::simd::load;

pub const NO_ROW: u32 = u32::MAX;
pub const WIDE_SUM_BYTES: usize = 40;
pub const PARTITION_BITS: u32 = 4;

/// A request cannot change while it runs, so `check` vouches for every offset and for the index of every value.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub count: usize,
    pub order: Order,
    pub width: usize,
    pub bytes: &'a [u8],
    pub offsets: Option<&'a [Word]>,
    pub indices: Option<Indices<'a>>,
    pub validity: Option<&'a [u8]>,
}

#[derive(Clone, Copy)]
pub struct Indices<'a> {
    pub width: usize,
    pub bytes: &'a [u8],
    /// The positions of the dictionary's bytes and offsets among the buffers of the request.
    pub dictionary: [usize; 2],
}

impl<'a> Vector<'a> {
    /// `before` has passed already, so a dictionary that it shares is not checked again.
    pub fn check(&self, before: Option<&Self>) -> Result {
        let suits_order = match self.order {
            Order::Signed | Order::Unsigned => matches!(self.width, 1 | 2 | 4 | 8),
            Order::Float => matches!(self.width, 2 | 4 | 8),
            Order::Int96 => self.width == 12,
            Order::Bytes | Order::Decimal => true,
        };
        require(suits_order && self.validity.is_none_or(|bits| bits.len() >= self.count.div_ceil(8)), Fault::BadJob)?;
        let has_items = |bytes: &[u8], width| self.count.checked_mul(width).is_some_and(|size| size <= bytes.len());
        let Some(offsets) = self.offsets else {
            return require(self.indices.is_none() && has_items(self.bytes, self.width), Fault::BadJob);
        };
        require(self.width == 0 && !offsets.is_empty() && self.entry_count() < offsets.len(), Fault::BadJob)?;
        if !before.is_some_and(|before| self.shares_dictionary(before)) {
            let offsets = &offsets[..=self.entry_count()];
            let start = |word: &Word| u32::from_le_bytes(*word).wrapping_sub(u32::from_le_bytes(offsets[0]));
            let ascend = offsets.iter().zip(&offsets[1..]).fold(true, |all, (a, b)| all & (start(a) <= start(b)));
            require(ascend && start(&offsets[offsets.len() - 1]) as usize <= self.bytes.len(), Fault::BadJob)?;
        }
        let Some(indices) = self.indices else { return Ok(()) };
        require(matches!(indices.width, 1 | 2 | 4) && has_items(indices.bytes, indices.width), Fault::BadJob)?;
        // The index of a null may be anything, but seldom is.
        let is_entry = |slot| !self.is_present(slot) || self.entry_of(slot) < self.entry_count();
        require(indices.greatest(self.count) < self.entry_count() || (0..self.count).all(is_entry), Fault::BadJob)
    }

    pub fn holds_numbers(&self) -> bool {
        matches!(self.order, Order::Signed | Order::Unsigned | Order::Float)
    }

    pub fn holds_bytes(&self) -> bool {
        matches!(self.order, Order::Bytes | Order::Decimal)
    }

    pub fn entry_count(&self) -> usize {
        self.indices.and(self.offsets).map_or(self.count, |offsets| offsets.len() - 1)
    }

    #[inline(always)]
    pub fn is_present(&self, slot: usize) -> bool {
        self.validity.is_none_or(|bits| bits[slot / 8] >> (slot % 8) & 1 != 0)
    }

    pub fn shares_dictionary(&self, other: &Self) -> bool {
        self.indices.zip(other.indices).is_some_and(|(a, b)| a.dictionary == b.dictionary)
    }

    #[inline(always)]
    pub fn entry_of(&self, slot: usize) -> usize {
        match self.indices {
            None => slot,
            Some(Indices { width: 1, bytes, .. }) => bytes[slot].into(),
            Some(Indices { width: 2, bytes, .. }) => load::<u16>(bytes, 2 * slot).into(),
            Some(Indices { bytes, .. }) => load::<u32>(bytes, 4 * slot) as usize,
        }
    }

    /// Where an entry lies in `bytes`.
    #[inline(always)]
    pub fn range_of(&self, entry: usize) -> Range<usize> {
        let Some(offsets) = self.offsets else { return entry * self.width..(entry + 1) * self.width };
        let start = |index: usize| (from_word(offsets[index]) as u32).wrapping_sub(from_word(offsets[0]) as u32);
        start(entry) as usize..start(entry + 1) as usize
    }

    #[inline(always)]
    pub fn entry(&self, entry: usize) -> &'a [u8] {
        &self.bytes[self.range_of(entry)]
    }

    /// For a slot that is not null.
    #[inline(always)]
    pub fn value(&self, slot: usize) -> &'a [u8] {
        self.entry(self.entry_of(slot))
    }

    /// The entries as slots of their own.
    pub fn dictionary(&self) -> Self {
        Self { count: self.entry_count(), indices: None, validity: None, ..*self }
    }

    /// Calls `visit(i)` for each `i` below `count` whose slot `first + i` is not null.
    #[inline(always)]
    pub fn for_each_present(&self, first: usize, count: usize, mut visit: impl FnMut(usize)) {
        let Some(bits) = self.validity else { return (0..count).for_each(visit) };
        for at in (0..count).step_by(64) {
            let mut rest = read_bits(bits, (first + at) as u64, 64.min(count - at));
            while rest != 0 {
                visit(at + rest.trailing_zeros() as usize);
                rest &= rest - 1;
            }
        }
    }
}

impl Indices<'_> {
    fn greatest(&self, count: usize) -> usize {
        let bytes = &self.bytes[..count * self.width];
        match self.width {
            1 => bytes.iter().copied().fold(0, u8::max).into(),
            2 => bytes.as_chunks().0.iter().map(|&index| u16::from_le_bytes(index)).fold(0, u16::max).into(),
            _ => bytes.as_chunks().0.iter().map(|&index| from_word(index)).fold(0, usize::max),
        }
    }
}

/// Finds the piece that holds a row.
pub struct Pieces<'a> {
    pub vectors: Vec<Vector<'a>>,
    /// The first row of each piece, and then the number of rows.
    pub starts: Vec<usize>,
    first_piece_of_stretch: Vec<usize>,
    stretch_bits: u32,
}

impl<'a> Pieces<'a> {
    pub fn new(vectors: Vec<Vector<'a>>) -> Result<Self> {
        let (mut starts, mut row_count) = (vec![0], 0usize);
        for vector in &vectors {
            row_count = row_count.saturating_add(vector.count);
            push(&mut starts, row_count)?;
        }
        require(!vectors.is_empty() && row_count < NO_ROW as usize, Fault::BadJob)?;
        // So many stretches that few have the end of a piece in them, since passing one is a mispredicted branch.
        let stretch_bits = (row_count / 64 / vectors.len()).checked_ilog2().map_or(0, |bits| bits + 1);
        let (mut first_piece_of_stretch, mut piece) = (Vec::new(), 0);
        for row in (0..row_count).step_by(1 << stretch_bits) {
            while row >= starts[piece + 1] {
                piece += 1;
            }
            push(&mut first_piece_of_stretch, piece)?;
        }
        Ok(Self { vectors, starts, first_piece_of_stretch, stretch_bits })
    }

    pub fn first(&self) -> &Vector<'a> {
        &self.vectors[0]
    }

    pub fn row_count(&self) -> usize {
        self.starts[self.vectors.len()]
    }

    pub fn has_validity(&self) -> bool {
        self.vectors.iter().any(|vector| vector.validity.is_some())
    }

    pub fn all_have_indices(&self) -> bool {
        self.vectors.iter().all(|vector| vector.indices.is_some())
    }

    /// Refuses pieces that differ in order or width, or in having offsets.
    pub fn check_alike(&self) -> Result {
        let shape_of = |vector: &Vector| (vector.order, vector.width, vector.offsets.is_some());
        require(self.vectors.iter().all(|vector| shape_of(vector) == shape_of(self.first())), Fault::BadJob)
    }

    /// The piece and the slot of a row that is below `row_count`.
    #[inline(always)]
    pub fn locate(&self, row: u32) -> (usize, usize) {
        let row = row as usize;
        let mut piece = self.first_piece_of_stretch[row >> self.stretch_bits];
        while row >= self.starts[piece + 1] {
            piece += 1;
        }
        (piece, row - self.starts[piece])
    }

    /// Each run of the ascending `rows` that lies in one piece: that piece, its first row, and the run's place.
    pub fn runs_of(&self, rows: &[u32]) -> impl Iterator<Item = (&Vector<'a>, usize, Range<usize>)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (begin, (piece, _)) = (end, self.locate(*rows.get(end)?));
            end += rows[begin..].partition_point(|&row| (row as usize) < self.starts[piece + 1]);
            Some((&self.vectors[piece], self.starts[piece], begin..end))
        })
    }

    /// Whether the piece has a dictionary that the one before it does not have.
    pub fn starts_dictionary(&self, piece: usize) -> bool {
        let vector = &self.vectors[piece];
        vector.indices.is_some() && (piece == 0 || !vector.shares_dictionary(&self.vectors[piece - 1]))
    }
}

/// Numbers the entries of all the dictionaries of some pieces.
pub struct EntryNumbers {
    /// The number of each piece's entry 0.
    pub firsts: Vec<usize>,
    pub count: usize,
}

impl EntryNumbers {
    pub fn new(pieces: &Pieces) -> Result<Self> {
        let (mut firsts, mut first, mut count) = (Vec::new(), 0, 0usize);
        for (piece, vector) in pieces.vectors.iter().enumerate() {
            if pieces.starts_dictionary(piece) {
                (first, count) = (count, count.saturating_add(vector.entry_count()));
            }
            push(&mut firsts, first)?;
        }
        Ok(Self { firsts, count })
    }
}

pub struct OwnedVector {
    pub count: usize,
    pub order: Order,
    pub width: usize,
    pub bytes: Buffer,
    pub offsets: Option<Buffer>,
    pub indices: Option<Buffer>,
    pub validity: Option<Buffer>,
}

impl OwnedVector {
    pub fn of_items(count: usize, order: Order, width: usize, bytes: Buffer) -> Self {
        Self { count, order, width, bytes, offsets: None, indices: None, validity: None }
    }
}

/// Room for `count` items of `width` bytes, with any content.
#[inline(never)]
pub fn buffer_for(count: usize, width: usize) -> Result<Buffer> {
    let mut buffer = Buffer::default();
    buffer.extend(count.saturating_mul(width))?;
    Ok(buffer)
}

#[inline(never)]
pub fn zeros_for(count: usize, width: usize) -> Result<Buffer> {
    let mut buffer = buffer_for(count, width)?;
    buffer.fill(0);
    Ok(buffer)
}

/// A bit for each item, or None if `is_present` holds for all.
#[inline(always)]
pub fn validity_of(items: &[u32], is_present: impl Fn(u32) -> bool) -> Result<Option<Buffer>> {
    let (mut bitmap, mut present_count) = (buffer_for(items.len().div_ceil(8), 1)?, 0);
    for (byte, eight) in bitmap.iter_mut().zip(items.chunks(8)) {
        *byte = eight.iter().rev().fold(0, |bits, &item| bits << 1 | u8::from(is_present(item)));
        present_count += byte.count_ones() as usize;
    }
    Ok((present_count < items.len()).then_some(bitmap))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Count,
    Sum,
    Min,
    Max,
}

pub struct GroupJob<'a> {
    pub row_counts: Vec<usize>,
    pub keys: Vec<Pieces<'a>>,
    pub values: Vec<(Reduction, Pieces<'a>)>,
    pub most_unsplit: usize,
    /// Of the hash tables, so that no data collides every time. The result does not depend on it.
    pub seed: u64,
}

pub struct Groups {
    pub count: usize,
    /// The keys, then the values.
    pub vectors: Vec<OwnedVector>,
}

pub struct SortKey<'a> {
    pub is_descending: bool,
    pub has_nulls_first: bool,
    pub pieces: Pieces<'a>,
}

pub struct SortJob<'a> {
    pub row_count: usize,
    pub limit: usize,
    pub keys: Vec<SortKey<'a>>,
}
