use super::{GROUP_WINDOW, load, narrow};

#[cfg(not(target_feature = "simd128"))]
pub type Vector = u128;

/// Unpacks groups of 8 values of 1 to 32 bits, and returns the largest. One too large for an item is stored as anything.
pub fn unpack_groups<const N: usize>(packed: &[u8], bit_width: usize, out: &mut [[[u8; N]; 8]]) -> u32 {
    let mask = (1 << bit_width) - 1;
    let mut largest = 0;
    for (index, group) in out.iter_mut().enumerate() {
        let window = &packed[index * bit_width..][..GROUP_WINDOW];
        for (lane, item) in group.iter_mut().enumerate() {
            let bit = lane * bit_width;
            let value = (load::<u64>(window, bit / 8) >> (bit % 8)) & mask;
            largest = largest.max(value as u32);
            *item = narrow(value);
        }
    }
    largest
}

/// A bit for each byte that is at least `threshold`.
#[cfg(not(target_feature = "simd128"))]
pub fn mark_at_least(bytes: &[u8; 64], threshold: u8) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| (word << 1) | u64::from(byte >= threshold))
}

#[cfg(not(target_feature = "simd128"))]
pub fn is_ascii(bytes: &[u8; 64]) -> bool {
    bytes.is_ascii()
}

/// The bytes of two vectors in turn.
#[cfg(not(target_feature = "simd128"))]
pub fn interleave(first: Vector, second: Vector) -> [Vector; 2] {
    let sources = [first.to_le_bytes(), second.to_le_bytes()];
    [0, 8].map(|start| Vector::from_le_bytes(std::array::from_fn(|i| sources[i % 2][start + i / 2])))
}
