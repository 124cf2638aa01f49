//! Reduces the rows of each group to one.

use super::accumulator::{Accumulator, Block};
use super::extremes::Extreme;
use super::gather::gather;
use super::group_ids::GroupIds;
use super::job::{GroupJob, Groups, NO_ROW, Pieces, Reduction};
use super::partition::{PARTITION_COUNT, partitions_of};
use super::sums::{count_of, sum_of};
use super::{filled, grow_to, push};
use crate::fault::{Fault, Result, require};
use crate::kernels::bits::BLOCK_SIZE;

type AnyAccumulator<'a> = Box<dyn Accumulator + 'a>;

fn check_row_counts(job: &GroupJob, pieces: &Pieces, may_be_empty: bool) -> Result {
    let mut pairs = pieces.vectors.iter().zip(&job.row_counts);
    let agree = pairs.all(|(vector, &count)| vector.count == count || may_be_empty && vector.count == 0);
    require(agree && pieces.vectors.len() == job.row_counts.len(), Fault::BadJob)
}

/// Returns the first row of each group.
fn accumulate(job: &GroupJob, accumulators: &mut [AnyAccumulator]) -> Result<Vec<u32>> {
    let row_count = job.row_counts.iter().fold(0usize, |sum, &count| sum.saturating_add(count));
    require(row_count < NO_ROW as usize, Fault::BadJob)?;
    let mut group_ids = (!job.keys.is_empty()).then(|| GroupIds::new(&job.keys, row_count, job.seed)).transpose()?;
    let mut first_rows = filled(usize::from(group_ids.is_none() && row_count > 0), 0)?;
    let (mut ids, mut spare, mut first_row) = (filled(BLOCK_SIZE, 0)?, filled(BLOCK_SIZE, 0)?, 0);
    for (piece, &piece_rows) in job.row_counts.iter().enumerate() {
        for first in (0..piece_rows).step_by(BLOCK_SIZE) {
            let ids = &mut ids[..BLOCK_SIZE.min(piece_rows - first)];
            if let Some(group_ids) = &mut group_ids {
                group_ids.assign(piece, first, ids)?;
                let (mut found, mut at) = (first_rows.len(), 0);
                grow_to(&mut first_rows, group_ids.count(), 0)?;
                while found < first_rows.len() {
                    first_rows[found] = (first_row + at) as u32;
                    found += usize::from(ids[at] as usize == found);
                    at += 1;
                }
            }
            for (accumulator, (_, pieces)) in accumulators.iter_mut().zip(&job.values) {
                accumulator.grow_to(first_rows.len())?;
                if pieces.vectors[piece].count > 0 {
                    accumulator.add(&Block { piece, first, ids }, &mut spare[..ids.len()])?;
                }
            }
            first_row += ids.len();
        }
    }
    Ok(first_rows)
}

pub fn group(job: &GroupJob) -> Result<Vec<Groups>> {
    job.keys.iter().try_for_each(|pieces| check_row_counts(job, pieces, false))?;
    let mut accumulators = Vec::new();
    for (reduction, pieces) in &job.values {
        check_row_counts(job, pieces, true)?;
        let accumulator: AnyAccumulator = match reduction {
            Reduction::Count => count_of(pieces),
            Reduction::Sum => sum_of(pieces)?,
            Reduction::Min | Reduction::Max => Box::new(Extreme::new(pieces, *reduction == Reduction::Max)?),
        };
        push(&mut accumulators, accumulator)?;
    }
    let first_rows = accumulate(job, &mut accumulators)?;

    let is_split = first_rows.len() > job.most_unsplit;
    let partitions = if is_split { partitions_of(&job.keys, &first_rows) } else { filled(first_rows.len(), 0) }?;
    let mut members = filled(if is_split { PARTITION_COUNT } else { 1 }, Vec::new())?;
    for (group, partition) in (0..).zip(partitions) {
        push(&mut members[partition as usize], group)?;
    }
    let mut results = Vec::new();
    for groups in members {
        let (mut rows, mut vectors) = (filled(groups.len(), 0)?, Vec::new());
        rows.iter_mut().zip(&groups).for_each(|(row, &group)| *row = first_rows[group as usize]);
        job.keys.iter().try_for_each(|pieces| push(&mut vectors, gather(pieces, &rows)?))?;
        accumulators.iter().try_for_each(|accumulator| push(&mut vectors, accumulator.result(&groups)?))?;
        push(&mut results, Groups { count: groups.len(), vectors })?;
    }
    Ok(results)
}
