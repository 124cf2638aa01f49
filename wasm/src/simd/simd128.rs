use std::arch::wasm32::*;

use super::{load, portable, store};

pub type Vector = v128;

/// With up to 7 bits before it in its first byte, a wider value does not fit a 32-bit lane.
const MAX_LANE_WIDTH: usize = 25;

/// How two loads, the second `bit_width / 2` bytes after the first, become the 8 values of a group. SIMD128 cannot
/// shift each lane by its own count, so a multiplication moves each value to the top of its lane.
#[derive(Clone, Copy)]
struct UnpackPlan {
    shuffle: [u32; 8],
    factor: [u32; 8],
}

static UNPACK_PLANS: [UnpackPlan; MAX_LANE_WIDTH + 1] = {
    let mut plans = [UnpackPlan { shuffle: [0; 8], factor: [0; 8] }; MAX_LANE_WIDTH + 1];
    let mut index = 8;
    while index < 8 * plans.len() {
        let (width, lane) = (index / 8, index % 8);
        let bit = lane * width - if lane < 4 { 0 } else { width / 2 * 8 };
        plans[width].shuffle[lane] = 0x0302_0100 + 0x0101_0101 * (bit / 8) as u32;
        plans[width].factor[lane] = 1 << (32 - width - bit % 8);
        index += 1;
    }
    plans
};

/// As the portable version.
#[inline]
pub fn unpack_groups<const N: usize>(packed: &[u8], bit_width: usize, out: &mut [[[u8; N]; 8]]) -> u32 {
    let Some(plan) = UNPACK_PLANS.get(bit_width) else {
        return portable::unpack_groups(packed, bit_width, out);
    };
    let shuffles: [v128; 2] = bytemuck::cast(plan.shuffle);
    let factors: [v128; 2] = bytemuck::cast(plan.factor);
    let mut largest = u32x4_splat(0);
    for (index, group) in out.iter_mut().enumerate() {
        let window = &packed[index * bit_width..][..32];
        let unpack_half = |half: usize| {
            let lanes = u8x16_swizzle(load(window, half * (bit_width / 2)), shuffles[half]);
            u32x4_shr(u32x4_mul(lanes, factors[half]), 32 - bit_width as u32)
        };
        let (low, high) = (unpack_half(0), unpack_half(1));
        largest = u32x4_max(largest, u32x4_max(low, high));
        let group = group.as_flattened_mut();
        let halves = u16x8_narrow_i32x4(low, high);
        match N {
            1 => store(group, 0, u64x2_extract_lane::<0>(u8x16_narrow_i16x8(halves, halves))),
            2 => store(group, 0, halves),
            _ => {
                store(group, 0, low);
                store(group, 16, high);
            }
        }
    }
    largest = u32x4_max(largest, u32x4_shuffle::<2, 3, 0, 1>(largest, largest));
    u32x4_extract_lane::<0>(largest).max(u32x4_extract_lane::<1>(largest))
}

/// A bit for each byte that is at least `threshold`.
#[inline]
pub fn mark_at_least(bytes: &[u8; 64], threshold: u8) -> u64 {
    let mark = |at| u64::from(u8x16_bitmask(u8x16_ge(load(bytes, at), u8x16_splat(threshold)))) << at;
    mark(0) | mark(16) | mark(32) | mark(48)
}

#[inline]
pub fn is_ascii(bytes: &[u8; 64]) -> bool {
    let pair = |at| v128_or(load(bytes, at), load(bytes, at + 16));
    u8x16_bitmask(v128_or(pair(0), pair(32))) == 0
}

/// The bytes of two vectors in turn.
#[inline]
pub fn interleave(first: v128, second: v128) -> [v128; 2] {
    [
        u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(first, second),
        u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(first, second),
    ]
}
