//! UTF-8 validation of many strings at once.

use super::job::{ValuesView, from_word};
use crate::simd;

/// Whether each byte array from number `first` on is UTF-8.
pub fn are_utf8(values: ValuesView, first: usize) -> bool {
    let offsets = &values.offsets[first..];
    let text = &values.bytes[from_word(offsets[0])..];
    let (blocks, tail) = text.as_chunks();
    if blocks.iter().all(simd::is_ascii) && tail.iter().all(u8::is_ascii) {
        return true;
    }
    // Valid text splits into valid strings unless a cut falls inside a character.
    let cuts_character = |&offset| values.bytes.get(from_word(offset)).is_some_and(|byte| byte & 0xc0 == 0x80);
    simdutf8::basic::from_utf8(text).is_ok() && !offsets.iter().any(cuts_character)
}
