//! The three delta encodings.

use super::job::Values;
use super::output::{Output, bit_length};
use super::try_collect;
use crate::fault::Result;

const MINIBLOCK_SIZE: usize = 32;
const MINIBLOCK_COUNT: usize = 4;
const BLOCK_SIZE: usize = MINIBLOCK_SIZE * MINIBLOCK_COUNT;

fn encode_block(deltas: &[i64], out: &mut Output) -> Result {
    let min_delta = deltas.iter().copied().fold(i64::MAX, i64::min);
    let excess = |delta: &i64| delta.wrapping_sub(min_delta) as u64;
    // Miniblocks past the last value have a width of 0 and no body.
    let mut bit_widths = [0; MINIBLOCK_COUNT];
    for (bit_width, miniblock) in bit_widths.iter_mut().zip(deltas.chunks(MINIBLOCK_SIZE)) {
        *bit_width = bit_length(miniblock.iter().fold(0, |all, delta| all | excess(delta))) as u8;
    }
    out.zigzag(min_delta)?;
    out.bytes(&bit_widths)?;
    for (bit_width, miniblock) in bit_widths.into_iter().zip(deltas.chunks(MINIBLOCK_SIZE)) {
        out.pack(miniblock.iter().map(excess), bit_width.into(), MINIBLOCK_SIZE)?;
    }
    Ok(())
}

/// Deltas wrap at the width of `T`, and the least is found among them as signed numbers.
pub fn encode_delta_binary_packed<T: Into<i64>>(items: impl ExactSizeIterator<Item = T>, out: &mut Output) -> Result {
    let spare_bits = 64 - 8 * size_of::<T>();
    let mut items = items.map(T::into);
    for number in [BLOCK_SIZE, MINIBLOCK_COUNT, items.len()] {
        out.varint(number as u64)?;
    }
    let mut previous = items.next().unwrap_or(0);
    out.zigzag(previous)?;
    let mut block = [0; BLOCK_SIZE];
    while items.len() > 0 {
        let deltas = &mut block[..items.len().min(BLOCK_SIZE)];
        for (delta, item) in deltas.iter_mut().zip(&mut items) {
            *delta = item.wrapping_sub(previous) << spare_bits >> spare_bits;
            previous = item;
        }
        encode_block(deltas, out)?;
    }
    Ok(())
}

pub fn encode_delta_length_byte_array<'a>(
    mut arrays: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
    out: &mut Output,
) -> Result {
    encode_delta_binary_packed(arrays.clone().map(|array| array.len() as i32), out)?;
    out.check_room(arrays.clone().fold(0, |sum, array| sum.saturating_add(array.len())))?;
    arrays.try_for_each(|array| out.bytes(array))
}

/// Each value drops the longest prefix that it shares with the one before it in the page.
pub fn encode_delta_byte_array(values: Values, picks: &[u32], out: &mut Output) -> Result {
    let mut previous: &[u8] = &[];
    let prefix_lengths = try_collect(picks.iter().map(|&position| {
        let value = values.at(position);
        std::mem::replace(&mut previous, value).iter().zip(value).take_while(|(a, b)| a == b).count()
    }))?;
    encode_delta_binary_packed(prefix_lengths.iter().map(|&length| length as i32), out)?;
    let suffixes = picks.iter().zip(&prefix_lengths).map(|(&position, &length)| &values.at(position)[length..]);
    encode_delta_length_byte_array(suffixes, out)
}
