//! Tests values against a job's predicate.

use super::job::{MAX_OFFSET, Order, Predicate, ValuesView, from_word};
use super::values::{AnyDecoder, ValueBuilder, ValueDecoder};
use crate::fault::{Fault, Result, require};

const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000;

/// `width` is None for byte arrays.
pub fn check_predicate(predicate: &Predicate, width: Option<usize>) -> Result {
    let Predicate { order, bit_width, cuts, .. } = *predicate;
    require(cuts.count < cuts.offsets.len(), Fault::BadJob)?;
    let mut shortest = usize::MAX;
    for index in 0..cuts.count {
        shortest = shortest.min(byte_array_at(&cuts, index)?.len());
    }
    let cuts_have = |size: usize| shortest >= size && cuts.bytes.len() == cuts.count.saturating_mul(size);
    let suits = match (order, width) {
        (Order::Signed | Order::Unsigned, Some(width @ (1 | 4 | 8))) => {
            cuts_have(8) && (1..=8 * width).contains(&bit_width)
        }
        (Order::Float, Some(2 | 4 | 8)) => cuts_have(8),
        (Order::Int96, Some(12)) => cuts_have(16),
        (Order::Bytes | Order::Decimal, _) => width != Some(0),
        _ => false,
    };
    require(suits, Fault::BadJob)
}

fn byte_array_at<'a>(values: &ValuesView<'a>, index: usize) -> Result<&'a [u8]> {
    values.bytes.get(from_word(values.offsets[index])..from_word(values.offsets[index + 1])).ok_or(Fault::BadJob)
}

/// Both are extended by their signs to one length.
pub fn decimal_at_or_below(a: &[u8], b: &[u8]) -> bool {
    let sign_of = |bytes: &[u8]| if bytes.first() >= Some(&0x80) { 0xff } else { 0 };
    if sign_of(a) != sign_of(b) {
        return sign_of(a) != 0;
    }
    let byte_of = |bytes: &[u8], left: usize| bytes.len().checked_sub(left).map_or(sign_of(bytes), |at| bytes[at]);
    let mut pairs = (1..=a.len().max(b.len())).rev().map(|left| (byte_of(a, left), byte_of(b, left)));
    pairs.find(|(a, b)| a != b).is_none_or(|(a, b)| a < b)
}

pub fn half_to_double(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, u64::from(bits & 1023));
    let size = match exponent {
        0 => fraction as f64 / (1 << 24) as f64,
        31 => f64::from_bits(0x7ff << 52 | fraction << 42),
        _ => f64::from_bits((u64::from(exponent) + 1023 - 15) << 52 | fraction << 42),
    };
    if bits >= 0x8000 { -size } else { size }
}

fn int64_at(bytes: &[u8], at: usize) -> i64 {
    bytes[at..].first_chunk().map_or(0, |word| i64::from_le_bytes(*word))
}

/// The Julian day, then nanoseconds within it.
pub fn moment_of(item: &[u8]) -> (i64, i64) {
    let (nanoseconds, day) = (int64_at(item, 0), int64_at(item, 4) >> 32);
    (day + nanoseconds.div_euclid(NANOSECONDS_PER_DAY), nanoseconds.rem_euclid(NANOSECONDS_PER_DAY))
}

impl Predicate<'_> {
    /// `is_at_or_below` tells that of a cut and the value.
    #[inline(always)]
    fn holds(&self, mut is_at_or_below: impl FnMut(usize) -> bool) -> u8 {
        let (mut low, mut high) = (0, self.cuts.count);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if is_at_or_below(middle) { (middle + 1, high) } else { (low, middle) };
        }
        u8::from(self.starts_inside) ^ (low & 1) as u8
    }

    #[inline(always)]
    fn holds_integer(&self, stored: u64) -> u8 {
        let (cuts, spare) = (self.cuts.bytes.as_chunks().0, 64 - self.bit_width);
        if self.order == Order::Signed {
            self.holds(|cut| i64::from_le_bytes(cuts[cut]) <= (stored << spare) as i64 >> spare)
        } else {
            self.holds(|cut| u64::from_le_bytes(cuts[cut]) <= stored << spare >> spare)
        }
    }

    #[inline(always)]
    fn holds_float(&self, value: f64) -> u8 {
        let cuts = self.cuts.bytes.as_chunks().0;
        if value.is_nan() { self.matches_nan.into() } else { self.holds(|cut| f64::from_le_bytes(cuts[cut]) <= value) }
    }

    fn holds_bytes(&self, value: &[u8]) -> u8 {
        let cuts = self.cuts.bytes;
        self.holds(|cut| match (self.order, byte_array_at(&self.cuts, cut).unwrap_or_default()) {
            (Order::Int96, _) => (int64_at(cuts, 16 * cut), int64_at(cuts, 16 * cut + 8)) <= moment_of(value),
            (Order::Decimal, cut) => decimal_at_or_below(cut, value),
            (_, cut) => cut <= value,
        })
    }
}

#[inline(always)]
fn match_items<const WIDTH: usize>(items: &[u8], flags: &mut [u8], holds: impl Fn([u8; WIDTH]) -> u8) {
    for (flag, item) in flags.iter_mut().zip(items.as_chunks().0) {
        *flag = holds(*item);
    }
}

/// Appends a byte for each of `values`: 1 if it is in the set. `check_predicate` has passed for `width`.
#[inline(never)]
pub fn match_values(set: &Predicate, values: ValuesView, width: Option<usize>, out: &mut ValueBuilder) -> Result {
    let (items, flags) = (values.bytes, &mut out.extend_items(values.count)?[..values.count]);
    match (set.order, width) {
        (Order::Signed | Order::Unsigned, Some(1)) => {
            match_items(items, flags, |[item]| set.holds_integer(item.into()))
        }
        (Order::Signed | Order::Unsigned, Some(4)) => {
            match_items(items, flags, |item| set.holds_integer(u32::from_le_bytes(item).into()))
        }
        (Order::Signed | Order::Unsigned, _) => {
            match_items(items, flags, |item| set.holds_integer(u64::from_le_bytes(item)))
        }
        (Order::Float, Some(2)) => {
            match_items(items, flags, |item| set.holds_float(half_to_double(u16::from_le_bytes(item))))
        }
        (Order::Float, Some(4)) => match_items(items, flags, |item| set.holds_float(f32::from_le_bytes(item).into())),
        (Order::Float, _) => match_items(items, flags, |item| set.holds_float(f64::from_le_bytes(item))),
        _ => {
            for (index, flag) in flags.iter_mut().enumerate() {
                let value =
                    width.map_or_else(|| byte_array_at(&values, index), |width| Ok(&items[index * width..][..width]));
                *flag = set.holds_bytes(value?);
            }
        }
    }
    Ok(())
}

struct MatchingDecoder<'a> {
    values: AnyDecoder<'a>,
    block: ValueBuilder,
    predicate: &'a Predicate<'a>,
    step: usize,
}

impl ValueDecoder for MatchingDecoder<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        for start in (0..count).step_by(self.step) {
            self.block.clear();
            self.values.read(self.step.min(count - start), &mut self.block)?;
            match_values(self.predicate, self.block.view(), self.block.width(), out)?;
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        self.values.skip(count)
    }

    fn suits(&self, value_count: usize) -> bool {
        self.values.suits(value_count)
    }
}

/// Reads a page's values, at most `step` at a time, and gives their flags.
pub fn open_matching<'a>(
    values: AnyDecoder<'a>,
    width: Option<usize>,
    predicate: &'a Predicate,
    step: usize,
) -> Result<AnyDecoder<'a>> {
    Ok(Box::new(MatchingDecoder { values, block: ValueBuilder::new(width, MAX_OFFSET)?, predicate, step }))
}
