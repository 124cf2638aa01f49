//! Encodes any job, and decodes the pages again.
#![no_main]

use std::ops::Range;

use libfuzzer_sys::{Corpus, fuzz_target};
use marquetry_fuzz::{MANY_LEVELS, within_memory};
use marquetry_wasm::encode_message::parse_job;
use marquetry_wasm::kernels::chunk::decode_run;
use marquetry_wasm::kernels::encode::chunk::encode_chunk;
use marquetry_wasm::kernels::encode::job::{EncodeJob, EncodedChunk, Levels};
use marquetry_wasm::kernels::job::{DecodeJob, DecodedRun, MAX_OFFSET, Page, PageFlag, PhysicalType};
use marquetry_wasm::kernels::job::{encoding, from_word, page_type};

const UNCOMPRESSED: usize = 0;
const NO_POSITION: usize = u32::MAX as usize;

fn data_page(encoding: usize, stored: &[u8], level_count: usize) -> Page<'_> {
    let (kind, [uncompressed_size, repetition_size, definition_size, crc, flags]) = (page_type::DATA_PAGE, [0; 5]);
    Page { kind, encoding, stored, uncompressed_size, level_count, repetition_size, definition_size, crc, flags }
}

fn dictionary_page(stored: &[u8], entry_count: usize) -> Page<'_> {
    Page { kind: page_type::DICTIONARY_PAGE, ..data_page(encoding::PLAIN, stored, entry_count) }
}

/// Decodes the pages of a required column.
fn decode(pages: Vec<Page>, codec: usize, physical_type: PhysicalType, type_length: usize) -> DecodedRun {
    let job = DecodeJob {
        pages,
        codec,
        physical_type,
        type_length,
        nesting: &[],
        utf8: false,
        dictionary: None,
        skip_rows: 0,
        row_count: MAX_OFFSET,
        selection: None,
        byte_limit: MAX_OFFSET,
        predicate: None,
        result_limit: MAX_OFFSET,
    };
    decode_run(&job).expect("the pages do not decode")
}

fn decode_bytes(pages: Vec<Page>, codec: usize) -> Vec<u8> {
    decode(pages, codec, PhysicalType::FixedLenByteArray, 1).values.unwrap().bytes.to_vec()
}

/// Levels are checked apart from values, since a job need not make sense as a nested column.
fn check_levels(page: &mut &[u8], levels: &Levels, range: Range<usize>) {
    if levels.max == 0 {
        return;
    }
    let size = from_word(page.split_off(..4).unwrap().try_into().unwrap());
    // With their bit width in front, they read as indices into a dictionary of all levels.
    let indices = [&[levels.max.ilog2() as u8 + 1], page.split_off(..size).unwrap()].concat();
    let (entries, count) = (Vec::from_iter(0..=levels.max), range.len().min(MANY_LEVELS));
    let pages = vec![dictionary_page(&entries, entries.len()), data_page(encoding::RLE_DICTIONARY, &indices, count)];
    let expected = levels.given.map_or_else(|| vec![levels.otherwise; count], |given| given[range].to_vec());
    assert_eq!(decode_bytes(pages, UNCOMPRESSED), expected, "a level changed");
}

fn value_at<'a>(run: &'a DecodedRun, mut index: usize, job: &EncodeJob) -> &'a [u8] {
    let values = run.values.as_ref().unwrap();
    if job.physical_type == PhysicalType::Boolean {
        return if values.bytes[index / 8] >> (index % 8) & 1 == 1 { &[1] } else { &[0] };
    }
    if let Some(width) = job.values.width {
        return &values.bytes[index * width..][..width];
    }
    if let Some(indices) = &run.indices {
        let bytes = &indices[index * run.index_width..][..run.index_width];
        index = bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    }
    let offsets = values.offsets.as_ref().unwrap().as_chunks().0;
    &values.bytes[from_word(offsets[index])..from_word(offsets[index + 1])]
}

/// The content and the two bounds of each page.
fn decompress(chunk: &EncodedChunk, codec: usize) -> Vec<(Vec<u8>, [usize; 2])> {
    let mut bodies = &chunk.bytes[..];
    let mut pages = Vec::new();
    for row in chunk.pages.as_chunks().0.as_chunks::<6>().0 {
        let [stored_size, uncompressed_size, crc, min, max, _] = row.map(from_word);
        let stored = bodies.split_off(..stored_size).unwrap();
        assert_eq!(crc, crc32fast::hash(stored) as usize, "a wrong checksum");
        let flags = PageFlag::Compressed as usize;
        let page = Page { uncompressed_size, flags, ..data_page(encoding::PLAIN, stored, uncompressed_size) };
        pages.push((decode_bytes(vec![page], codec), [min, max]));
    }
    assert!(bodies.is_empty(), "bytes that belong to no page");
    pages
}

fn check_round_trip(job: &EncodeJob, chunk: &EncodedChunk) {
    let mut contents = decompress(chunk, job.codec);
    let dictionary = (job.encoding == encoding::RLE_DICTIONARY && !contents.is_empty()).then(|| contents.remove(0).0);
    let ends = job.page_ends.as_chunks().0;
    assert_eq!(contents.len(), ends.len(), "a page is missing");
    let written = |index: usize| job.values.at(job.picks.map_or(index, |picks| from_word(picks[index])) as u32);
    let (mut levels, mut values) = (0..0, 0..0);
    for ((content, bounds), &[level_end, value_end]) in contents.iter().zip(ends) {
        (levels, values) = (levels.end..from_word(level_end), values.end..from_word(value_end));
        let mut body = &content[..];
        check_levels(&mut body, &job.repetition, levels.clone());
        check_levels(&mut body, &job.definition, levels.clone());
        let mut pages = Vec::from_iter(dictionary.iter().map(|entries| dictionary_page(entries, chunk.entry_count)));
        pages.push(data_page(job.encoding, body, values.len()));
        let run = decode(pages, UNCOMPRESSED, job.physical_type, job.values.width.unwrap_or(0));
        for (index, value) in values.clone().map(written).enumerate() {
            assert_eq!(value_at(&run, index, job), value, "a value changed");
        }
        for &position in bounds.iter().filter(|&&position| position != NO_POSITION) {
            let bound = job.values.at(position as u32);
            assert!(values.clone().map(written).any(|value| value == bound), "a bound is no value of its page");
        }
    }
}

fuzz_target!(|request: &[u8]| -> Corpus {
    let Ok(job) = parse_job(request) else { return Corpus::Reject };
    // Any pick may repeat the longest value.
    let picked = job.picks.map_or(0.0, |picks| picks.len() as f64 * job.values.bytes.len() as f64);
    let declared_bytes = 3.0 * (request.len() as f64 + picked) + 32.0 * job.bloom_blocks as f64;
    if let Ok(chunk) = within_memory(declared_bytes, || encode_chunk(&job)) {
        check_round_trip(&job, &chunk);
    }
    Corpus::Keep
});
