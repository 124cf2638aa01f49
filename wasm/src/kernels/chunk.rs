//! Decodes a run of pages from one column chunk.

use super::assembly::Assembler;
use super::bits::blocks;
use super::byte_stream_split::open_byte_stream_split;
use super::codec::Compressed;
use super::compare::{check_predicate, match_values, open_matching};
use super::delta::{open_delta_binary_packed, open_delta_byte_array, open_delta_length_byte_array};
use super::dictionary::{index_width_for, open_indices};
use super::job::PhysicalType::{Boolean, ByteArray, FixedLenByteArray, Int32, Int64, Int96};
use super::job::{DecodeJob, DecodedRun, KernelFault, MAX_OFFSET, Page, PageFlag, ValuesView};
use super::job::{encoding, page_type, repetition};
use super::page::{PageSections, decompress_into_output, open_page, split_v1_page};
use super::plain::{open_plain, open_rle_booleans};
use super::selection::{RowSelection, SelectiveReader};
use super::utf8::are_utf8;
use super::values::{AnyDecoder, ValueBuilder};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};

/// The size of the dictionary, if the result is to be indices into it.
fn kept_dictionary_size(job: &DecodeJob) -> Option<usize> {
    let has_only_indices = job.pages.iter().all(|page| page.is_dictionary() || page.has_indices());
    if job.physical_type != ByteArray || job.predicate.is_some() || !has_only_indices {
        return None;
    }
    let page = job.pages.first().filter(|page| page.is_dictionary());
    job.dictionary.map(|dictionary| dictionary.count).or(page.map(|page| page.level_count))
}

/// Sizes for the first allocation of each buffer, which spare it from growing.
struct Forecast {
    row_count: usize,
    slot_count: usize,
    byte_array_bytes: usize,
}

fn forecast(job: &DecodeJob) -> Result<Forecast> {
    let (mut level_count, mut decoded_size, mut stored_size) = (0, 0, 0);
    for page in &job.pages {
        level_count += if page.is_dictionary() { 0 } else { page.level_count as u64 };
        decoded_size += page.decoded_size() as u64;
        stored_size += page.stored.len() as u64;
    }
    // This keeps every count of rows, slots or values within 32 bits.
    require(level_count <= MAX_OFFSET as u64, Fault::TooLarge)?;
    let row_count = RowSelection::new(job)?.count_wanted(0, level_count as usize) as u64;
    let has_lists = job.nesting.contains(&repetition::REPEATED);
    let all_rows = if has_lists { level_count.min(job.skip_rows as u64 + job.row_count as u64) } else { level_count };
    let wanted_part = |total: u64| total.saturating_mul(row_count).div_ceil(all_rows.max(1));
    // Claims are believed only in proportion to the bytes that are really there.
    let credible_size = ((4 << 20) + 32 * stored_size).min(job.result_limit.min(MAX_OFFSET) as u64);
    let credible_count = credible_size / job.item_width().max(4) as u64;
    Ok(Forecast {
        row_count: row_count.min(credible_count) as usize,
        slot_count: wanted_part(level_count).min(credible_count) as usize,
        byte_array_bytes: wanted_part(decoded_size).min(credible_size) as usize,
    })
}

/// None for byte arrays.
fn value_width(job: &DecodeJob) -> Option<usize> {
    (job.physical_type != ByteArray).then(|| job.item_width())
}

fn check_text(job: &DecodeJob, values: &ValueBuilder, first: usize) -> Result {
    require(!job.utf8 || values.width().is_some() || are_utf8(values.view(), first), Fault::InvalidUtf8)
}

enum Dictionary<'a> {
    Absent,
    Borrowed(ValuesView<'a>),
    Decoded(ValueBuilder),
}

impl<'a> Dictionary<'a> {
    fn brought_by(job: &DecodeJob<'a>) -> Result<Self> {
        let Some(entries) = job.dictionary else {
            return Ok(Self::Absent);
        };
        let is_whole = match job.physical_type {
            ByteArray => entries.count < entries.offsets.len(),
            Boolean => entries.count.div_ceil(8) <= entries.bytes.len(),
            _ => entries.count.saturating_mul(job.item_width()) <= entries.bytes.len(),
        };
        require(is_whole, Fault::BadJob)?;
        if job.physical_type == Boolean {
            Self::decode(job, entries.count, entries.bytes)
        } else {
            Ok(Self::Borrowed(entries))
        }
    }

    #[inline(never)]
    fn decode(job: &DecodeJob, entry_count: usize, plain: &[u8]) -> Result<Self> {
        let mut entries = ValueBuilder::new(value_width(job), MAX_OFFSET)?;
        entries.reserve(entry_count.min(plain.len() / job.item_width().max(4)), plain.len())?;
        let mut decoder = open_plain(plain, job.physical_type, job.item_width());
        blocks(entry_count).try_for_each(|count| decoder.read(count, &mut entries))?;
        check_text(job, &entries, 0)?;
        Ok(Self::Decoded(entries))
    }

    /// With a predicate, the dictionary stands for the verdicts on its entries.
    fn matched(self, job: &DecodeJob) -> Result<Self> {
        let (Some(predicate), Some(entries)) = (&job.predicate, self.view()) else {
            return Ok(self);
        };
        let mut flags = ValueBuilder::new(Some(1), MAX_OFFSET)?;
        match_values(predicate, entries, value_width(job), &mut flags)?;
        Ok(Self::Decoded(flags))
    }

    fn view(&self) -> Option<ValuesView<'_>> {
        match self {
            Self::Absent => None,
            Self::Borrowed(entries) => Some(*entries),
            Self::Decoded(entries) => Some(entries.view()),
        }
    }
}

struct RunDecoder<'a> {
    job: &'a DecodeJob<'a>,
    keeps_indices: bool,
    dictionary: Dictionary<'a>,
    assembler: Assembler<'a>,
}

impl<'a> RunDecoder<'a> {
    fn new(job: &'a DecodeJob) -> Result<Self> {
        require(job.item_width() <= MAX_OFFSET, Fault::BadJob)?;
        let (expected, index_width) = (forecast(job)?, kept_dictionary_size(job).map(index_width_for));
        job.predicate.iter().try_for_each(|predicate| check_predicate(predicate, value_width(job)))?;
        let width = if job.predicate.is_some() { Some(1) } else { index_width.or(value_width(job)) };
        let byte_limit = if width.is_some() { job.result_limit } else { job.result_limit.min(job.byte_limit) };
        let mut values = ValueBuilder::new(width, byte_limit)?;
        values.reserve(expected.slot_count, expected.byte_array_bytes)?;
        Ok(Self {
            job,
            keeps_indices: index_width.is_some(),
            assembler: Assembler::new(job, expected.row_count, expected.slot_count, values)?,
            dictionary: Dictionary::brought_by(job)?.matched(job)?,
        })
    }

    fn read_page(&mut self, page: &Page, is_first: bool) -> Result {
        let (job, assembler) = (self.job, &mut self.assembler);
        let (mut scratch, mut displaced) = (Buffer::default(), Buffer::default());
        let mut sections = open_page(job, page)?;
        if page.is_dictionary() {
            require(is_first && job.dictionary.is_none(), Fault::BadJob)?;
            self.dictionary =
                Dictionary::decode(job, page.level_count, sections.body.content(&mut scratch)?)?.matched(job)?;
            return Ok(());
        }
        require(page.kind == page_type::DATA_PAGE || page.is_v2(), Fault::BadJob)?;
        if page.has(PageFlag::AfterGap) {
            assembler.note_gap();
        }
        if assembler.max_repetition() == 0 {
            let wanted_count = assembler.count_wanted_rows(page.level_count);
            if wanted_count == 0 && page.level_count > 0 {
                assembler.started_rows += page.level_count;
                return Ok(());
            }
            if wanted_count == page.level_count
                && page.encoding == encoding::PLAIN
                && job.physical_type.is_stored_as_items()
                && job.predicate.is_none()
            {
                let max_definition = assembler.max_definition();
                match decompress_into_output(page, &sections, max_definition, &mut assembler.values, &mut displaced)? {
                    Some(body) => sections.body = body,
                    None => return assembler.append_valid_rows(page.level_count),
                }
            }
        }
        if !page.is_v2() {
            let content = sections.body.content(&mut scratch)?;
            sections = split_v1_page(page, content, assembler.max_repetition(), assembler.max_definition())?;
        }
        self.read_sections(page, &sections)
    }

    fn read_sections(&mut self, page: &Page, sections: &PageSections) -> Result {
        let (job, first, mut scratch) = (self.job, self.assembler.values.count(), Buffer::default());
        let source = ValueSource { job, dictionary: self.dictionary.view(), keeps_indices: self.keeps_indices };
        let (body, scratch) = (sections.body, &mut scratch);
        let mut reader = SelectiveReader::new(move || {
            let values = source.open(page.encoding, body, scratch)?;
            // No value that is made from prefixes is longer than its page.
            let step = match page.encoding {
                encoding::DELTA_BYTE_ARRAY => (job.byte_limit / page.decoded_size().saturating_add(1)).max(1),
                _ => usize::MAX,
            };
            match &job.predicate {
                Some(predicate) if !page.has_indices() => open_matching(values, value_width(job), predicate, step),
                _ => Ok(values),
            }
        });
        self.assembler.read_page(page.level_count, sections, &mut reader)?;
        reader.finish()?;
        check_text(job, &self.assembler.values, first)
    }

    fn finish(self) -> Result<DecodedRun> {
        let started_rows = self.assembler.started_rows;
        let (levels, values) = self.assembler.finish()?;
        let mut run = DecodedRun { started_rows, levels, values: None, indices: None, index_width: 0 };
        if self.keeps_indices {
            run.index_width = values.width().unwrap_or(0);
            run.indices = Some(values.finish().bytes);
            if let Dictionary::Decoded(entries) = self.dictionary {
                run.values = Some(entries.finish());
            }
        } else {
            let is_bitmap = self.job.physical_type == Boolean || self.job.predicate.is_some();
            run.values = Some(if is_bitmap { values.finish_as_bitmap()? } else { values.finish() });
        }
        Ok(run)
    }
}

/// What it takes to open the values of any page of a job.
struct ValueSource<'a> {
    job: &'a DecodeJob<'a>,
    dictionary: Option<ValuesView<'a>>,
    keeps_indices: bool,
}

impl<'a> ValueSource<'a> {
    fn open(self, encoding: usize, body: Compressed<'a>, scratch: &'a mut Buffer) -> Result<AnyDecoder<'a>> {
        let (bytes, width) = (body.content(scratch)?, self.job.item_width());
        match (encoding, self.job.physical_type) {
            (encoding::PLAIN, physical_type) => Ok(open_plain(bytes, physical_type, width)),
            (encoding::PLAIN_DICTIONARY | encoding::RLE_DICTIONARY, _) => {
                open_indices(bytes, self.dictionary.ok_or(Fault::BadDictionaryIndex)?, self.keeps_indices)
            }
            (encoding::RLE, Boolean) => open_rle_booleans(bytes),
            (encoding::DELTA_BINARY_PACKED, Int32 | Int64) => open_delta_binary_packed(bytes),
            (encoding::DELTA_LENGTH_BYTE_ARRAY, ByteArray) => open_delta_length_byte_array(bytes),
            (encoding::DELTA_BYTE_ARRAY, ByteArray | FixedLenByteArray) => open_delta_byte_array(bytes),
            (encoding::BYTE_STREAM_SPLIT, physical_type)
                if physical_type.is_stored_as_items() && physical_type != Int96 =>
            {
                Ok(open_byte_stream_split(bytes, width))
            }
            _ => Err(Fault::UnsupportedEncoding),
        }
    }
}

pub fn decode_run(job: &DecodeJob) -> Result<DecodedRun, KernelFault> {
    let mut decoder = RunDecoder::new(job)?;
    for (index, page) in job.pages.iter().enumerate() {
        decoder.read_page(page, index == 0).map_err(|fault| KernelFault { fault, page: Some(index) })?;
    }
    Ok(decoder.finish()?)
}
