//! PLAIN values, and booleans in the hybrid encoding.

use super::bits::{ByteReader, unpack};
use super::hybrid::HybridDecoder;
use super::job::{PhysicalType, to_word};
use super::values::{AnyDecoder, ValueBuilder, ValueDecoder, copy_byte_array};
use crate::fault::{Fault, Result, require};

struct PlainItems<'a> {
    reader: ByteReader<'a>,
    width: usize,
}

impl ValueDecoder for PlainItems<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        let items = self.reader.take(count.saturating_mul(self.width))?;
        out.extend_items(count)?[..items.len()].copy_from_slice(items);
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        self.reader.take(count.saturating_mul(self.width)).map(drop)
    }
}

struct PlainBooleans<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl ValueDecoder for PlainBooleans<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        self.skip(count)?;
        unpack::<1>(self.bytes, 1, self.position - count, out.extend_items(count)?[..count].as_chunks_mut().0);
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        self.position += count;
        require(self.position.div_ceil(8) <= self.bytes.len(), Fault::BadValues)
    }
}

struct PlainByteArrays<'a>(ByteReader<'a>);

impl ValueDecoder for PlainByteArrays<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        // A copy stays in registers.
        let mut reader = self.0.clone();
        // The values are no longer than the rest of the page, so their exact size can wait until they are copied.
        out.write_byte_arrays(count, reader.rest().len(), |added| {
            let mut size = 0;
            for end in added.ends {
                let [length] = reader.words()?;
                let from = reader.rest();
                reader.take(length)?;
                copy_byte_array(&mut added.bytes[size..], from, length);
                size += length;
                *end = to_word(added.start + size);
            }
            Ok(size)
        })?;
        self.0 = reader;
        Ok(())
    }

    fn skip(&mut self, count: usize) -> Result {
        (0..count).try_for_each(|_| self.0.take_length_prefixed().map(drop))
    }
}

struct RleBooleans<'a>(HybridDecoder<'a>);

impl ValueDecoder for RleBooleans<'_> {
    fn read(&mut self, count: usize, out: &mut ValueBuilder) -> Result {
        require(self.0.read::<1>(count, out.extend_items(count)?)? <= 1, Fault::BadValues)
    }

    fn skip(&mut self, count: usize) -> Result {
        self.0.skip(count)
    }
}

pub fn open_plain(bytes: &[u8], physical_type: PhysicalType, width: usize) -> AnyDecoder<'_> {
    let reader = ByteReader::new(bytes, Fault::BadValues);
    match physical_type {
        PhysicalType::Boolean => Box::new(PlainBooleans { bytes, position: 0 }),
        PhysicalType::ByteArray => Box::new(PlainByteArrays(reader)),
        _ => Box::new(PlainItems { reader, width }),
    }
}

pub fn open_rle_booleans(bytes: &[u8]) -> Result<AnyDecoder<'_>> {
    let runs = ByteReader::new(bytes, Fault::BadValues).take_length_prefixed()?;
    Ok(Box::new(RleBooleans(HybridDecoder::new(runs, 1, Fault::BadValues))))
}
