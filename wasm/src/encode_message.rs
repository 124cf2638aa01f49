//! Encode jobs and their results as they cross from and to ts/backend/wasm/encoder.ts.
//!
//! A request is the words that `parse_job` names, the lengths of six sections, and those: the bytes and offsets of the
//! values, the picks, the two kinds of levels, and the page ends. The reply's buffers are the pages' bodies, the page
//! table, the word that counts the dictionary's entries, and the Bloom filter.

use crate::buffer::Buffer;
use crate::fault::{Fault, Result};
use crate::kernels::bits::ByteReader;
use crate::kernels::encode::chunk::encode_chunk;
use crate::kernels::encode::job::{EncodeJob, Levels, Ordering, Values};
use crate::kernels::job::{Order, PhysicalType, ValuesView};

pub fn parse_job(request: &[u8]) -> Result<EncodeJob<'_>> {
    let mut reader = ByteReader::new(request, Fault::BadJob);
    let [physical_type, type_length, count, max_repetition, max_definition] = reader.words()?;
    let [encoding, dictionary_bytes, codec, level, bloom_blocks, order, bit_width] = reader.words()?;
    let [has_ordering, has_picks, has_repetition, has_definition] = reader.words()?.map(|flag| flag != 0);
    let [bytes, offsets, picks, repetition, definition, page_ends] = reader.words()?.map(|size| reader.take(size));

    let physical_type = PhysicalType::numbered(physical_type)?;
    let values = ValuesView { count, bytes: bytes?, offsets: offsets?.as_chunks().0 };
    let max_level = |max| u8::try_from(max).map_err(|_| Fault::BadJob);
    let (max_repetition, max_definition) = (max_level(max_repetition)?, max_level(max_definition)?);
    Ok(EncodeJob {
        physical_type,
        values: Values::checked(values, physical_type, type_length)?,
        picks: has_picks.then_some(picks?.as_chunks().0),
        repetition: Levels { given: has_repetition.then_some(repetition?), max: max_repetition, otherwise: 0 },
        definition: Levels {
            given: has_definition.then_some(definition?),
            max: max_definition,
            otherwise: max_definition,
        },
        page_ends: page_ends?.as_chunks().0,
        encoding,
        dictionary_bytes,
        codec,
        level: level as i32,
        ordering: has_ordering.then_some(Ordering { order: Order::numbered(order)?, bit_width }),
        bloom_blocks,
    })
}

/// Runs the job in `request`, which may be any bytes.
pub fn answer(request: &[u8]) -> Result<Vec<Buffer>> {
    let chunk = encode_chunk(&parse_job(request)?)?;
    let mut entry_count = Buffer::default();
    entry_count.append(&(chunk.entry_count as u32).to_le_bytes())?;
    Ok(vec![chunk.bytes, chunk.pages, entry_count, chunk.bloom])
}
