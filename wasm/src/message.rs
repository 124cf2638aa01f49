//! Jobs and results as they cross to and from ts/backend/wasm/kernels.ts. Words are 32 bits, little-endian.
//!
//! A request is the words that `parse_job` names, the lengths of seven sections, and those: the page table, the
//! nesting, the selection, and the bytes and offsets of the dictionary and of the cuts. The bodies of the pages follow.
//! If the page table is empty, a whole column chunk may follow instead, after the words that `parse_chunk` names.
//!
//! A reply is a fault and its page. Or it is 0, the data pages, the started rows, and the slot count, null count, validity
//! and offsets of each level; then the count, bytes and offsets of the values; then the width and bytes of the indices.
//! A buffer is its address, or 0 for none, and its length.

use crate::buffer::Buffer;
use crate::fault::{Fault, Result};
use crate::kernels::bits::ByteReader;
use crate::kernels::chunk::decode_run;
use crate::kernels::job::{DecodeJob, DecodedRun, KernelFault, Order, Page, PhysicalType, Predicate, ValuesView};
use crate::kernels::page_headers::{StatedPages, read_pages};

pub struct Reply {
    pub words: Vec<usize>,
    /// Owns the buffers that the words point to.
    pub outcome: Result<DecodedRun, KernelFault>,
}

pub fn parse_job(request: &[u8]) -> Result<DecodeJob<'_>> {
    let mut reader = ByteReader::new(request, Fault::BadJob);
    let [
        codec,
        physical_type,
        type_length,
        utf8,
        skip_rows,
        row_count,
        byte_limit,
        result_limit,
        has_selection,
        has_dictionary,
        entry_count,
    ] = reader.words()?;
    let [has_predicate, order, bit_width, starts_inside, matches_nan, cut_count] = reader.words()?;
    let [table, nesting, selection, bytes, offsets, cut_bytes, cut_offsets] =
        reader.words()?.map(|size| reader.take(size));
    let (nesting, selection, bytes, offsets) = (nesting?, selection?, bytes?, offsets?);

    let mut table = ByteReader::new(table?, Fault::BadJob);
    let mut pages = Vec::new();
    while !table.rest().is_empty() {
        pages.push(parse_page(&mut table, &mut reader)?);
    }
    if pages.is_empty() && !reader.rest().is_empty() {
        pages = parse_chunk(&mut reader, codec)?;
    }
    let dictionary = ValuesView { count: entry_count, bytes, offsets: offsets.as_chunks().0 };
    let cuts = ValuesView { count: cut_count, bytes: cut_bytes?, offsets: cut_offsets?.as_chunks().0 };
    let (starts_inside, matches_nan) = (starts_inside != 0, matches_nan != 0);
    let predicate = Predicate { order: Order::numbered(order)?, bit_width, cuts, starts_inside, matches_nan };
    Ok(DecodeJob {
        pages,
        codec,
        physical_type: PhysicalType::numbered(physical_type)?,
        type_length,
        nesting,
        utf8: utf8 != 0,
        dictionary: (has_dictionary != 0).then_some(dictionary),
        skip_rows,
        row_count,
        selection: (has_selection != 0).then_some(selection),
        byte_limit,
        predicate: (has_predicate != 0).then_some(predicate),
        result_limit,
    })
}

fn parse_page<'a>(table: &mut ByteReader, bodies: &mut ByteReader<'a>) -> Result<Page<'a>> {
    let [
        kind,
        encoding,
        _,
        _,
        stored_size,
        uncompressed_size,
        level_count,
        repetition_size,
        definition_size,
        crc,
        flags,
    ] = table.words()?;
    let stored = bodies.take(stored_size)?;
    Ok(Page { kind, encoding, stored, uncompressed_size, level_count, repetition_size, definition_size, crc, flags })
}

fn parse_chunk<'a>(reader: &mut ByteReader<'a>, codec: usize) -> Result<Vec<Page<'a>>> {
    let [level_count, uncompressed_size, page_size_limit, page_level_limit] = reader.words()?;
    let is_compressed = codec != 0;
    let stated = StatedPages { is_compressed, level_count, uncompressed_size, page_size_limit, page_level_limit };
    read_pages(reader.rest(), &stated)
}

fn describe(run: &DecodedRun, data_page_count: usize) -> Vec<usize> {
    let mut words = vec![0, data_page_count, run.started_rows];
    let mut push = |numbers: &[usize], buffers: &[Option<&Buffer>]| {
        words.extend_from_slice(numbers);
        for buffer in buffers {
            words.extend_from_slice(&buffer.map_or([0, 0], |bytes| [bytes.as_ptr().expose_provenance(), bytes.len()]));
        }
    };
    for level in &run.levels {
        push(&[level.slot_count, level.null_count], &[level.validity.as_ref(), level.offsets.as_ref()]);
    }
    match &run.values {
        Some(values) => push(&[values.count], &[Some(&values.bytes), values.offsets.as_ref()]),
        None => push(&[0], &[None, None]),
    }
    push(&[run.index_width], &[run.indices.as_ref()]);
    words
}

/// Runs the job in `request`, which may be any bytes.
pub fn answer(request: &[u8]) -> Reply {
    let job = parse_job(request);
    let data_page_count = job.as_ref().map_or(0, |job| job.pages.iter().filter(|page| !page.is_dictionary()).count());
    let outcome = job.map_err(KernelFault::from).and_then(|job| decode_run(&job));
    let words = match &outcome {
        Ok(run) => describe(run, data_page_count),
        Err(KernelFault { fault, page }) => vec![*fault as usize, page.unwrap_or(usize::MAX)],
    };
    Reply { words, outcome }
}
