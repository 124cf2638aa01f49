//! DELTA_BINARY_PACKED, and the two byte array encodings that are built on it.

use super::bits::{ByteReader, blocks, read_bits, unpack};
use super::job::{Word, from_word, to_word};
use super::values::{AnyDecoder, ValueBuilder, ValueDecoder, copy_byte_array};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::simd::narrow;

/// Deltas are unpacked this many at a time.
const MAX_STEP: usize = 256;

/// A DELTA_BINARY_PACKED stream. Sums wrap, so 32-bit values are the low half of 64-bit ones.
#[derive(Clone)]
struct DeltaStream<'a> {
    reader: ByteReader<'a>,
    miniblock_count: usize,
    miniblock_size: usize,
    value_count: usize,
    remaining: usize,
    last: u64,
    min_delta: u64,
    /// Of the block's miniblocks that are still to come.
    bit_widths: &'a [u8],
    bit_width: usize,
    packed: &'a [u8],
    /// In the present miniblock.
    position: usize,
}

fn zigzag(reader: &mut ByteReader) -> Result<u64> {
    reader.varint().map(|value| (value >> 1) ^ (value & 1).wrapping_neg())
}

impl<'a> DeltaStream<'a> {
    #[inline(never)]
    fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = ByteReader::new(bytes, Fault::BadValues);
        let (block_size, miniblock_count) = (reader.varint32()?, reader.varint32()?);
        require(
            block_size > 0 && block_size.is_multiple_of(8) && (block_size / 8).is_multiple_of(miniblock_count),
            Fault::BadValues,
        )?;
        let (miniblock_size, value_count) = (block_size / miniblock_count, reader.varint32()?);
        Ok(Self {
            last: zigzag(&mut reader)?,
            reader,
            miniblock_count,
            miniblock_size,
            value_count,
            remaining: value_count,
            min_delta: 0,
            bit_widths: &[],
            bit_width: 0,
            packed: &[],
            position: miniblock_size,
        })
    }

    #[inline(never)]
    fn fill<const N: usize>(&mut self, mut out: &mut [[u8; N]]) -> Result {
        let is_at_start = self.remaining == self.value_count;
        self.remaining = self.remaining.checked_sub(out.len()).ok_or(Fault::BadValues)?;
        if is_at_start && let Some(first) = out.split_off_first_mut() {
            *first = narrow(self.last);
        }
        let mut deltas = [[0; 4]; MAX_STEP];
        while !out.is_empty() {
            if self.position == self.miniblock_size {
                self.start_miniblock()?;
            }
            let items;
            (items, out) = out.split_at_mut(out.len().min(self.miniblock_size - self.position).min(MAX_STEP));
            self.add_deltas(items, &mut deltas[..items.len()])?;
        }
        Ok(())
    }

    fn add_deltas<const N: usize>(&mut self, items: &mut [[u8; N]], deltas: &mut [Word]) -> Result {
        let Self { packed, bit_width, position, min_delta, mut last, .. } = *self;
        self.position += items.len();
        require(self.position as u64 * bit_width as u64 <= 8 * packed.len() as u64, Fault::BadValues)?;
        let mut add = |delta: u64| {
            last = last.wrapping_add(min_delta.wrapping_add(delta));
            narrow(last)
        };
        if bit_width <= 32 {
            unpack(packed, bit_width, position, deltas);
            for (item, &delta) in items.iter_mut().zip(&*deltas) {
                *item = add(u32::from_le_bytes(delta).into());
            }
        } else {
            for (index, item) in (position as u64..).zip(items) {
                *item = add(read_bits(packed, index * bit_width as u64, bit_width));
            }
        }
        self.last = last;
        Ok(())
    }

    /// Reads up to a block of 32-bit values into `scratch`.
    fn read_words<'b>(&mut self, count: usize, scratch: &'b mut Buffer) -> Result<&'b [Word]> {
        let words = &mut scratch.room(4 * count)?.as_chunks_mut().0[..count];
        self.fill(words)?;
        Ok(words)
    }

    /// The bytes that follow a stream of which nothing has been read.
    fn bytes_after(&self) -> Result<&'a [u8]> {
        let mut stream = self.clone();
        for _ in 0..self.value_count.saturating_sub(1).div_ceil(self.miniblock_size) {
            stream.start_miniblock()?;
        }
        Ok(stream.reader.rest())
    }

    #[inline(never)]
    fn start_miniblock(&mut self) -> Result {
        if self.bit_widths.is_empty() {
            self.min_delta = zigzag(&mut self.reader)?;
            self.bit_widths = self.reader.take(self.miniblock_count)?;
        }
        self.bit_width = self.bit_widths[0].into();
        self.bit_widths = &self.bit_widths[1..];
        self.packed = self.reader.rest();
        self.reader.take_up_to((self.miniblock_size / 8).saturating_mul(self.bit_width));
        self.position = 0;
        require(self.bit_width <= 64, Fault::BadValues)
    }
}

struct DeltaBinaryPacked<'a> {
    stream: DeltaStream<'a>,
    scratch: Buffer,
}

impl ValueDecoder for DeltaBinaryPacked<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        if out.width() == Some(4) {
            self.stream.fill::<4>(&mut out.extend_items(count)?.as_chunks_mut().0[..count])
        } else {
            self.stream.fill::<8>(&mut out.extend_items(count)?.as_chunks_mut().0[..count])
        }
    }

    fn skip(&mut self, count: usize) -> Result {
        blocks(count).try_for_each(|step| self.stream.read_words(step, &mut self.scratch).map(drop))
    }

    fn suits(&self, value_count: usize) -> bool {
        value_count <= self.stream.value_count
    }
}

struct DeltaLengthByteArray<'a> {
    lengths: DeltaStream<'a>,
    contents: ByteReader<'a>,
    scratch: Buffer,
}

impl<'a> DeltaLengthByteArray<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self> {
        let lengths = DeltaStream::new(bytes)?;
        let contents = ByteReader::new(lengths.bytes_after()?, Fault::BadValues);
        Ok(Self { lengths, contents, scratch: Buffer::default() })
    }

    /// The lengths and the bytes of up to a block of values.
    #[inline(never)]
    fn take(&mut self, count: usize) -> Result<(&[Word], &'a [u8])> {
        let lengths = self.lengths.read_words(count, &mut self.scratch)?;
        let size = lengths.iter().fold(0usize, |size, &length| size.saturating_add(from_word(length)));
        Ok((lengths, self.contents.take(size)?))
    }
}

impl ValueDecoder for DeltaLengthByteArray<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        let (lengths, contents) = self.take(count)?;
        let added = out.extend_byte_arrays(count, contents.len())?;
        added.bytes[..contents.len()].copy_from_slice(contents);
        let mut position = added.start;
        for (end, &length) in added.ends.iter_mut().zip(lengths) {
            position += from_word(length);
            *end = to_word(position);
        }
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        blocks(count).try_for_each(|step| self.take(step).map(drop))
    }

    fn suits(&self, value_count: usize) -> bool {
        value_count <= self.lengths.value_count
    }
}

struct DeltaByteArray<'a> {
    prefix_lengths: DeltaStream<'a>,
    suffixes: DeltaLengthByteArray<'a>,
    value: Buffer,
    scratch: Buffer,
}

impl DeltaByteArray<'_> {
    #[inline(never)]
    fn rebuild(&mut self, count: usize, mut out: Option<&mut ValueBuilder>) -> Result {
        let prefix_lengths = self.prefix_lengths.read_words(count, &mut self.scratch)?;
        let (suffix_lengths, mut suffixes) = self.suffixes.take(count)?;
        for (&prefix_length, &suffix_length) in prefix_lengths.iter().zip(suffix_lengths) {
            let (prefix_length, suffix_length) = (from_word(prefix_length), from_word(suffix_length));
            require(prefix_length <= self.value.len(), Fault::BadValues)?;
            let size = prefix_length + suffix_length;
            self.value.set_size(prefix_length);
            copy_byte_array(self.value.room(suffix_length)?, suffixes, suffix_length);
            suffixes = &suffixes[suffix_length..];
            self.value.set_size(size);
            if let Some(out) = &mut out {
                out.append(self.value.padded(), size)?;
            }
        }
        Ok(())
    }
}

impl ValueDecoder for DeltaByteArray<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        self.rebuild(count, Some(out))
    }

    fn skip(&mut self, count: usize) -> Result {
        blocks(count).try_for_each(|step| self.rebuild(step, None))
    }

    fn suits(&self, value_count: usize) -> bool {
        value_count <= self.prefix_lengths.value_count && self.suffixes.suits(value_count)
    }
}

pub fn open_delta_binary_packed(bytes: &[u8]) -> Result<AnyDecoder<'_>> {
    Ok(Box::new(DeltaBinaryPacked { stream: DeltaStream::new(bytes)?, scratch: Buffer::default() }))
}

pub fn open_delta_length_byte_array(bytes: &[u8]) -> Result<AnyDecoder<'_>> {
    Ok(Box::new(DeltaLengthByteArray::new(bytes)?))
}

pub fn open_delta_byte_array(bytes: &[u8]) -> Result<AnyDecoder<'_>> {
    let prefix_lengths = DeltaStream::new(bytes)?;
    let suffixes = DeltaLengthByteArray::new(prefix_lengths.bytes_after()?)?;
    Ok(Box::new(DeltaByteArray { prefix_lengths, suffixes, value: Buffer::default(), scratch: Buffer::default() }))
}
