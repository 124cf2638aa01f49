//! From a row of the page table to the page's levels and values.

use super::bits::ByteReader;
use super::codec::{Codec, Compressed};
use super::crc32::crc32;
use super::job::{DecodeJob, Page, PageFlag};
use super::levels::{LevelBytes, LevelDecoder};
use super::values::ValueBuilder;
use crate::buffer::{Buffer, PADDING};
use crate::fault::{Fault, Result, require};

pub struct PageSections<'a> {
    pub repetition: LevelBytes<'a>,
    pub definition: LevelBytes<'a>,
    /// In a V1 page that is not yet split, this includes the levels.
    pub body: Compressed<'a>,
}

/// Checks the page's CRC, and finds the levels of a V2 page.
pub fn open_page<'a>(job: &DecodeJob, page: &Page<'a>) -> Result<PageSections<'a>> {
    require(!page.has(PageFlag::HasCrc) || crc32(page.stored) as usize == page.crc, Fault::CrcMismatch)?;
    let mut stored = ByteReader::new(page.stored, Fault::BadLevels);
    let repetition = stored.take(if page.is_v2() { page.repetition_size } else { 0 })?;
    let definition = stored.take(if page.is_v2() { page.definition_size } else { 0 })?;
    let size = page.decoded_size().checked_sub(repetition.len() + definition.len()).ok_or(Fault::BadLevels)?;
    let codec = if page.has(PageFlag::Compressed) { Codec::numbered(job.codec)? } else { Codec::Uncompressed };
    Ok(PageSections {
        repetition: LevelBytes::hybrid(repetition),
        definition: LevelBytes::hybrid(definition),
        body: Compressed::new(codec, stored.rest(), size)?,
    })
}

/// Splits the decompressed body of a V1 page.
#[inline(never)]
pub fn split_v1_page<'a>(
    page: &Page,
    content: &'a [u8],
    max_repetition: usize,
    max_definition: usize,
) -> Result<PageSections<'a>> {
    let mut reader = ByteReader::new(content, Fault::BadLevels);
    let mut take = |max_level, flag| LevelBytes::take_v1(&mut reader, max_level, page.level_count, page.has(flag));
    let repetition = take(max_repetition, PageFlag::BitPackedRepetition)?;
    let definition = take(max_definition, PageFlag::BitPackedDefinition)?;
    Ok(PageSections { repetition, definition, body: Compressed::uncompressed(reader.rest()) })
}

/// The shortcut for a PLAIN page of items outside any list, all of them wanted: decompresses it so that the items land
/// at the end of `out`. Where that does not apply, as when a row is null, returns the body for the usual way.
pub fn decompress_into_output<'a>(
    page: &Page,
    stored: &PageSections<'a>,
    max_definition: usize,
    out: &mut ValueBuilder,
    scratch: &'a mut Buffer,
) -> Result<Option<Compressed<'a>>> {
    let (items_size, size) = (page.level_count.saturating_mul(out.width().unwrap_or(0)), stored.body.size());
    let has_only_items = |sections: &PageSections| -> Result<bool> {
        let mut definition = LevelDecoder::new(sections.definition, max_definition);
        Ok(sections.body.size() == items_size && definition.peek_maximal()? >= page.level_count)
    };
    if items_size == 0 || size < items_size || size - items_size > PADDING || (page.is_v2() && !has_only_items(stored)?)
    {
        return Ok(Some(stored.body));
    }

    // The few bytes of a V1 page's levels briefly take the place of earlier items, or of the buffer's padding.
    let levels_size = size - items_size;
    let room = out.bytes.room_from(levels_size, items_size)?;
    let mut displaced = [0; PADDING];
    displaced.copy_from_slice(&room[..PADDING]);
    stored.body.decompress_to(room)?;
    let is_in_place = page.is_v2() || has_only_items(&split_v1_page(page, &room[..size], 0, max_definition)?)?;
    if !is_in_place {
        scratch.set_size(0);
        scratch.append(&room[..size])?;
    }
    room[..levels_size].copy_from_slice(&displaced[..levels_size]);
    if is_in_place {
        out.extend_items(page.level_count)?;
    }
    Ok((!is_in_place).then_some(Compressed::uncompressed(scratch)))
}
