//! Decodes any job, in new memory and again in used memory.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use marquetry_fuzz::{MANY_LEVELS, within_memory};
use marquetry_wasm::buffer::Buffer;
use marquetry_wasm::inflate;
use marquetry_wasm::kernels::chunk::decode_run;
use marquetry_wasm::kernels::job::{DecodeJob, DecodedRun, MAX_OFFSET, PageFlag, PhysicalType};
use marquetry_wasm::message::parse_job;

/// Without this flag, which kernels do not know, a page is given the right checksum.
const KEEPS_CRC: usize = 32;
const GZIP: usize = 2;
const BROTLI: usize = 4;
const MAX_INFLATED_SIZE: usize = 1 << 16;

fn level_count(job: &DecodeJob) -> u64 {
    job.pages.iter().map(|page| page.level_count as u64).sum()
}

/// Whether the job has few levels, or keeps something of each, so that it soon runs out of memory.
fn ends_soon(job: &DecodeJob) -> bool {
    let count = level_count(job);
    let wants_all =
        job.skip_rows == 0 && job.row_count as u64 >= count && job.selection.is_none() && job.predicate.is_none();
    let has_width = job.physical_type != PhysicalType::FixedLenByteArray || job.type_length > 0;
    count <= MANY_LEVELS as u64
        || (wants_all && has_width && !job.pages.iter().any(|page| page.has(PageFlag::AfterGap)))
}

fn declared_bytes(job: &DecodeJob, request_size: usize) -> f64 {
    let page_bytes = request_size as f64 + job.pages.iter().map(|page| page.decoded_size() as f64).sum::<f64>();
    let levels = level_count(job) as f64;
    let slot_bytes = job.item_width() as f64 + 4.0 * (job.nesting.len() + 1) as f64;
    // Any byte array may repeat the longest one.
    let repeats = if job.physical_type == PhysicalType::ByteArray { levels * page_bytes } else { 0.0 };
    let byte_limit = if job.predicate.is_some() { MAX_OFFSET } else { job.byte_limit };
    2.0 * page_bytes + levels * slot_bytes + repeats.min(byte_limit as f64)
}

/// Every count, and the checksum and length of each buffer. Leaves the buffers dirty for the next run.
fn digest(run: DecodedRun) -> Vec<Option<usize>> {
    let mut numbers = vec![Some(run.started_rows), Some(run.index_width)];
    let mut buffers: Vec<Option<Buffer>> = vec![run.indices];
    for level in run.levels {
        numbers.extend([Some(level.slot_count), Some(level.null_count)]);
        buffers.extend([level.validity, level.offsets]);
    }
    if let Some(values) = run.values {
        numbers.push(Some(values.count));
        buffers.extend([Some(values.bytes), values.offsets]);
    }
    for mut buffer in buffers {
        numbers.push(buffer.as_deref().map(|bytes| crc32fast::hash(bytes) as usize));
        numbers.push(buffer.as_deref().map(<[u8]>::len));
        buffer.iter_mut().for_each(|bytes| bytes.fill(0xff));
    }
    numbers
}

fuzz_target!(|request: &[u8]| -> Corpus {
    let Ok(mut job) = parse_job(request) else { return Corpus::Reject };
    if matches!(job.codec, GZIP | BROTLI) {
        let inflate = if job.codec == GZIP { inflate::gzip } else { inflate::brotli };
        if let Some(page) = job.pages.first() {
            inflate(page.stored, &mut vec![0; page.uncompressed_size.min(MAX_INFLATED_SIZE)]);
        }
        return Corpus::Keep;
    }
    if !ends_soon(&job) {
        return Corpus::Reject;
    }
    for page in job.pages.iter_mut().filter(|page| page.flags & KEEPS_CRC == 0) {
        page.crc = crc32fast::hash(page.stored) as usize;
    }
    within_memory(declared_bytes(&job, request.len()), || {
        // The second run may find less memory to spare, so only results are compared.
        if let Ok(first) = decode_run(&job).map(digest)
            && let Ok(second) = decode_run(&job).map(digest)
        {
            assert_eq!(first, second, "the result depends on what memory held before");
        }
    });
    Corpus::Keep
});
