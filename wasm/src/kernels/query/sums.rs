//! The count and the sum of each group.

use super::accumulator::{Accumulator, Block};
use super::grow_to;
use super::job::{OwnedVector, Pieces, Vector, WIDE_SUM_BYTES, buffer_for, validity_of};
use super::words::{Slots, leading_bytes, read_numbers, significant_bytes};
use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::job::Order;

const WIDE_LIMBS: usize = WIDE_SUM_BYTES / 8;
/// Processors differ in the bits of a NaN that they make.
const NAN_BITS: u64 = 0x7ff8 << 48;

#[inline(always)]
fn pick(order: Order, groups: &[u32], bits_of: impl Fn(usize) -> u64) -> Result<OwnedVector> {
    let mut bytes = buffer_for(groups.len(), 8)?;
    for (item, &group) in bytes.as_chunks_mut().0.iter_mut().zip(groups) {
        *item = bits_of(group as usize).to_le_bytes();
    }
    Ok(OwnedVector::of_items(groups.len(), order, 8, bytes))
}

struct Count<'a> {
    pieces: &'a Pieces<'a>,
    counts: Vec<u32>,
}

impl Accumulator for Count<'_> {
    fn grow_to(&mut self, group_count: usize) -> Result {
        grow_to(&mut self.counts, group_count, 0)
    }

    fn add(&mut self, &Block { piece, first, ids }: &Block, _: &mut [u64]) -> Result {
        let counts = &mut self.counts[..];
        self.pieces.vectors[piece].for_each_present(first, ids.len(), |i| counts[ids[i] as usize] += 1);
        Ok(())
    }

    fn result(&self, groups: &[u32]) -> Result<OwnedVector> {
        pick(Order::Signed, groups, |group| self.counts[group].into())
    }
}

/// Which groups have a value. Without nulls all have, and nothing is kept.
struct Presence(Option<Vec<bool>>);

impl Presence {
    fn new(pieces: &Pieces) -> Self {
        Self(pieces.vectors.iter().any(|vector| vector.validity.is_some() || vector.count == 0).then(Vec::new))
    }

    fn grow_to(&mut self, group_count: usize) -> Result {
        self.0.as_mut().map_or(Ok(()), |flags| grow_to(flags, group_count, false))
    }

    #[inline(never)]
    fn add(&mut self, vector: &Vector, &Block { first, ids, .. }: &Block) {
        if let Some(flags) = self.0.as_deref_mut() {
            vector.for_each_present(first, ids.len(), |i| flags[ids[i] as usize] = true);
        }
    }

    #[inline(never)]
    fn validity(&self, groups: &[u32]) -> Result<Option<Buffer>> {
        self.0.as_ref().map_or(Ok(None), |flags| validity_of(groups, |group| flags[group as usize]))
    }
}

struct FloatSum<'a> {
    pieces: &'a Pieces<'a>,
    presence: Presence,
    sums: Vec<f64>,
}

impl Accumulator for FloatSum<'_> {
    fn grow_to(&mut self, group_count: usize) -> Result {
        self.presence.grow_to(group_count)?;
        grow_to(&mut self.sums, group_count, 0.0)
    }

    fn add(&mut self, block: &Block, numbers: &mut [u64]) -> Result {
        let (vector, sums, ids) = (&self.pieces.vectors[block.piece], &mut self.sums[..], block.ids);
        self.presence.add(vector, block);
        read_numbers(vector, Slots::From(block.first), numbers);
        vector.for_each_present(block.first, ids.len(), |i| sums[ids[i] as usize] += f64::from_bits(numbers[i]));
        Ok(())
    }

    fn result(&self, groups: &[u32]) -> Result<OwnedVector> {
        let bits_of = |sum: f64| if sum.is_nan() { NAN_BITS } else { sum.to_bits() };
        let sums = pick(Order::Float, groups, |group| bits_of(self.sums[group]))?;
        Ok(OwnedVector { validity: self.presence.validity(groups)?, ..sums })
    }
}

/// Two's complement, the lowest limb first. It has a limb more than a result, so that no sum of one job wraps around.
#[derive(Clone, Copy, Default)]
struct Wide([u64; WIDE_LIMBS + 1]);

impl Wide {
    fn of(low: u64, is_negative: bool) -> Self {
        Self(std::array::from_fn(|limb| if limb == 0 { low } else { u64::from(is_negative).wrapping_neg() }))
    }

    fn of_digits(big_endian: &[u8]) -> Result<Self> {
        require(big_endian.len() <= WIDE_SUM_BYTES, Fault::TooLarge)?;
        let mut bytes = [if big_endian[0] >= 0x80 { 0xff } else { 0 }; WIDE_SUM_BYTES + 8];
        bytes.iter_mut().zip(big_endian.iter().rev()).for_each(|(byte, &digit)| *byte = digit);
        Ok(Self(bytemuck::cast(bytes)))
    }

    #[inline(never)]
    fn add(&mut self, other: &Self) {
        let mut carry = 0;
        for (limb, &more) in self.0.iter_mut().zip(&other.0) {
            let sum = u128::from(*limb) + u128::from(more) + carry;
            (*limb, carry) = (sum as u64, sum >> 64);
        }
    }

    fn fits(&self, limb_count: usize) -> bool {
        let sign = (self.0[limb_count - 1] as i64 >> 63) as u64;
        self.0[limb_count..].iter().all(|&limb| limb == sign)
    }
}

/// A sum is its 64-bit part plus its wide part. There are no wide parts until a value or a sum needs one.
struct ExactSum<'a> {
    pieces: &'a Pieces<'a>,
    presence: Presence,
    sums: Vec<i64>,
    wides: Vec<Wide>,
}

#[cold]
#[inline(never)]
fn add_wide(wides: &mut Vec<Wide>, group: usize, value: Result<Wide>) -> Result {
    grow_to(wides, group + 1, Wide::default())?;
    wides[group].add(&value?);
    Ok(())
}

impl ExactSum<'_> {
    #[inline(never)]
    fn sum_of(&self, group: u32) -> Wide {
        let narrow = self.sums[group as usize];
        let mut sum = self.wides.get(group as usize).copied().unwrap_or_default();
        sum.add(&Wide::of(narrow as u64, narrow < 0));
        sum
    }

    fn with_wide_parts(&self, groups: &[u32]) -> Result<OwnedVector> {
        if groups.iter().all(|&group| self.sum_of(group).fits(1)) {
            return pick(Order::Signed, groups, |group| self.sum_of(group as u32).0[0]);
        }
        let mut bytes = buffer_for(groups.len(), WIDE_SUM_BYTES)?;
        for (item, &group) in bytes.as_chunks_mut::<WIDE_SUM_BYTES>().0.iter_mut().zip(groups) {
            let sum = self.sum_of(group);
            require(sum.fits(WIDE_LIMBS), Fault::TooLarge)?;
            item.as_chunks_mut().0.iter_mut().rev().zip(sum.0).for_each(|(eight, limb)| *eight = limb.to_be_bytes());
        }
        Ok(OwnedVector::of_items(groups.len(), Order::Decimal, WIDE_SUM_BYTES, bytes))
    }
}

impl Accumulator for ExactSum<'_> {
    fn grow_to(&mut self, group_count: usize) -> Result {
        self.presence.grow_to(group_count)?;
        grow_to(&mut self.sums, group_count, 0)
    }

    fn add(&mut self, block: &Block, numbers: &mut [u64]) -> Result {
        let (vector, sums, ids) = (&self.pieces.vectors[block.piece], &mut self.sums[..], block.ids);
        let (wides, mut outcome) = (&mut self.wides, Ok(()));
        self.presence.add(vector, block);
        if vector.order == Order::Decimal {
            vector.for_each_present(block.first, ids.len(), |i| {
                let digits = significant_bytes(vector.value(block.first + i));
                if digits.len() > 8 {
                    numbers[i] = 0;
                    outcome = outcome.and(add_wide(wides, ids[i] as usize, Wide::of_digits(digits)));
                } else {
                    numbers[i] = (leading_bytes(digits).swap_bytes() as i64 >> (64 - 8 * digits.len())) as u64;
                }
            });
        } else {
            read_numbers(vector, Slots::From(block.first), numbers);
        }
        let is_signed = vector.order != Order::Unsigned;
        vector.for_each_present(block.first, ids.len(), |i| {
            let (group, value) = (ids[i] as usize, numbers[i] as i64);
            match sums[group].checked_add(value) {
                Some(sum) if is_signed || value >= 0 => sums[group] = sum,
                _ => outcome = outcome.and(add_wide(wides, group, Ok(Wide::of(numbers[i], is_signed && value < 0)))),
            }
        });
        outcome
    }

    fn result(&self, groups: &[u32]) -> Result<OwnedVector> {
        let sums = if self.wides.is_empty() {
            pick(Order::Signed, groups, |group| self.sums[group] as u64)
        } else {
            self.with_wide_parts(groups)
        };
        Ok(OwnedVector { validity: self.presence.validity(groups)?, ..sums? })
    }
}

pub fn count_of<'a>(pieces: &'a Pieces<'a>) -> Box<dyn Accumulator + 'a> {
    Box::new(Count { pieces, counts: Vec::new() })
}

pub fn sum_of<'a>(pieces: &'a Pieces<'a>) -> Result<Box<dyn Accumulator + 'a>> {
    let presence = Presence::new(pieces);
    if pieces.vectors.iter().all(|vector| vector.order == Order::Float) {
        return Ok(Box::new(FloatSum { pieces, presence, sums: Vec::new() }));
    }
    let is_exact = |vector: &Vector| matches!(vector.order, Order::Signed | Order::Unsigned | Order::Decimal);
    require(pieces.vectors.iter().all(is_exact), Fault::BadJob)?;
    Ok(Box::new(ExactSum { pieces, presence, sums: Vec::new(), wides: Vec::new() }))
}
