//! The job contract of ts/backend/contract.ts, which documents each field.

use crate::buffer::Buffer;
use crate::fault::{Fault, Result};

pub const MAX_OFFSET: usize = i32::MAX as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PhysicalType {
    Boolean,
    Int32,
    Int64,
    Int96,
    Float,
    Double,
    ByteArray,
    FixedLenByteArray,
}

impl PhysicalType {
    pub fn numbered(number: usize) -> Result<Self> {
        use PhysicalType::*;
        let types = [Boolean, Int32, Int64, Int96, Float, Double, ByteArray, FixedLenByteArray];
        types.get(number).copied().ok_or(Fault::BadJob)
    }

    /// Whether PLAIN values are stored just as they are decoded.
    pub fn is_stored_as_items(self) -> bool {
        !matches!(self, Self::Boolean | Self::ByteArray)
    }
}

pub mod repetition {
    pub const OPTIONAL: u8 = 1;
    pub const REPEATED: u8 = 2;
}

pub mod encoding {
    pub const PLAIN: usize = 0;
    pub const PLAIN_DICTIONARY: usize = 2;
    pub const RLE: usize = 3;
    pub const DELTA_BINARY_PACKED: usize = 5;
    pub const DELTA_LENGTH_BYTE_ARRAY: usize = 6;
    pub const DELTA_BYTE_ARRAY: usize = 7;
    pub const RLE_DICTIONARY: usize = 8;
    pub const BYTE_STREAM_SPLIT: usize = 9;
}

pub mod page_type {
    pub const DATA_PAGE: usize = 0;
    pub const DICTIONARY_PAGE: usize = 2;
    pub const DATA_PAGE_V2: usize = 3;
}

#[derive(Clone, Copy)]
pub enum PageFlag {
    Compressed = 1,
    HasCrc = 2,
    BitPackedRepetition = 4,
    BitPackedDefinition = 8,
    AfterGap = 16,
}

#[derive(Debug)]
pub struct KernelFault {
    pub fault: Fault,
    pub page: Option<usize>,
}

impl From<Fault> for KernelFault {
    fn from(fault: Fault) -> Self {
        Self { fault, page: None }
    }
}

pub struct Page<'a> {
    pub kind: usize,
    pub encoding: usize,
    pub stored: &'a [u8],
    pub uncompressed_size: usize,
    pub level_count: usize,
    pub repetition_size: usize,
    pub definition_size: usize,
    pub crc: usize,
    pub flags: usize,
}

impl Page<'_> {
    pub fn has(&self, flag: PageFlag) -> bool {
        self.flags & flag as usize != 0
    }

    pub fn decoded_size(&self) -> usize {
        if self.has(PageFlag::Compressed) { self.uncompressed_size } else { self.stored.len() }
    }

    pub fn is_dictionary(&self) -> bool {
        self.kind == page_type::DICTIONARY_PAGE
    }

    pub fn is_v2(&self) -> bool {
        self.kind == page_type::DATA_PAGE_V2
    }

    pub fn has_indices(&self) -> bool {
        matches!(self.encoding, encoding::RLE_DICTIONARY | encoding::PLAIN_DICTIONARY)
    }
}

/// A little-endian 32-bit number at any alignment.
pub type Word = [u8; 4];

#[inline(always)]
pub fn from_word(word: Word) -> usize {
    u32::from_le_bytes(word) as usize
}

#[inline(always)]
pub fn to_word(number: usize) -> Word {
    (number as u32).to_le_bytes()
}

#[derive(Clone, Copy)]
pub struct ValuesView<'a> {
    pub count: usize,
    pub bytes: &'a [u8],
    pub offsets: &'a [Word],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Signed,
    Unsigned,
    Float,
    Bytes,
    Decimal,
    Int96,
}

impl Order {
    pub fn numbered(number: usize) -> Result<Self> {
        use Order::*;
        [Signed, Unsigned, Float, Bytes, Decimal, Int96].get(number).copied().ok_or(Fault::BadJob)
    }
}

pub struct Predicate<'a> {
    pub order: Order,
    pub bit_width: usize,
    pub cuts: ValuesView<'a>,
    pub starts_inside: bool,
    pub matches_nan: bool,
}

pub struct DecodeJob<'a> {
    pub pages: Vec<Page<'a>>,
    pub codec: usize,
    pub physical_type: PhysicalType,
    pub type_length: usize,
    pub nesting: &'a [u8],
    pub utf8: bool,
    pub dictionary: Option<ValuesView<'a>>,
    pub skip_rows: usize,
    pub row_count: usize,
    pub selection: Option<&'a [u8]>,
    pub byte_limit: usize,
    pub predicate: Option<Predicate<'a>>,
    /// The most bytes that all the buffers of the result may take, but for a dictionary.
    pub result_limit: usize,
}

impl DecodeJob<'_> {
    /// The bytes of one item as it is decoded; 0 for BYTE_ARRAY.
    pub fn item_width(&self) -> usize {
        match self.physical_type {
            PhysicalType::Boolean => 1,
            PhysicalType::Int32 | PhysicalType::Float => 4,
            PhysicalType::Int64 | PhysicalType::Double => 8,
            PhysicalType::Int96 => 12,
            PhysicalType::FixedLenByteArray => self.type_length,
            PhysicalType::ByteArray => 0,
        }
    }
}

pub struct Values {
    pub count: usize,
    pub bytes: Buffer,
    pub offsets: Option<Buffer>,
}

pub struct DecodedLevel {
    pub slot_count: usize,
    pub null_count: usize,
    pub validity: Option<Buffer>,
    pub offsets: Option<Buffer>,
}

pub struct DecodedRun {
    pub started_rows: usize,
    pub levels: Vec<DecodedLevel>,
    pub values: Option<Values>,
    pub indices: Option<Buffer>,
    pub index_width: usize,
}
