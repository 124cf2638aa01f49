//! Bytes that a job writes.

use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::job::MAX_OFFSET;

#[derive(Default)]
pub struct Output {
    pub buffer: Buffer,
}

pub fn bit_length(value: u64) -> usize {
    (u64::BITS - value.leading_zeros()) as usize
}

impl Output {
    /// Fails unless `count` more bytes are allowed.
    pub fn check_room(&self, count: usize) -> Result {
        require(self.buffer.len().saturating_add(count) <= MAX_OFFSET, Fault::TooLarge)
    }

    /// Appends `count` bytes with any content, and returns them with the padding after them.
    pub fn reserve(&mut self, count: usize) -> Result<&mut [u8]> {
        self.check_room(count)?;
        self.buffer.extend(count)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result {
        self.reserve(bytes.len())?[..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    pub fn uint(&mut self, value: u64, byte_count: usize) -> Result {
        self.reserve(byte_count)?[..8].copy_from_slice(&value.to_le_bytes());
        Ok(())
    }

    pub fn varint(&mut self, mut value: u64) -> Result {
        while value >= 0x80 {
            self.uint(value | 0x80, 1)?;
            value >>= 7;
        }
        self.uint(value, 1)
    }

    pub fn zigzag(&mut self, value: i64) -> Result {
        self.varint(((value << 1) ^ (value >> 63)) as u64)
    }

    /// Lowest bit first, with zeros up to `padded_count` values. Each value fits in `bit_width`.
    pub fn pack(&mut self, values: impl Iterator<Item = u64>, bit_width: usize, padded_count: usize) -> Result {
        let size = (padded_count as u64 * bit_width as u64).div_ceil(8).try_into().map_err(|_| Fault::TooLarge)?;
        let words = self.reserve(size)?.as_chunks_mut().0;
        let (mut at, mut window, mut window_bits) = (0, 0u64, 0);
        for value in values {
            window |= value << window_bits;
            window_bits += bit_width;
            if window_bits >= 64 {
                words[at] = window.to_le_bytes();
                at += 1;
                window_bits -= 64;
                window = value >> 1 >> (bit_width - window_bits - 1);
            }
        }
        for word in &mut words[at..size.div_ceil(8)] {
            *word = std::mem::take(&mut window).to_le_bytes();
        }
        Ok(())
    }
}
