//! LZ4 blocks, bare or in Hadoop's frames. Output is padded: `size` bytes are filled, and a few more may be written.

use super::bits::ByteReader;
use super::lz77::{copy_match, copy16};
use super::values::copy_byte_array;
use crate::fault::{Fault, Result, require};

/// No block expands further: each byte that continues a length adds at most 255.
pub const MAX_RATIO: usize = 255;

const FAULT: Fault = Fault::BadCompression;
const MIN_MATCH: usize = 4;

/// Adds the bytes that continue half a token.
#[inline(always)]
fn read_length(code: u8, reader: &mut ByteReader) -> Result<usize> {
    let (mut length, mut continues) = (usize::from(code), code == 15);
    while continues {
        let byte = reader.byte()?;
        length = length.saturating_add(byte.into());
        continues = byte == 255;
    }
    Ok(length)
}

/// Returns how many bytes the block came to.
#[inline(never)]
fn decode_block(block: &[u8], out: &mut [u8], max_size: usize) -> Result<usize> {
    let (mut reader, mut at) = (ByteReader::new(block, FAULT), 0);
    loop {
        let token = reader.byte()?;
        let length = read_length(token >> 4, &mut reader)?;
        let literal = reader.rest();
        reader.take(length)?;
        require(length <= max_size - at, FAULT)?;
        copy_byte_array(&mut out[at..], literal, length);
        at += length;
        if reader.rest().is_empty() {
            return Ok(at);
        }
        let offset = reader.little_endian(2)?;
        let length = read_length(token & 15, &mut reader)?.saturating_add(MIN_MATCH);
        require(offset.wrapping_sub(1) < at && length <= max_size - at, FAULT)?;
        if length <= offset.min(16) {
            copy16(out, at - offset, at);
        } else {
            copy_match(out, at, offset, length);
        }
        at += length;
    }
}

fn big_endian(reader: &mut ByteReader) -> Result<usize> {
    reader.words().map(|[word]| (word as u32).swap_bytes() as usize)
}

/// Each frame states its decoded size, and holds one or more blocks that each state their stored size.
fn decode_hadoop_frames(stream: &[u8], out: &mut [u8], size: usize) -> Result {
    let (mut reader, mut at) = (ByteReader::new(stream, FAULT), 0);
    while !reader.rest().is_empty() {
        let frame_size = big_endian(&mut reader)?;
        require(frame_size <= size - at, FAULT)?;
        // Hadoop writes no block for an empty page, and parquet-cpp an empty one.
        if frame_size == 0 && reader.rest().is_empty() {
            break;
        }
        let frame_end = at + frame_size;
        loop {
            let stored_size = big_endian(&mut reader)?;
            at += decode_block(reader.take(stored_size)?, &mut out[at..], frame_end - at)?;
            if at == frame_end {
                break;
            }
        }
    }
    require(at == size, FAULT)
}

pub fn decompress_raw(block: &[u8], out: &mut [u8], size: usize) -> Result {
    require(decode_block(block, out, size)? == size, FAULT)
}

/// Writers have used the codec LZ4 both for Hadoop's frames and for a bare block.
pub fn decompress_legacy(stream: &[u8], out: &mut [u8], size: usize) -> Result {
    decode_hadoop_frames(stream, out, size).or_else(|_| decompress_raw(stream, out, size))
}
