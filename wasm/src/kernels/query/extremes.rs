//! The least or the greatest value of each group.

use super::accumulator::{Accumulator, Block};
use super::gather::gather;
use super::job::{NO_ROW, OwnedVector, Pieces};
use super::words::{Slots, has_next_word, read_words};
use super::{filled, grow_to};
use crate::fault::Result;
use crate::kernels::compare::{decimal_at_or_below, moment_of};
use crate::kernels::job::Order;

/// The row of a group's best value, with its first word. Only where words tie are the values compared.
#[derive(Clone, Copy)]
struct Best {
    word: u64,
    row: u32,
}

pub struct Extreme<'a> {
    pieces: &'a Pieces<'a>,
    is_max: bool,
    bests: Vec<Best>,
}

impl<'a> Extreme<'a> {
    pub fn new(pieces: &'a Pieces<'a>, is_max: bool) -> Result<Self> {
        pieces.check_alike()?;
        Ok(Self { pieces, is_max, bests: Vec::new() })
    }
}

#[inline(never)]
fn is_below(pieces: &Pieces, row: u32, other: u32) -> bool {
    let [a, b] = [row, other].map(|row| pieces.locate(row)).map(|(piece, slot)| pieces.vectors[piece].value(slot));
    match pieces.first().order {
        _ if std::ptr::eq(a, b) => false,
        Order::Int96 => moment_of(a) < moment_of(b),
        Order::Decimal => !decimal_at_or_below(b, a),
        _ => a < b,
    }
}

impl Accumulator for Extreme<'_> {
    fn grow_to(&mut self, group_count: usize) -> Result {
        grow_to(&mut self.bests, group_count, Best { word: u64::MAX, row: NO_ROW })
    }

    fn add(&mut self, block: &Block, words: &mut [u64]) -> Result {
        let (pieces, is_max, bests) = (self.pieces, self.is_max, &mut self.bests[..]);
        let (vector, first_row) = (&pieces.vectors[block.piece], pieces.starts[block.piece] + block.first);
        read_words(vector, 0, Slots::From(block.first), words);
        let flip = if is_max { u64::MAX } else { 0 };
        vector.for_each_present(block.first, words.len(), |i| {
            let (best, word, row) = (&mut bests[block.ids[i] as usize], words[i] ^ flip, (first_row + i) as u32);
            let wins_tie = || {
                let (low, high) = if is_max { (best.row, row) } else { (row, best.row) };
                best.row == NO_ROW || has_next_word(vector.order, 0, words[i]) && is_below(pieces, low, high)
            };
            if word < best.word || word == best.word && wins_tie() {
                *best = Best { word, row };
            }
        });
        Ok(())
    }

    fn result(&self, groups: &[u32]) -> Result<OwnedVector> {
        let mut rows = filled(groups.len(), 0)?;
        rows.iter_mut().zip(groups).for_each(|(row, &group)| *row = self.bests[group as usize].row);
        gather(self.pieces, &rows)
    }
}
