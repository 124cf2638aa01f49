//! The encode kernels, with the design and the file names of ts/reference/encode.

pub mod chunk;
mod codec;
mod delta;
mod dictionary;
mod hybrid;
pub mod job;
mod output;
mod plain;
mod statistics;

use crate::fault::{Fault, Result};

/// Gives a fault where `collect` would trap for want of memory.
fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.len()).map_err(|_| Fault::TooLarge)?;
    all.extend(items);
    Ok(all)
}
