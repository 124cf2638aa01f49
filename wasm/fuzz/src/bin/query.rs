//! Runs query jobs. An input is a request of src/kernels/query/message.rs.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use marquetry_fuzz::{MANY_LEVELS, within_memory};
use marquetry_wasm::buffer::Buffer;
use marquetry_wasm::kernels::query::job::Vector;
use marquetry_wasm::kernels::query::message::{Job, answer, parse_job};

const BYTES_PER_SLOT: f64 = 64.0;
const BYTES_PER_PIECE: f64 = (16 << 10) as f64;

/// The rows that a job states apart from its columns, and the pieces of each column.
fn contents_of<'a>(job: &'a Job) -> (usize, Vec<&'a [Vector<'a>]>) {
    match job {
        Job::Gather { pieces, rows } => (rows.len(), vec![&pieces.vectors]),
        Job::Group(job) => {
            let columns = job.keys.iter().chain(job.values.iter().map(|(_, pieces)| pieces));
            (job.row_counts.iter().sum(), columns.map(|pieces| &pieces.vectors[..]).collect())
        }
        Job::Sort(job) => (job.row_count, job.keys.iter().map(|key| &key.pieces.vectors[..]).collect()),
        Job::Search { vector, .. } => (0, vec![std::slice::from_ref(vector)]),
    }
}

/// The checksums of a reply, whose memory it spoils for the next job to reuse.
fn digest(reply: Vec<Buffer>) -> Vec<u32> {
    let take_checksum = |mut buffer: Buffer| {
        let checksum = crc32fast::hash(&buffer);
        buffer.fill(0xff);
        checksum
    };
    reply.into_iter().map(take_checksum).collect()
}

fuzz_target!(|request: &[u8]| -> Corpus {
    let Ok(job) = parse_job(request) else { return Corpus::Reject };
    let (row_count, columns) = contents_of(&job);
    let vectors = columns.concat();
    let slot_count = row_count + vectors.iter().map(|vector| vector.count + vector.entry_count()).sum::<usize>();
    if slot_count > MANY_LEVELS {
        return Corpus::Reject;
    }
    // Any slot of a result may repeat the longest value of its column.
    let longest = |vector: &Vector| if vector.offsets.is_some() { vector.bytes.len() } else { vector.width };
    let row_bytes: usize = columns.iter().filter_map(|pieces| pieces.iter().map(longest).max()).sum();
    let declared_bytes =
        BYTES_PER_PIECE * vectors.len() as f64 + slot_count as f64 * (BYTES_PER_SLOT + row_bytes as f64);
    let mut reseeded = request.to_vec();
    reseeded[0] ^= 1;
    within_memory(declared_bytes, || {
        // The second run may find less memory to spare, so only results are compared.
        if let Ok(first) = answer(request).map(digest)
            && let Ok(second) = answer(&reseeded).map(digest)
        {
            assert_eq!(first, second, "the result depends on the seed, or on what memory held before");
        }
    });
    Corpus::Keep
});
