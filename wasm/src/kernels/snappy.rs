//! Snappy's raw format.

use std::hint::select_unpredictable;

use super::bits::{ByteReader, low_bits};
use super::lz77::{copy_match, copy16};
use crate::fault::{Fault, Result, require};
use crate::simd::{Vector, load, store};

/// No stream expands further: a tag of 3 bytes copies at most 64.
pub const MAX_RATIO: usize = 22;

const FAULT: Fault = Fault::BadCompression;

const LITERAL: usize = 0;
const COPY_1: usize = 1;
const COPY_2: usize = 2;

/// A pair is a short literal, or none, and then a copy with an offset of one or two bytes.
const MAX_PAIR_LITERAL: usize = 32;
/// No pair reaches this many bytes ahead.
const PAIR_INPUT: usize = 72;
const PAIR_OUTPUT: usize = 112;

#[derive(Clone, Copy)]
#[repr(align(8))]
struct CopyTag {
    offset_mask: u16,
    offset_high: u16,
    length: u8,
}

/// The tags that cannot end a pair come to offset 0, which no copy may have.
static COPY_TAGS: [CopyTag; 256] = {
    let mut tags = [CopyTag { offset_mask: 0, offset_high: 0, length: 0 }; 256];
    let mut code = 0;
    while code < 64 {
        let index = 4 * code as usize;
        tags[index + COPY_1] =
            CopyTag { offset_mask: 0xff, offset_high: (code as u16 >> 3) << 8, length: 4 + (code & 7) };
        tags[index + COPY_2] = CopyTag { offset_mask: 0xffff, offset_high: 0, length: 1 + code };
        code += 1;
    }
    tags
};

fn read_literal<'a>(tag: usize, reader: &mut ByteReader<'a>) -> Result<&'a [u8]> {
    let code = tag >> 2;
    let last = if code < 60 { code } else { reader.little_endian(code - 59)? };
    reader.take(last.saturating_add(1))
}

struct Cursor<'a> {
    input: &'a [u8],
    /// Padded past `size`.
    out: &'a mut [u8],
    at: usize,
    size: usize,
}

impl Cursor<'_> {
    /// Decodes one element of any kind, with every check.
    #[inline(always)]
    fn decode_element(&mut self) -> Result {
        let mut reader = ByteReader::new(self.input, FAULT);
        let (tag, room) = (usize::from(reader.byte()?), self.size - self.at);
        if tag & 3 == LITERAL {
            let literal = read_literal(tag, &mut reader)?;
            require(literal.len() <= room, FAULT)?;
            self.out[self.at..][..literal.len()].copy_from_slice(literal);
            self.at += literal.len();
        } else {
            let (length, offset) = match tag & 3 {
                COPY_1 => (4 + ((tag >> 2) & 7), ((tag >> 5) << 8) | usize::from(reader.byte()?)),
                COPY_2 => (1 + (tag >> 2), reader.little_endian(2)?),
                _ => (1 + (tag >> 2), reader.little_endian(4)?),
            };
            require(length <= room && offset.wrapping_sub(1) < self.at, FAULT)?;
            copy_match(self.out, self.at, offset, length);
            self.at += length;
        }
        self.input = reader.rest();
        Ok(())
    }

    /// Decodes pairs, with no branch on their tags, up to the first other element or to near the end.
    #[inline(always)]
    fn decode_pairs(&mut self) {
        let limit = self.size.saturating_sub(PAIR_OUTPUT);
        while self.at < limit
            && let Some(window) = self.input.first_chunk::<PAIR_INPUT>()
        {
            let tag = usize::from(window[0]);
            let is_literal = tag & 3 == LITERAL;
            let literal_size = select_unpredictable(is_literal, (tag >> 2) + 1, 0);
            let copy_at = select_unpredictable(is_literal, (tag >> 2) + 2, 0);
            let copy_tag = usize::from(window[copy_at]);
            let CopyTag { offset_mask, offset_high, length } = COPY_TAGS[copy_tag];
            let offset = usize::from((load::<u16>(window, copy_at + 1) & offset_mask) | offset_high);
            let (start, length) = (self.at + literal_size, usize::from(length));
            if literal_size > MAX_PAIR_LITERAL || offset.wrapping_sub(1) >= start {
                return;
            }
            let literal = &mut self.out[self.at..self.at + MAX_PAIR_LITERAL];
            store(literal, 0, load::<Vector>(window, 1));
            store(literal, 16, load::<Vector>(window, 17));
            self.input = &self.input[copy_at + 1 + (copy_tag & 3)..];
            self.at = start + length;
            if length <= 16 && offset >= 16 {
                copy16(self.out, start - offset, start);
            } else if offset == 8 && length + literal_size == 8 && (1..=4).contains(&literal_size) {
                store(self.out, start, load::<u64>(self.out, start - 8));
                self.decode_similar_numbers(literal_size);
            } else {
                copy_match(self.out, start, offset, length);
            }
        }
    }

    /// Rising 64-bit numbers compress to one pair over and over: `literal_size` new low bytes, and the high bytes of the
    /// number before. Copying those through memory would wait on the last store each time, so they stay in a register.
    #[inline(always)]
    fn decode_similar_numbers(&mut self, literal_size: usize) {
        let (pair_size, low_mask) = (literal_size + 3, low_bits(8 * literal_size));
        let tags_mask = low_bits(8 * pair_size) & !(low_mask << 8);
        let copy = ((8 << 8) | ((4 - literal_size) << 2) | COPY_1) as u64;
        let tags = ((literal_size as u64 - 1) << 2) | (copy << (8 + 8 * literal_size));
        let high = load::<u64>(self.out, self.at - 8) & !low_mask;
        for number in self.out[self.at..self.size].as_chunks_mut().0 {
            let Some(pair) = self.input.first_chunk().map(|&bytes| u64::from_le_bytes(bytes)) else { return };
            if pair & tags_mask != tags {
                return;
            }
            *number = (high | ((pair >> 8) & low_mask)).to_le_bytes();
            self.input = &self.input[pair_size..];
            self.at += 8;
        }
    }
}

/// The content, in place, of a stream that is one literal of `size` bytes.
pub fn as_literal(stream: &[u8], size: usize) -> Option<&[u8]> {
    let mut reader = ByteReader::new(stream, FAULT);
    if reader.varint32() != Ok(size) {
        return None;
    }
    let tag = reader.byte().ok().map(usize::from).filter(|tag| tag & 3 == LITERAL)?;
    read_literal(tag, &mut reader).ok().filter(|literal| literal.len() == size && reader.rest().is_empty())
}

/// Fills exactly `size` bytes of `out`, and may write to the padding after them.
#[inline(never)]
pub fn decompress(stream: &[u8], out: &mut [u8], size: usize) -> Result {
    let mut reader = ByteReader::new(stream, FAULT);
    require(reader.varint32()? == size, FAULT)?;
    let mut cursor = Cursor { input: reader.rest(), out, at: 0, size };
    while !cursor.input.is_empty() {
        cursor.decode_element()?;
        cursor.decode_pairs();
    }
    require(cursor.at == size, FAULT)
}
