//! The job contract of ts/backend/encode-contract.ts, which documents each field.

use crate::buffer::Buffer;
use crate::fault::{Fault, Result, require};
use crate::kernels::job::{MAX_OFFSET, Order, PhysicalType, ValuesView, from_word};

/// Values that all lie within their bytes.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub count: usize,
    pub bytes: &'a [u8],
    /// None for byte arrays.
    pub width: Option<usize>,
    offsets: &'a [[u8; 4]],
}

impl<'a> Values<'a> {
    pub fn checked(view: ValuesView<'a>, physical_type: PhysicalType, type_length: usize) -> Result<Self> {
        let ValuesView { count, bytes, offsets } = view;
        let width = match physical_type {
            PhysicalType::Boolean => Some(1),
            PhysicalType::Int32 | PhysicalType::Float => Some(4),
            PhysicalType::Int64 | PhysicalType::Double => Some(8),
            PhysicalType::Int96 => Some(12),
            PhysicalType::FixedLenByteArray => Some(type_length),
            PhysicalType::ByteArray => None,
        };
        let is_sound = match width {
            Some(width) => (1..=MAX_OFFSET).contains(&width) && count <= bytes.len() / width,
            None => offsets.get(..=count).is_some_and(|offsets| {
                offsets.is_sorted_by_key(|&offset| from_word(offset)) && from_word(offsets[count]) <= bytes.len()
            }),
        };
        require(is_sound, Fault::BadJob)?;
        require(physical_type != PhysicalType::Boolean || are_at_most(&bytes[..count], 1), Fault::BadJob)?;
        Ok(Self { count, bytes, width, offsets })
    }

    #[inline(always)]
    pub fn at(&self, position: u32) -> &'a [u8] {
        let position = position as usize;
        match self.width {
            Some(width) => &self.bytes[position * width..][..width],
            None => &self.bytes[from_word(self.offsets[position])..from_word(self.offsets[position + 1])],
        }
    }

    /// As `at`, where the width is known to be `WIDTH`.
    #[inline(always)]
    pub fn item<const WIDTH: usize>(&self, position: u32) -> [u8; WIDTH] {
        self.bytes.as_chunks().0[position as usize]
    }
}

/// Without an early exit, so that it is vectorized.
pub fn are_at_most(bytes: &[u8], limit: u8) -> bool {
    bytes.iter().fold(0, |most, &byte| byte.max(most)) <= limit
}

pub struct Levels<'a> {
    pub given: Option<&'a [u8]>,
    pub max: u8,
    /// What every level is where none are given.
    pub otherwise: u8,
}

#[derive(Clone, Copy)]
pub struct Ordering {
    pub order: Order,
    pub bit_width: usize,
}

pub struct EncodeJob<'a> {
    pub physical_type: PhysicalType,
    pub values: Values<'a>,
    pub picks: Option<&'a [[u8; 4]]>,
    pub repetition: Levels<'a>,
    pub definition: Levels<'a>,
    pub page_ends: &'a [[u8; 4]],
    pub encoding: usize,
    pub dictionary_bytes: usize,
    pub codec: usize,
    pub level: i32,
    pub ordering: Option<Ordering>,
    pub bloom_blocks: usize,
}

pub struct EncodedChunk {
    pub bytes: Buffer,
    pub pages: Buffer,
    pub entry_count: usize,
    /// Empty for none.
    pub bloom: Buffer,
}
