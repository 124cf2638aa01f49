//! A whole encode job, page by page.

use std::ops::Range;

use super::codec::Compressor;
use super::delta::{encode_delta_binary_packed, encode_delta_byte_array, encode_delta_length_byte_array};
use super::dictionary::build_dictionary;
use super::hybrid::{encode_hybrid, encode_repeated};
use super::job::{EncodeJob, EncodedChunk, Levels, are_at_most};
use super::output::{Output, bit_length};
use super::plain::{encode_booleans, encode_byte_stream_split, encode_plain};
use super::statistics::{Bounds, BoundsFinder, NO_BOUNDS, build_bloom_filter};
use super::try_collect;
use crate::fault::{Fault, Result, require};
use crate::kernels::crc32::crc32;
use crate::kernels::job::{MAX_OFFSET, PhysicalType, Word, encoding, from_word};

/// Their length in four bytes, then the hybrid encoding; nothing where the column has no such levels.
fn encode_levels(levels: &Levels, page: Range<usize>, out: &mut Output) -> Result {
    if levels.max == 0 {
        return Ok(());
    }
    let (start, bit_width) = (out.buffer.len(), bit_length(levels.max.into()));
    out.reserve(4)?;
    match levels.given {
        Some(given) => encode_hybrid(&given[page], bit_width, out)?,
        None => encode_repeated(levels.otherwise.into(), page.len(), bit_width, out)?,
    }
    let size = (out.buffer.len() - start - 4) as u32;
    out.buffer[start..start + 4].copy_from_slice(&size.to_le_bytes());
    Ok(())
}

fn encode_values(job: &EncodeJob, picks: &[u32], out: &mut Output) -> Result {
    use PhysicalType::*;
    let values = job.values;
    match (job.encoding, job.physical_type, values.width) {
        (encoding::PLAIN, Boolean, _) => encode_booleans(values, picks, out),
        (encoding::PLAIN, ..) => encode_plain(values, picks, out),
        (encoding::DELTA_BINARY_PACKED, Int32, _) => {
            encode_delta_binary_packed(picks.iter().map(|&at| i32::from_le_bytes(values.item(at))), out)
        }
        (encoding::DELTA_BINARY_PACKED, Int64, _) => {
            encode_delta_binary_packed(picks.iter().map(|&at| i64::from_le_bytes(values.item(at))), out)
        }
        (encoding::DELTA_LENGTH_BYTE_ARRAY, ByteArray, _) => {
            encode_delta_length_byte_array(picks.iter().map(|&at| values.at(at)), out)
        }
        (encoding::DELTA_BYTE_ARRAY, ByteArray | FixedLenByteArray, _) => encode_delta_byte_array(values, picks, out),
        (encoding::BYTE_STREAM_SPLIT, Int32 | Int64 | Float | Double | FixedLenByteArray, Some(width)) => {
            encode_byte_stream_split(values, width, picks, out)
        }
        _ => Err(Fault::UnsupportedEncoding),
    }
}

fn check_job(job: &EncodeJob, picks: &[u32]) -> Result {
    let (ends, rest) = job.page_ends.as_chunks::<2>();
    let [level_count, value_count] = ends.last().map_or([0, 0], |end| end.map(from_word));
    let are_sound =
        |levels: &Levels| levels.given.is_none_or(|given| given.len() == level_count && are_at_most(given, levels.max));
    let page_end = |start, &[end, _]: &[Word; 2]| Some(from_word(end)).filter(|end| end - start <= MAX_OFFSET);
    let is_sound = rest.is_empty()
        && (0..2).all(|word| ends.is_sorted_by_key(|end| from_word(end[word])))
        && ends.iter().try_fold(0, page_end).is_some()
        && value_count == picks.len()
        && are_sound(&job.repetition)
        && are_sound(&job.definition)
        && picks.iter().copied().max().is_none_or(|last| (last as usize) < job.values.count);
    require(is_sound, Fault::BadJob)
}

struct PageWriter {
    compressor: Compressor,
    body: Output,
    stored: Output,
    table: Output,
}

impl PageWriter {
    fn end_page(&mut self, bounds: Bounds) -> Result {
        let start = self.stored.buffer.len();
        self.compressor.compress(&self.body.buffer, &mut self.stored)?;
        let stored = &self.stored.buffer[start..];
        for word in [stored.len() as u32, self.body.buffer.len() as u32, crc32(stored)].into_iter().chain(bounds) {
            self.table.uint(word.into(), 4)?;
        }
        self.body.buffer.set_size(0);
        Ok(())
    }
}

pub fn encode_chunk(job: &EncodeJob) -> Result<EncodedChunk> {
    let values = job.values;
    let picks = match job.picks {
        Some(words) => try_collect(words.iter().map(|&word| u32::from_le_bytes(word)))?,
        None => try_collect(0..values.count as u32)?,
    };
    check_job(job, &picks)?;
    let [body, stored, table] = Default::default();
    let mut writer = PageWriter { compressor: Compressor::new(job.codec, job.level)?, body, stored, table };

    let uses_dictionary = job.encoding == encoding::RLE_DICTIONARY && job.physical_type != PhysicalType::Boolean;
    let dictionary = uses_dictionary.then(|| build_dictionary(values, &picks, job.dictionary_bytes)).transpose()?;
    let dictionary = dictionary.as_ref();
    let finder = job.ordering.map(|ordering| BoundsFinder::new(values, ordering, &picks, dictionary)).transpose()?;
    let entry_count = dictionary.map_or(0, |dictionary| dictionary.entries.len());
    if let Some(dictionary) = dictionary {
        encode_plain(values, &dictionary.entries, &mut writer.body)?;
        writer.end_page(NO_BOUNDS)?;
    }
    let (mut levels, mut page) = (0..0, 0..0);
    for &[level_end, value_end] in job.page_ends.as_chunks().0 {
        (levels, page) = (levels.end..from_word(level_end), page.end..from_word(value_end));
        encode_levels(&job.repetition, levels.clone(), &mut writer.body)?;
        encode_levels(&job.definition, levels.clone(), &mut writer.body)?;
        if let Some(dictionary) = dictionary {
            // Never 0, which not every reader takes.
            let bit_width = bit_length(entry_count.max(2) as u64 - 1);
            writer.body.uint(bit_width as u64, 1)?;
            encode_hybrid(&dictionary.indices[page.clone()], bit_width, &mut writer.body)?;
        } else {
            encode_values(job, &picks[page.clone()], &mut writer.body)?;
        }
        writer.end_page(finder.as_ref().map_or(NO_BOUNDS, |finder| finder.find(page.clone())))?;
    }
    let bloom = build_bloom_filter(values, dictionary.map_or(&picks, |known| &known.entries), job.bloom_blocks)?;
    Ok(EncodedChunk { bytes: writer.stored.buffer, pages: writer.table.buffer, entry_count, bloom })
}
