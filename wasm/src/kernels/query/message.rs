//! Jobs and results as the lists of buffers that ts/backend/query-messages.ts writes and reads.
//!
//! A request is a random word, the number of buffers, the length of each, and the buffers.

use super::gather::gather;
use super::group::group;
use super::job::{GroupJob, Indices, NO_ROW, OwnedVector, Pieces, Reduction, SortJob, SortKey, Vector};
use super::search::search;
use super::sort::sort;
use super::{filled, push};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::bits::ByteReader;
use crate::kernels::job::Order;

pub enum Job<'a> {
    Gather { pieces: Pieces<'a>, rows: Vec<u32> },
    Group(GroupJob<'a>),
    Sort(SortJob<'a>),
    Search { is_at_end: bool, vector: Vector<'a>, part: &'a [u8] },
}

struct Request<'a> {
    buffers: Vec<&'a [u8]>,
    words: ByteReader<'a>,
}

impl<'a> Request<'a> {
    #[inline(never)]
    fn word(&mut self) -> Result<usize> {
        self.words.words().map(|[word]| word)
    }

    fn buffer_at(&self, position: usize) -> Result<Option<&'a [u8]>> {
        self.buffers.get(position).map(|&buffer| (position > 0).then_some(buffer)).ok_or(Fault::BadJob)
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let position = self.word()?;
        Ok(self.buffer_at(position)?.unwrap_or_default())
    }

    fn vector(&mut self, before: Option<&Vector<'a>>) -> Result<Vector<'a>> {
        let [count, order, width, index_width, bytes, offsets, indices, validity] = self.words.words()?;
        let dictionary = [bytes, offsets];
        let vector = Vector {
            count,
            order: Order::numbered(order)?,
            width,
            bytes: self.buffer_at(bytes)?.unwrap_or_default(),
            offsets: self.buffer_at(offsets)?.map(|bytes| bytes.as_chunks().0),
            indices: self.buffer_at(indices)?.map(|bytes| Indices { width: index_width, bytes, dictionary }),
            validity: self.buffer_at(validity)?,
        };
        vector.check(before)?;
        Ok(vector)
    }

    /// `read` also gets the item before its own.
    fn list<T>(&mut self, read: impl Fn(&mut Self, Option<&T>) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.word()? {
            let item = read(self, items.last())?;
            push(&mut items, item)?;
        }
        Ok(items)
    }

    fn pieces(&mut self) -> Result<Pieces<'a>> {
        Pieces::new(self.list(Self::vector)?)
    }

    fn gather_job(&mut self) -> Result<Job<'a>> {
        let (pieces, given) = (self.pieces()?, self.bytes()?.as_chunks().0);
        let mut rows = filled(given.len(), 0)?;
        for (row, word) in rows.iter_mut().zip(given) {
            *row = u32::from_le_bytes(*word);
        }
        require(rows.iter().all(|&row| (row as usize) < pieces.row_count() || row == NO_ROW), Fault::BadJob)?;
        Ok(Job::Gather { pieces, rows })
    }

    fn group_job(&mut self, seed: u64) -> Result<Job<'a>> {
        let reductions = [Reduction::Count, Reduction::Sum, Reduction::Min, Reduction::Max];
        Ok(Job::Group(GroupJob {
            most_unsplit: self.word()?,
            row_counts: self.list(|from, _| from.word())?,
            keys: self.list(|from, _| from.pieces())?,
            values: self.list(|from, _| Ok((*reductions.get(from.word()?).ok_or(Fault::BadJob)?, from.pieces()?)))?,
            seed,
        }))
    }

    fn sort_job(&mut self) -> Result<Job<'a>> {
        let (row_count, limit) = (self.word()?, self.word()?);
        let keys = self.list(|from, _| {
            Ok(SortKey { is_descending: from.word()? != 0, has_nulls_first: from.word()? != 0, pieces: from.pieces()? })
        })?;
        Ok(Job::Sort(SortJob { row_count, limit, keys }))
    }
}

pub fn parse_job(request: &[u8]) -> Result<Job<'_>> {
    let mut reader = ByteReader::new(request, Fault::BadJob);
    let [seed, buffer_count] = reader.words()?;
    let mut buffers = Vec::new();
    for size in reader.take(buffer_count.saturating_mul(4))?.as_chunks().0 {
        push(&mut buffers, reader.take(u32::from_le_bytes(*size) as usize)?)?;
    }
    let words = ByteReader::new(buffers.first().ok_or(Fault::BadJob)?, Fault::BadJob);
    let mut request = Request { buffers, words };
    match request.word()? {
        0 => request.gather_job(),
        1 => request.group_job(seed as u64),
        2 => request.sort_job(),
        3 => Ok(Job::Search { is_at_end: request.word()? != 0, vector: request.vector(None)?, part: request.bytes()? }),
        _ => Err(Fault::BadJob),
    }
}

/// The first buffer holds the words.
struct Reply(Vec<Buffer>);

impl Reply {
    #[inline(never)]
    fn word(&mut self, value: usize) -> Result {
        self.0[0].append(&(value as u32).to_le_bytes())
    }

    #[inline(never)]
    fn buffer(&mut self, contents: Option<Buffer>) -> Result {
        let Some(contents) = contents else { return self.word(0) };
        self.word(self.0.len())?;
        push(&mut self.0, contents)
    }

    fn vector(&mut self, from: OwnedVector) -> Result {
        [from.count, from.order as usize, from.width].into_iter().try_for_each(|value| self.word(value))?;
        [Some(from.bytes), from.offsets, from.indices, from.validity].into_iter().try_for_each(|part| self.buffer(part))
    }
}

/// Runs the job in `request`, which may be any bytes.
pub fn answer(request: &[u8]) -> Result<Vec<Buffer>> {
    let mut reply = Reply(vec![Buffer::default()]);
    match parse_job(request)? {
        Job::Gather { pieces, rows } => reply.vector(gather(&pieces, &rows)?)?,
        Job::Group(job) => {
            let results = group(&job)?;
            reply.word(results.len())?;
            for groups in results {
                reply.word(groups.count)?;
                groups.vectors.into_iter().try_for_each(|vector| reply.vector(vector))?;
            }
        }
        Job::Sort(job) => {
            let mut rows = Buffer::default();
            rows.append(bytemuck::cast_slice(&sort(job)?))?;
            reply.buffer(Some(rows))?;
        }
        Job::Search { is_at_end, vector, part } => reply.buffer(Some(search(&vector, part, is_at_end)?))?,
    }
    Ok(reply.0)
}
