//! PLAIN and BYTE_STREAM_SPLIT.

use super::job::Values;
use super::output::Output;
use crate::fault::Result;

fn gather<const WIDTH: usize>(values: Values, picks: &[u32], out: &mut Output) -> Result {
    let items = out.reserve(picks.len().saturating_mul(WIDTH))?.as_chunks_mut::<WIDTH>().0;
    for (item, &position) in items.iter_mut().zip(picks) {
        *item = values.item(position);
    }
    Ok(())
}

pub fn encode_plain(values: Values, picks: &[u32], out: &mut Output) -> Result {
    let prefix_size = match values.width {
        Some(4) => return gather::<4>(values, picks, out),
        Some(8) => return gather::<8>(values, picks, out),
        Some(_) => 0,
        None => 4,
    };
    let size = picks.iter().fold(0usize, |sum, &position| sum.saturating_add(prefix_size + values.at(position).len()));
    let (room, mut at) = (out.reserve(size)?, 0);
    for &position in picks {
        let value = values.at(position);
        room[at..at + 4].copy_from_slice(&(value.len() as u32).to_le_bytes());
        at += prefix_size;
        room[at..at + value.len()].copy_from_slice(value);
        at += value.len();
    }
    Ok(())
}

pub fn encode_booleans(values: Values, picks: &[u32], out: &mut Output) -> Result {
    out.pack(picks.iter().map(|&position| values.bytes[position as usize].into()), 1, picks.len())
}

pub fn encode_byte_stream_split(values: Values, width: usize, picks: &[u32], out: &mut Output) -> Result {
    if picks.is_empty() {
        return Ok(());
    }
    let streams = out.reserve(picks.len().saturating_mul(width))?.chunks_exact_mut(picks.len());
    for (byte_index, stream) in streams.take(width).enumerate() {
        for (byte, &position) in stream.iter_mut().zip(picks) {
            *byte = values.bytes[position as usize * width + byte_index];
        }
    }
    Ok(())
}
