//! Turns the levels of a column's pages into slots at every depth, and puts the wanted values in theirs.
//! A block of levels is a few bitmaps, so each step handles 64 levels at once.

use super::bits::{BLOCK_SIZE, BlockMask, EMPTY_MASK, count_bits, extract_bits, fill_mask, words_for};
use super::job::{DecodeJob, DecodedLevel, repetition};
use super::levels::LevelDecoder;
use super::page::PageSections;
use super::selection::{RowSelection, SelectiveReader};
use super::slots::SlotBuilder;
use super::values::ValueBuilder;
use crate::fault::{Fault, Result, require};

/// A shorter run of valid rows is cheaper as part of a block.
const MIN_VALID_RUN: usize = 256;

pub struct Assembler<'a> {
    pub values: ValueBuilder,
    pub started_rows: usize,
    selection: RowSelection<'a>,
    result_limit: usize,
    slots: Vec<SlotBuilder>,
    /// The definition level of each REPEATED field.
    list_definitions: Vec<usize>,
    /// For the present block: entry `n` marks the levels of at least `n`.
    defined: Vec<BlockMask>,
    /// Likewise. The last stays empty: no level is above the maximum.
    repeated: Vec<BlockMask>,
    wants_open_row: bool,
    /// How many lists the last level was inside of, and so the next may continue.
    open_list_count: usize,
}

impl<'a> Assembler<'a> {
    /// The expected counts are hints for the size of buffers.
    pub fn new(job: &DecodeJob<'a>, expected_rows: usize, expected_slots: usize, values: ValueBuilder) -> Result<Self> {
        require(job.nesting.len() <= u8::MAX.into(), Fault::BadJob)?;
        let (mut slots, mut list_definitions) = (Vec::new(), Vec::new());
        for &field in job.nesting {
            let is_list = field == repetition::REPEATED;
            require(is_list || field == repetition::OPTIONAL, Fault::BadJob)?;
            slots.push(SlotBuilder::new(
                is_list,
                if list_definitions.is_empty() { expected_rows } else { expected_slots },
            ));
            if is_list {
                list_definitions.push(slots.len());
            }
        }
        Ok(Self {
            values,
            started_rows: 0,
            selection: RowSelection::new(job)?,
            result_limit: job.result_limit,
            defined: vec![EMPTY_MASK; slots.len() + 1],
            repeated: vec![EMPTY_MASK; list_definitions.len() + 2],
            slots,
            list_definitions,
            wants_open_row: false,
            open_list_count: 0,
        })
    }

    pub fn max_definition(&self) -> usize {
        self.slots.len()
    }

    pub fn max_repetition(&self) -> usize {
        self.list_definitions.len()
    }

    /// Without lists each level is a row, so this needs no look at a page's levels.
    pub fn count_wanted_rows(&self, row_count: usize) -> usize {
        self.selection.count_wanted(self.started_rows, row_count)
    }

    /// The caller appends the values.
    pub fn append_valid_rows(&mut self, row_count: usize) -> Result {
        self.started_rows += row_count;
        self.slots.iter_mut().try_for_each(|slots| slots.append_valid(row_count))
    }

    /// Drops the levels ahead of the next row's start.
    pub fn note_gap(&mut self) {
        self.wants_open_row = false;
        self.open_list_count = self.max_repetition();
    }

    pub fn read_page(
        &mut self,
        mut level_count: usize,
        sections: &PageSections,
        reader: &mut SelectiveReader,
    ) -> Result {
        let mut repetition = LevelDecoder::new(sections.repetition, self.max_repetition());
        let mut definition = LevelDecoder::new(sections.definition, self.max_definition());
        while level_count > 0 {
            let mut count = self.read_valid_run(level_count, &mut definition, reader)?;
            if count == 0 {
                count = level_count.min(BLOCK_SIZE);
                fill_mask(&mut self.defined[0], count);
                repetition.read(count, &mut self.repeated)?;
                definition.read(count, &mut self.defined)?;
                self.check_repetition(count)?;
                self.append_block(count, reader)?;
            }
            level_count -= count;
            let result_size = self.values.byte_size() + self.slots.iter().map(SlotBuilder::byte_size).sum::<usize>();
            require(result_size <= self.result_limit, Fault::TooLarge)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(Vec<DecodedLevel>, ValueBuilder)> {
        let mut levels = Vec::new();
        for slots in self.slots {
            levels.push(slots.finish()?);
        }
        Ok((levels, self.values))
    }

    /// The shortcut for rows with no list and no null that are all wanted or all unwanted. Returns how many it took.
    fn read_valid_run(
        &mut self,
        level_count: usize,
        definition: &mut LevelDecoder,
        reader: &mut SelectiveReader,
    ) -> Result<usize> {
        if self.max_repetition() > 0 {
            return Ok(0);
        }
        let count = level_count.min(definition.peek_maximal()?).min(BLOCK_SIZE);
        if count < level_count.min(MIN_VALID_RUN) {
            return Ok(0);
        }
        match self.count_wanted_rows(count) {
            0 => {
                reader.skip(count);
                self.started_rows += count;
            }
            wanted_count if wanted_count == count => {
                reader.read(count, &mut self.values)?;
                self.append_valid_rows(count)?;
            }
            _ => return Ok(0),
        }
        definition.skip_maximal(count)?;
        Ok(count)
    }

    /// A level that continues a list must be inside that list, and so must the level before it.
    fn check_repetition(&mut self, count: usize) -> Result {
        let (mut strays, mut open_list_count) = (0, 0);
        for (depth, &definition) in self.list_definitions.iter().enumerate() {
            let inside = &self.defined[definition];
            let mut carry = u64::from(depth < self.open_list_count);
            for (&inside, &continues) in inside.iter().zip(&self.repeated[depth + 1][..words_for(count)]) {
                strays |= continues & !(inside & ((inside << 1) | carry));
                carry = inside >> 63;
            }
            open_list_count += (inside[(count - 1) / 64] >> ((count - 1) % 64)) as usize & 1;
        }
        self.open_list_count = open_list_count;
        require(strays == 0, Fault::BadLevels)
    }

    /// Marks the levels of wanted rows in an empty mask, and counts the rows that start.
    fn mark_wanted_levels(&mut self, count: usize, wanted: &mut BlockMask) {
        let (first_row, row_count) = (self.started_rows, count - count_bits(&self.repeated[1], count));
        self.started_rows += row_count;
        if self.max_repetition() == 0 {
            return self.selection.mark_wanted(first_row, count, wanted);
        }
        let mut wanted_rows = EMPTY_MASK;
        self.selection.mark_wanted(first_row, row_count, &mut wanted_rows);
        let (all, continuing) = (&self.defined[0], &self.repeated[1]);
        if count_bits(&wanted_rows, row_count) == if self.wants_open_row { row_count } else { 0 } {
            if self.wants_open_row {
                *wanted = *all;
            }
            return;
        }
        let (mut row, mut current) = (0, u64::from(self.wants_open_row).wrapping_neg());
        for index in 0..words_for(count) {
            let (mut word, mut starts) = (current, all[index] & !continuing[index]);
            // Each row overwrites the word from its start upward.
            while starts != 0 {
                current = ((wanted_rows[row / 64] >> (row % 64)) & 1).wrapping_neg();
                word ^= (word ^ current) & (starts | starts.wrapping_neg());
                starts &= starts - 1;
                row += 1;
            }
            wanted[index] = word & all[index];
        }
        self.wants_open_row = current != 0;
    }

    fn append_block(&mut self, count: usize, reader: &mut SelectiveReader) -> Result {
        let (mut wanted, mut extracted) = (EMPTY_MASK, EMPTY_MASK);
        self.mark_wanted_levels(count, &mut wanted);
        let has_value = &self.defined[self.slots.len()];
        let (wanted_count, mut value_count) = (count_bits(&wanted, count), count_bits(has_value, count));
        if wanted_count == 0 {
            reader.skip(value_count);
            return Ok(());
        }

        let mut slot_starts = wanted_starts(&wanted, &self.defined[0], &self.repeated[1]);
        let mut depth = 1;
        for (slots, defined) in self.slots.iter_mut().zip(&self.defined[1..]) {
            if slots.is_list {
                depth += 1;
                let elements = wanted_starts(&wanted, defined, &self.repeated[depth]);
                slots.append_lists(&slot_starts, &elements, count)?;
                slot_starts = elements;
            } else {
                let slot_count = extract_bits(defined, &slot_starts, count, &mut extracted);
                slots.append_validity(&extracted, slot_count)?;
            }
        }

        if wanted_count == count {
            reader.read(value_count, &mut self.values)?;
        } else {
            extract_bits(&wanted, has_value, count, &mut extracted);
            value_count = reader.read_marked(&extracted, value_count, &mut self.values)?;
        }
        if count_bits(&slot_starts, count) > value_count {
            let slot_count = extract_bits(has_value, &slot_starts, count, &mut extracted);
            self.values.spread(&extracted, value_count, slot_count)?;
        }
        Ok(())
    }
}

/// The wanted levels that start a slot: those that are defined at its depth, and continue no list inside it.
#[inline(never)]
fn wanted_starts(wanted: &BlockMask, defined: &BlockMask, continuing: &BlockMask) -> BlockMask {
    std::array::from_fn(|index| wanted[index] & defined[index] & !continuing[index])
}
