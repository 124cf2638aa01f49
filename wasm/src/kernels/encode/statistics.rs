//! The bounds of pages, and the Bloom filter of a chunk.

use std::iter::repeat_n;
use std::ops::Range;

use xxhash_rust::xxh64::xxh64;

use super::dictionary::Dictionary;
use super::job::{Ordering, Values};
use super::try_collect;
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::compare::{decimal_at_or_below, half_to_double, moment_of};
use crate::kernels::job::{MAX_OFFSET, Order};

const NO_POSITION: u32 = u32::MAX;
/// Sorting the distinct values pays once each is picked this often.
const MIN_PICKS_TO_RANK: usize = 16;
const BLOCK_BYTES: usize = 32;
const SALTS: [u32; 8] =
    [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

/// The positions of a least and a greatest value, and the number of NaNs.
pub type Bounds = [u32; 3];

pub const NO_BOUNDS: Bounds = [NO_POSITION, NO_POSITION, 0];

/// `key_at` gives None for a NaN.
#[inline(always)]
fn scan<K: Copy>(picks: &[u32], key_at: impl Fn(u32) -> Option<K>, is_below: impl Fn(&K, &K) -> bool) -> Bounds {
    let Some((first, key)) = picks.iter().find_map(|&position| Some((position, key_at(position)?))) else {
        return [NO_POSITION, NO_POSITION, picks.len() as u32];
    };
    let (mut min, mut max, mut least, mut greatest, mut nan_count) = (first, first, key, key, 0);
    for &position in picks {
        match key_at(position) {
            None => nan_count += 1,
            Some(key) if is_below(&key, &least) => (min, least) = (position, key),
            Some(key) if is_below(&greatest, &key) => (max, greatest) = (position, key),
            Some(_) => {}
        }
    }
    [min, max, nan_count]
}

#[inline(always)]
fn scan_floats(picks: &[u32], number_at: impl Fn(u32) -> f64) -> Bounds {
    scan(picks, |position| Some(number_at(position)).filter(|number| !number.is_nan()), f64::lt)
}

/// For the orders that are not of numbers.
fn compare(order: Order, a: &[u8], b: &[u8]) -> std::cmp::Ordering {
    match order {
        Order::Decimal => decimal_at_or_below(b, a).cmp(&decimal_at_or_below(a, b)),
        Order::Int96 => moment_of(a).cmp(&moment_of(b)),
        _ => a.cmp(b),
    }
}

pub struct BoundsFinder<'a> {
    values: Values<'a>,
    ordering: Ordering,
    picks: &'a [u32],
    dictionary: Option<&'a Dictionary>,
    /// Of each entry of the dictionary, or without one of each value.
    ranks: Option<Vec<u32>>,
}

impl<'a> BoundsFinder<'a> {
    pub fn new(
        values: Values<'a>,
        ordering: Ordering,
        picks: &'a [u32],
        dictionary: Option<&'a Dictionary>,
    ) -> Result<Self> {
        let suits = match (ordering.order, values.width) {
            (Order::Signed | Order::Unsigned, Some(width @ (1 | 4 | 8))) => {
                (1..=8 * width).contains(&ordering.bit_width)
            }
            (Order::Float, Some(width @ (2 | 4 | 8))) => ordering.bit_width == 8 * width,
            (Order::Int96, Some(12)) | (Order::Bytes | Order::Decimal, _) => true,
            _ => false,
        };
        require(suits, Fault::BadJob)?;
        let mut finder = Self { values, ordering, picks, dictionary, ranks: None };
        let count = dictionary.map_or(values.count, |dictionary| dictionary.entries.len());
        let is_costly = matches!(ordering.order, Order::Bytes | Order::Decimal | Order::Int96);
        if is_costly && count <= picks.len() / MIN_PICKS_TO_RANK {
            finder.ranks = Some(finder.rank(count)?);
        }
        Ok(finder)
    }

    fn position_of(&self, ranked: u32) -> u32 {
        self.dictionary.map_or(ranked, |dictionary| dictionary.entries[ranked as usize])
    }

    fn rank(&self, count: usize) -> Result<Vec<u32>> {
        let value_of = |ranked| self.values.at(self.position_of(ranked));
        let mut sorted = try_collect(0..count as u32)?;
        sorted.sort_unstable_by(|&a, &b| compare(self.ordering.order, value_of(a), value_of(b)));
        let mut ranks = try_collect(repeat_n(0, count))?;
        for (rank, &ranked) in sorted.iter().enumerate() {
            ranks[ranked as usize] = rank as u32;
        }
        Ok(ranks)
    }

    #[inline(always)]
    fn scan_integers(&self, picks: &[u32], stored_at: impl Fn(u32) -> u64) -> Bounds {
        let (spare_bits, sign) = (64 - self.ordering.bit_width, u64::from(self.ordering.order == Order::Signed) << 63);
        scan(picks, |position| Some((stored_at(position) << spare_bits) ^ sign), u64::lt)
    }

    /// `page` is a range of the picks.
    pub fn find(&self, page: Range<usize>) -> Bounds {
        if let Some(ranks) = self.ranks.as_ref().filter(|_| !page.is_empty()) {
            let ranked = &self.dictionary.map_or(self.picks, |dictionary| &dictionary.indices)[page];
            let [min, max, _] = scan(ranked, |ranked| Some(ranks[ranked as usize]), u32::lt);
            return [self.position_of(min), self.position_of(max), 0];
        }
        let (values, picks) = (self.values, &self.picks[page]);
        match (self.ordering.order, values.width) {
            (Order::Signed | Order::Unsigned, Some(1)) => {
                self.scan_integers(picks, |at| u8::from_le_bytes(values.item(at)).into())
            }
            (Order::Signed | Order::Unsigned, Some(4)) => {
                self.scan_integers(picks, |at| u32::from_le_bytes(values.item(at)).into())
            }
            (Order::Signed | Order::Unsigned, _) => self.scan_integers(picks, |at| u64::from_le_bytes(values.item(at))),
            (Order::Float, Some(2)) => scan_floats(picks, |at| half_to_double(u16::from_le_bytes(values.item(at)))),
            (Order::Float, Some(4)) => scan_floats(picks, |at| f32::from_le_bytes(values.item(at)).into()),
            (Order::Float, _) => scan_floats(picks, |at| f64::from_le_bytes(values.item(at))),
            (order, _) => scan(picks, |at| Some(values.at(at)), |a, b| compare(order, a, b).is_lt()),
        }
    }
}

/// Empty for 0 blocks.
pub fn build_bloom_filter(values: Values, picks: &[u32], block_count: usize) -> Result<Buffer> {
    let mut filter = Buffer::default();
    if block_count == 0 {
        return Ok(filter);
    }
    require(block_count <= MAX_OFFSET / BLOCK_BYTES, Fault::TooLarge)?;
    filter.extend(block_count * BLOCK_BYTES)?.fill(0);
    let blocks = filter.as_chunks_mut::<BLOCK_BYTES>().0;
    let mut is_hashed = try_collect(repeat_n(false, values.count))?;
    for &position in picks {
        if std::mem::replace(&mut is_hashed[position as usize], true) {
            continue;
        }
        let hash = xxh64(values.at(position), 0);
        let block = &mut blocks[(((hash >> 32) * block_count as u64) >> 32) as usize];
        for (word, salt) in block.as_chunks_mut().0.iter_mut().zip(SALTS) {
            *word = (u32::from_le_bytes(*word) | 1 << ((hash as u32).wrapping_mul(salt) >> 27)).to_le_bytes();
        }
    }
    Ok(filter)
}
