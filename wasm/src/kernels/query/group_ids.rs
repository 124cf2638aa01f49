//! Numbers groups in the order of their first rows. The digits of a row's keys make one word, and words are numbered.

use super::index_table::IndexTable;
use super::job::{EntryNumbers, Pieces};
use super::numbering::Numbering;
use super::words::{Slots, identity_of, read_words};
use super::{filled, push};
use crate::fault::Result;
use crate::kernels::bits::BLOCK_SIZE;
use crate::kernels::job::Order;

const NULL_DIGIT: u32 = 0;

/// Gives each row a digit, which is equal just where the values of a key are.
trait Digits {
    /// Above every digit, and at most 2^32.
    fn base(&self) -> u64;
    /// `spare` has a word for each digit.
    fn read(&mut self, piece: usize, first: usize, digits: &mut [u32], spare: &mut [u64]) -> Result;
}

/// Of one word of each value: its distance from the least where that is small, and otherwise its number.
struct WordDigits<'a> {
    pieces: &'a Pieces<'a>,
    depth: usize,
    least: u64,
    base: u64,
    numbering: Option<Numbering>,
}

impl<'a> WordDigits<'a> {
    fn new(pieces: &'a Pieces<'a>, depth: usize, seed: u64, spare: &mut [u64]) -> Result<Self> {
        let (mut least, mut greatest) = (u64::MAX, 0);
        for vector in &pieces.vectors {
            for first in (0..vector.count).step_by(BLOCK_SIZE) {
                let words = &mut spare[..BLOCK_SIZE.min(vector.count - first)];
                read_words(vector, depth, Slots::From(first), words);
                vector.for_each_present(first, words.len(), |i| {
                    (least, greatest) = (least.min(words[i]), greatest.max(words[i]));
                });
            }
        }
        let (spread, row_count) = (greatest.saturating_sub(least), pieces.row_count());
        if spread < u64::from(u32::MAX) {
            return Ok(Self { pieces, depth, least, base: spread + 2, numbering: None });
        }
        let numbering = Some(Numbering::new(u64::MAX, row_count, seed)?);
        Ok(Self { pieces, depth, least, base: row_count as u64 + 1, numbering })
    }
}

impl Digits for WordDigits<'_> {
    fn base(&self) -> u64 {
        self.base
    }

    fn read(&mut self, piece: usize, first: usize, digits: &mut [u32], words: &mut [u64]) -> Result {
        let vector = &self.pieces.vectors[piece];
        read_words(vector, self.depth, Slots::From(first), words);
        if let Some(numbering) = &mut self.numbering {
            numbering.assign(words, digits)?;
            digits.iter_mut().for_each(|digit| *digit += 1);
        } else {
            // The word of a null may lie anywhere.
            let below = self.least.wrapping_sub(1);
            digits.iter_mut().zip(words).for_each(|(digit, word)| *digit = word.wrapping_sub(below) as u32);
        }
        if vector.validity.is_some() {
            for (slot, digit) in (first..).zip(digits) {
                *digit = if vector.is_present(slot) { *digit } else { NULL_DIGIT };
            }
        }
        Ok(())
    }
}

/// An entry of a dictionary is looked up once, when a row first has it.
struct BytesDigits<'a> {
    pieces: &'a Pieces<'a>,
    entries: EntryNumbers,
    digit_of_entry: Vec<u32>,
    table: IndexTable<&'a [u8]>,
}

impl<'a> BytesDigits<'a> {
    fn new(pieces: &'a Pieces<'a>, seed: u64) -> Result<Self> {
        let entries = EntryNumbers::new(pieces)?;
        Ok(Self { pieces, digit_of_entry: filled(entries.count, NULL_DIGIT)?, entries, table: IndexTable::new(seed) })
    }
}

#[inline(never)]
fn look_up<'a>(table: &mut IndexTable<&'a [u8]>, order: Order, value: &'a [u8]) -> u32 {
    1 + table.find_or_add(identity_of(order, value))
}

impl Digits for BytesDigits<'_> {
    fn base(&self) -> u64 {
        let entry_count = if self.pieces.all_have_indices() { self.entries.count } else { usize::MAX };
        self.pieces.row_count().min(entry_count) as u64 + 1
    }

    fn read(&mut self, piece: usize, first: usize, digits: &mut [u32], _: &mut [u64]) -> Result {
        let (vector, count, table) = (self.pieces.vectors[piece], digits.len(), &mut self.table);
        table.make_room(count.min(vector.entry_count()))?;
        if vector.validity.is_some() {
            digits.fill(NULL_DIGIT);
        }
        if vector.indices.is_none() {
            vector
                .for_each_present(first, count, |i| digits[i] = look_up(table, vector.order, vector.entry(first + i)));
            return Ok(());
        }
        let known = &mut self.digit_of_entry[self.entries.firsts[piece]..];
        vector.for_each_present(first, count, |i| {
            let entry = vector.entry_of(first + i);
            if known[entry] == NULL_DIGIT {
                known[entry] = look_up(table, vector.order, vector.entry(entry));
            }
            digits[i] = known[entry];
        });
        Ok(())
    }
}

struct Step<'a> {
    digits: Box<dyn Digits + 'a>,
    base: u64,
    /// Makes the words so far smaller, where another digit would not fit.
    before: Option<Numbering>,
}

pub struct GroupIds<'a> {
    steps: Vec<Step<'a>>,
    groups: Numbering,
    words: Vec<u64>,
    spare: Vec<u64>,
}

impl<'a> GroupIds<'a> {
    pub fn new(keys: &'a [Pieces<'a>], row_count: usize, seed: u64) -> Result<Self> {
        let (mut steps, mut word_count, mut spare) = (Vec::new(), 1u64, filled(BLOCK_SIZE, 0)?);
        for pieces in keys {
            pieces.check_alike()?;
            for depth in 0..if pieces.first().order == Order::Int96 { 2 } else { 1 } {
                let digits: Box<dyn Digits> = if pieces.first().holds_bytes() {
                    Box::new(BytesDigits::new(pieces, seed)?)
                } else {
                    Box::new(WordDigits::new(pieces, depth, seed, &mut spare)?)
                };
                let (base, mut before) = (digits.base(), None);
                if word_count > u64::MAX / base {
                    before = Some(Numbering::new(word_count - 1, row_count, seed)?);
                    word_count = row_count.max(1) as u64;
                }
                word_count *= base;
                push(&mut steps, Step { digits, base, before })?;
            }
        }
        let groups = Numbering::new(word_count - 1, row_count, seed)?;
        Ok(Self { steps, groups, words: filled(BLOCK_SIZE, 0)?, spare })
    }

    pub fn count(&self) -> usize {
        self.groups.count()
    }

    /// At most BLOCK_SIZE slots of one piece at a time, in the order of the rows.
    pub fn assign(&mut self, piece: usize, first: usize, ids: &mut [u32]) -> Result {
        let (words, spare) = (&mut self.words[..ids.len()], &mut self.spare[..ids.len()]);
        words.fill(0);
        for step in &mut self.steps {
            if let Some(before) = &mut step.before {
                before.assign(words, ids)?;
                words.iter_mut().zip(&*ids).for_each(|(word, &id)| *word = id.into());
            }
            step.digits.read(piece, first, ids, spare)?;
            let base = step.base;
            words.iter_mut().zip(&*ids).for_each(|(word, &digit)| *word = *word * base + u64::from(digit));
        }
        self.groups.assign(words, ids)
    }
}
