//! The hybrid of run-length encoding and bit packing.

use super::output::Output;
use crate::fault::Result;

/// A shorter run would save less than the headers around it cost.
const MIN_RUN_LENGTH: usize = 8;
const MIN_RUN_BITS: usize = 32;

fn min_run_length(bit_width: usize) -> usize {
    MIN_RUN_LENGTH.max(MIN_RUN_BITS.div_ceil(bit_width))
}

fn write_packed(values: impl ExactSizeIterator<Item = u64>, bit_width: usize, out: &mut Output) -> Result {
    let group_count = values.len().div_ceil(8);
    if group_count == 0 {
        return Ok(());
    }
    out.varint(2 * group_count as u64 + 1)?;
    out.pack(values, bit_width, 8 * group_count)
}

/// What `encode_hybrid` makes of `count` times one value.
pub fn encode_repeated(value: u64, count: usize, bit_width: usize, out: &mut Output) -> Result {
    if count < min_run_length(bit_width) {
        return write_packed(std::iter::repeat_n(value, count), bit_width, out);
    }
    out.varint(2 * count as u64)?;
    out.uint(value, bit_width.div_ceil(8))
}

/// Goes through `values` in groups of eight. A long enough run that starts with a group is written whole, as RLE.
pub fn encode_hybrid<T: Copy + Eq + Into<u64>>(values: &[T], bit_width: usize, out: &mut Output) -> Result {
    let widened = |from: usize, to: usize| values[from..to].iter().map(|&value| value.into());
    let min_length = min_run_length(bit_width);
    let (mut packed_from, mut at) = (0, 0);
    while at + min_length <= values.len() {
        let first = values[at];
        let run_length = values[at..].iter().take_while(|&&value| value == first).count();
        if run_length < min_length {
            at += 8;
            continue;
        }
        write_packed(widened(packed_from, at), bit_width, out)?;
        encode_repeated(first.into(), run_length, bit_width, out)?;
        at += run_length;
        packed_from = at;
    }
    write_packed(widened(packed_from, values.len()), bit_width, out)
}
