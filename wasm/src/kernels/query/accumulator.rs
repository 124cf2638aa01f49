//! What counts, sums and extremes have in common.

use super::job::OwnedVector;
use crate::fault::Result;

/// At most BLOCK_SIZE slots of one piece.
pub struct Block<'a> {
    pub piece: usize,
    pub first: usize,
    /// The group of each slot.
    pub ids: &'a [u32],
}

/// One value for each group.
pub trait Accumulator {
    fn grow_to(&mut self, group_count: usize) -> Result;
    /// `spare` has a word for each slot.
    fn add(&mut self, block: &Block, spare: &mut [u64]) -> Result;
    fn result(&self, groups: &[u32]) -> Result<OwnedVector>;
}
