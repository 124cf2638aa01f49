//! The inner loops that have a SIMD128 version and a portable one.

mod portable;
#[cfg(target_feature = "simd128")]
mod simd128;

#[cfg(not(target_feature = "simd128"))]
pub use portable::{Vector, interleave, is_ascii, mark_at_least, unpack_groups};
#[cfg(target_feature = "simd128")]
pub use simd128::{Vector, interleave, is_ascii, mark_at_least, unpack_groups};

/// How many bytes `unpack_groups` needs from the start of each group.
pub const GROUP_WINDOW: usize = 40;

/// Writes out the rounds of a short loop. Engines do not unroll loops, nor does a build for size.
macro_rules! unrolled {
    ($index:ident in [$($value:literal),*] $body:block) => {
        $({
            let $index: usize = $value;
            $body
        })*
    };
}
pub(crate) use unrolled;

#[inline(always)]
pub fn load<T: bytemuck::Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

#[inline(always)]
pub fn store<T: bytemuck::Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..at + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

/// The low `N` bytes of a number.
#[inline(always)]
pub fn narrow<const N: usize>(value: u64) -> [u8; N] {
    let mut item = [0; N];
    item.copy_from_slice(&value.to_le_bytes()[..N]);
    item
}

/// Repeats `item` over the first `count` items of `out`, and up to a vector more. For short runs, this is much faster
/// than `memory.fill`, which leaves WebAssembly.
#[inline(always)]
pub fn fill<const N: usize>(out: &mut [[u8; N]], count: usize, item: u32) {
    let word = u32::from_le_bytes(std::array::from_fn(|i| item.to_le_bytes()[i % N]));
    let vector: Vector = bytemuck::cast([word; 4]);
    for chunk in &mut out.as_flattened_mut().as_chunks_mut::<16>().0[..(count * N).div_ceil(16)] {
        store(chunk, 0, vector);
    }
}
