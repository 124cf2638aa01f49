//! The kernels that group, sort, gather and search, with the design and the file names of native/kernels/query.

mod accumulator;
mod extremes;
mod gather;
mod group;
mod group_ids;
mod index_table;
pub mod job;
pub mod message;
mod numbering;
mod partition;
mod search;
mod sort;
mod sums;
mod words;

use crate::fault::{Fault, Result};

// Lists grow only through these three, which give a fault where the methods of `Vec` would trap for want of memory.

#[inline(never)]
fn filled<T: Clone>(count: usize, value: T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    grow_to(&mut items, count, value)?;
    Ok(items)
}

#[inline(never)]
fn grow_to<T: Clone>(items: &mut Vec<T>, count: usize, value: T) -> Result {
    if count > items.len() {
        items.try_reserve(count - items.len()).map_err(|_| Fault::TooLarge)?;
        items.resize(count, value);
    }
    Ok(())
}

#[inline]
fn push<T>(items: &mut Vec<T>, item: T) -> Result {
    items.try_reserve(1).map_err(|_| Fault::TooLarge)?;
    items.push(item);
    Ok(())
}
