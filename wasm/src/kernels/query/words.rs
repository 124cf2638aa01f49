//! Values as unsigned words that order as the values do. A number is one word. Other values have one for each depth.

use super::job::Vector;
use crate::kernels::compare::{half_to_double, moment_of};
use crate::kernels::job::Order;
use crate::simd::load;

const SIGN_BIT: u64 = 1 << 63;
const BYTES_PER_WORD: usize = 7;
/// In the lowest byte of a word, which otherwise counts the bytes that it holds.
const HAS_MORE: u64 = BYTES_PER_WORD as u64 + 1;

/// Which slots of a vector are read: one for each item of the output.
#[derive(Clone, Copy)]
pub enum Slots<'a> {
    From(usize),
    /// Rows, and the row of the vector's slot 0.
    Rows(&'a [u32], usize),
}

/// Without the bytes in front that only repeat its sign. No bytes at all are zero.
pub fn significant_bytes(mut decimal: &[u8]) -> &[u8] {
    while let [0, 0..0x80, ..] | [0xff, 0x80..=0xff, ..] = decimal {
        decimal = &decimal[1..];
    }
    if decimal.is_empty() { &[0] } else { decimal }
}

/// Bytes that are equal just where the values are, for BYTES and DECIMAL.
#[inline(always)]
pub fn identity_of(order: Order, value: &[u8]) -> &[u8] {
    if order == Order::Decimal { significant_bytes(value) } else { value }
}

/// The first 8 bytes as a little-endian number, with zeros for those that are missing.
#[inline(always)]
pub fn leading_bytes(bytes: &[u8]) -> u64 {
    let size = bytes.len();
    let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
    let four = |at: usize| u64::from(load::<u32>(bytes, at)) << (8 * at);
    match size {
        0 => 0,
        1..4 => byte(0) | byte(size / 2) | byte(size - 1),
        4..8 => four(0) | four(size - 4),
        _ => load(bytes, 0),
    }
}

#[inline(always)]
fn bytes_word(value: &[u8], depth: usize) -> u64 {
    let rest = value.get(depth * BYTES_PER_WORD..).unwrap_or_default();
    leading_bytes(rest).swap_bytes() & !0xff | HAS_MORE.min(rest.len() as u64)
}

/// The first word orders by sign and length, after which the bytes order as text does.
fn decimal_word(value: &[u8], depth: usize) -> u64 {
    let digits = significant_bytes(value);
    match depth {
        0 if digits[0] >= 0x80 => SIGN_BIT - digits.len() as u64,
        0 => SIGN_BIT + digits.len() as u64,
        _ => bytes_word(digits, depth - 1),
    }
}

#[inline(always)]
fn float_word(number: f64) -> u64 {
    // Adding 0 turns -0 into 0.
    let bits = (number + 0.0).to_bits();
    if number.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN_BIT) }
}

/// Whether values that share `word` at `depth`, and all the words before it, have another.
pub fn has_next_word(order: Order, depth: usize, word: u64) -> bool {
    match order {
        Order::Decimal | Order::Int96 if depth == 0 => true,
        Order::Bytes | Order::Decimal => word & 0xff == HAS_MORE,
        _ => false,
    }
}

#[inline(always)]
fn read_items<const WIDTH: usize>(bytes: &[u8], slots: Slots, out: &mut [u64], convert: impl Fn([u8; WIDTH]) -> u64) {
    let items = bytes.as_chunks().0;
    match slots {
        Slots::From(first) => out.iter_mut().zip(&items[first..]).for_each(|(word, &item)| *word = convert(item)),
        Slots::Rows(rows, start) => {
            out.iter_mut().zip(rows).for_each(|(word, &row)| *word = convert(items[row as usize - start]))
        }
    }
}

/// For a vector that holds numbers: integers extended to 64 bits, and floats as the bits of doubles.
#[inline(never)]
pub fn read_numbers(vector: &Vector, slots: Slots, out: &mut [u64]) {
    let bytes = vector.bytes;
    match (vector.order, vector.width) {
        (_, 8) => read_items(bytes, slots, out, u64::from_le_bytes),
        (Order::Float, 4) => read_items(bytes, slots, out, |item| f64::from(f32::from_le_bytes(item)).to_bits()),
        (Order::Float, _) => read_items(bytes, slots, out, |item| half_to_double(u16::from_le_bytes(item)).to_bits()),
        (Order::Signed, 4) => read_items(bytes, slots, out, |item| i32::from_le_bytes(item) as u64),
        (Order::Signed, 2) => read_items(bytes, slots, out, |item| i16::from_le_bytes(item) as u64),
        (Order::Signed, _) => read_items(bytes, slots, out, |item| i8::from_le_bytes(item) as u64),
        (_, 4) => read_items(bytes, slots, out, |item| u32::from_le_bytes(item).into()),
        (_, 2) => read_items(bytes, slots, out, |item| u16::from_le_bytes(item).into()),
        _ => read_items(bytes, slots, out, |[item]| item.into()),
    }
}

/// The word of a null has no meaning.
#[inline(never)]
pub fn read_words(vector: &Vector, depth: usize, slots: Slots, out: &mut [u64]) {
    if vector.holds_numbers() {
        read_numbers(vector, slots, out);
        match vector.order {
            Order::Signed => out.iter_mut().for_each(|word| *word ^= SIGN_BIT),
            Order::Float => out.iter_mut().for_each(|word| *word = float_word(f64::from_bits(*word))),
            _ => {}
        }
        return;
    }
    for (at, word) in out.iter_mut().enumerate() {
        let slot = match slots {
            Slots::From(first) => first + at,
            Slots::Rows(rows, start) => rows[at] as usize - start,
        };
        *word = match vector.is_present(slot).then(|| vector.value(slot)) {
            None => 0,
            Some(value) if vector.order == Order::Bytes => bytes_word(value, depth),
            Some(value) if vector.order == Order::Decimal => decimal_word(value, depth),
            Some(value) => <[i64; 2]>::from(moment_of(value))[depth] as u64 ^ SIGN_BIT,
        };
    }
}
