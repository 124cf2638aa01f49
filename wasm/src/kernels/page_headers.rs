//! The page headers of a whole column chunk, as native/stored/page_headers.cpp reads them.
//!
//! Only what regular writers leave is taken. Anything else is a fault, and the facade then reads the headers itself.

use super::bits::ByteReader;
use super::crc32::crc32;
use super::job::{MAX_OFFSET, Page, PageFlag, encoding, page_type};
use crate::fault::{Fault, Result, require};

const IRREGULAR: Fault = Fault::BadJob;
const BIT_PACKED_ENCODING: usize = 4;
const MAX_FIELDS: usize = 16;

/// Of Thrift's compact protocol.
mod wire {
    pub const STOP: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const I32: u8 = 5;
    pub const I64: u8 = 6;
    pub const BINARY: u8 = 8;
    pub const STRUCT: u8 = 12;
}

/// The field that ends a header of ours, as ts/format/checksum.ts writes it: an integer of a tag and a CRC-32.
const CHECKSUM_HEADER: u8 = (15 << 4) | wire::I64;
const CHECKSUM_TAG: u64 = 0x28cd << 35;

/// What the footer states of a chunk, and the most that one of its pages may claim.
pub struct StatedPages {
    pub is_compressed: bool,
    pub level_count: usize,
    pub uncompressed_size: usize,
    pub page_size_limit: usize,
    pub page_level_limit: usize,
}

/// A longer one could have bits beyond the 64th, which ByteReader drops and TypeScript does not.
#[inline(never)]
fn short_varint(reader: &mut ByteReader) -> Result<usize> {
    let before = reader.rest().len();
    let value = reader.varint32()?;
    require(before - reader.rest().len() <= 5, IRREGULAR).map(|()| value)
}

/// The 32-bit integers and the booleans of one struct, by their field numbers.
#[derive(Clone, Copy, Default)]
struct Fields {
    wires: [u8; MAX_FIELDS],
    integers: [u32; MAX_FIELDS],
    /// How many fields are structs.
    struct_count: usize,
}

impl Fields {
    fn bits(&self, id: usize) -> Result<usize> {
        require(self.wires[id] == wire::I32, IRREGULAR).map(|()| self.integers[id] as usize)
    }

    #[inline(never)]
    fn count(&self, id: usize) -> Result<usize> {
        self.bits(id).and_then(|count| require(count <= MAX_OFFSET, IRREGULAR).map(|()| count))
    }
}

/// Reads a struct into the first of `depths`, and the structs within it into the rest.
fn read_struct(reader: &mut ByteReader, depths: &mut [Fields]) -> Result {
    let (fields, deeper) = depths.split_first_mut().ok_or(IRREGULAR)?;
    let (start, mut id) = (reader.rest(), 0);
    loop {
        let read_size = start.len() - reader.rest().len();
        let header = reader.byte()?;
        if header == wire::STOP {
            return Ok(());
        }
        if header == CHECKSUM_HEADER {
            let expected = CHECKSUM_TAG | u64::from(crc32(&start[..read_size]));
            return require(reader.varint()? == expected && reader.byte()? == wire::STOP, IRREGULAR);
        }
        id += usize::from(header >> 4);
        require(header >> 4 != 0 && id < MAX_FIELDS, IRREGULAR)?;
        fields.wires[id] = header & 15;
        match header & 15 {
            wire::TRUE | wire::FALSE => {}
            wire::I32 => {
                let zigzag = short_varint(reader)? as u32;
                fields.integers[id] = (zigzag >> 1) ^ (zigzag & 1).wrapping_neg();
            }
            wire::I64 => _ = reader.varint()?,
            wire::BINARY => _ = short_varint(reader).and_then(|size| reader.take(size))?,
            wire::STRUCT => {
                fields.struct_count += 1;
                read_struct(reader, deeper)?;
            }
            _ => return Err(IRREGULAR),
        }
    }
}

fn read_page<'a>(reader: &mut ByteReader<'a>, has_codec: bool) -> Result<Page<'a>> {
    // The header, the details of its type, and their statistics.
    let mut depths = [Fields::default(); 3];
    read_struct(reader, &mut depths)?;
    let [header, details, _] = &depths;
    let (kind, has_crc) = (header.count(1)?, header.wires[4] != wire::STOP);
    let is_v2 = kind == page_type::DATA_PAGE_V2;
    let details_id = match kind {
        page_type::DATA_PAGE => 5,
        page_type::DICTIONARY_PAGE => 7,
        page_type::DATA_PAGE_V2 => 8,
        _ => return Err(IRREGULAR),
    };
    require(header.struct_count == 1 && header.wires[details_id] == wire::STRUCT, IRREGULAR)?;
    let size_in_v2 = |id| if is_v2 { details.count(id) } else { Ok(0) };
    let is_bit_packed = |id| Ok(kind == page_type::DATA_PAGE && details.count(id)? == BIT_PACKED_ENCODING);
    let (uncompressed_size, stored) = (header.count(2)?, reader.take(header.count(3)?)?);
    let (definition_size, repetition_size) = (size_in_v2(5)?, size_in_v2(6)?);
    let (levels_size, encoding) = (definition_size + repetition_size, details.count(if is_v2 { 4 } else { 2 })?);
    // Kernels never look at the encoding of a page of nulls, but TypeScript checks those that it alone can decode.
    require(encoding <= encoding::BYTE_STREAM_SPLIT && levels_size <= stored.len().min(uncompressed_size), IRREGULAR)?;
    let is_stored = !has_codec || (is_v2 && details.wires[7] == wire::FALSE);
    let flag_if = |holds: bool, flag: PageFlag| usize::from(holds) * flag as usize;
    let flags = flag_if(!is_stored && stored.len() > levels_size, PageFlag::Compressed)
        | flag_if(has_crc, PageFlag::HasCrc)
        | flag_if(is_bit_packed(3)?, PageFlag::BitPackedDefinition)
        | flag_if(is_bit_packed(4)?, PageFlag::BitPackedRepetition);
    let (level_count, crc) = (details.count(1)?, if has_crc { header.bits(4)? } else { 0 });
    Ok(Page { kind, encoding, stored, uncompressed_size, level_count, repetition_size, definition_size, crc, flags })
}

pub fn read_pages<'a>(chunk: &'a [u8], stated: &StatedPages) -> Result<Vec<Page<'a>>> {
    let (mut reader, mut pages) = (ByteReader::new(chunk, IRREGULAR), Vec::new());
    let (mut levels_left, mut size_left) = (stated.level_count, stated.uncompressed_size);
    let mut uses_dictionary = false;
    while levels_left > 0 {
        let page = read_page(&mut reader, stated.is_compressed)?;
        require(page.level_count <= levels_left.min(stated.page_level_limit), IRREGULAR)?;
        require(page.decoded_size() <= size_left.min(stated.page_size_limit), IRREGULAR)?;
        size_left -= page.decoded_size();
        if page.is_dictionary() {
            require(pages.is_empty(), IRREGULAR)?;
        } else {
            require(page.level_count > 0, IRREGULAR)?;
            levels_left -= page.level_count;
            uses_dictionary |= page.has_indices();
        }
        pages.push(page);
    }
    require(pages.first().is_some_and(|first| first.is_dictionary() == uses_dictionary), IRREGULAR).map(|()| pages)
}
