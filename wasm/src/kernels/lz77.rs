//! The copying of earlier output that Snappy and LZ4 share.

use crate::simd::{Vector, load, store};

/// The two ranges may overlap: all 16 bytes are read before any is written.
#[inline(always)]
pub fn copy16(out: &mut [u8], from: usize, to: usize) {
    store(out, to, load::<Vector>(out, from));
}

/// At `at`, repeats the output from `offset` bytes back, at least 1, for `length` bytes. May write 15 bytes more.
#[inline(always)]
pub fn copy_match(out: &mut [u8], mut at: usize, offset: usize, length: usize) {
    let (mut from, end) = (at - offset, at + length);
    // Each pass doubles a short pattern.
    while at - from < 16 && at < end {
        copy16(out, from, at);
        at += at - from;
    }
    while at < end {
        copy16(out, from, at);
        (from, at) = (from + 16, at + 16);
    }
}
