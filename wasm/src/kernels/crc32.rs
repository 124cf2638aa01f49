//! CRC-32, eight bytes at a time. Its tables are made on first use, since they would not compress in a download.

use std::sync::LazyLock;

use crate::simd::unrolled;

/// Table `n` advances the register over one byte and `n` zero bytes.
static TABLES: LazyLock<Vec<[u32; 256]>> = LazyLock::new(|| {
    let mut tables = vec![[0; 256]; 8];
    for byte in 0..256 {
        let mut state = byte as u32;
        for table in &mut tables {
            for _ in 0..8 {
                state = (state >> 1) ^ (0xedb8_8320 * (state & 1));
            }
            table[byte] = state;
        }
    }
    tables
});

pub fn crc32(bytes: &[u8]) -> u32 {
    let (tables, (words, tail)) = (&TABLES[..8], bytes.as_chunks());
    let mut state = u32::MAX;
    for &word in words {
        let word = u64::from_le_bytes(word) ^ u64::from(state);
        state = 0;
        unrolled!(i in [0, 1, 2, 3, 4, 5, 6, 7] { state ^= tables[7 - i][usize::from((word >> (8 * i)) as u8)] });
    }
    !tail.iter().fold(state, |state, &byte| (state >> 8) ^ tables[0][usize::from(state as u8 ^ byte)])
}
