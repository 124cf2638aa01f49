//! Growable bytes whose memory is reused from job to job, and so is cleared only once.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::fault::{Fault, Result};

/// This many bytes before and after the content may be touched, so that loops can move whole vectors.
pub const PADDING: usize = 64;

thread_local! {
    static SPARES: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// The smallest spare that is large enough, or else new memory in place of the largest spare.
fn take_storage(size: usize) -> Result<Vec<u8>> {
    let spare = SPARES.with_borrow_mut(|spares| {
        let index = spares.partition_point(|spare| spare.len() < size);
        if index < spares.len() { Some(spares.remove(index)) } else { spares.pop() }
    });
    if let Some(spare) = spare.filter(|spare| spare.len() >= size) {
        return Ok(spare);
    }
    // A little larger than asked, to fit the same column of the next row group too.
    let size = size.saturating_add(size / 32);
    let mut storage = Vec::new();
    if storage.try_reserve_exact(size).is_err() {
        SPARES.with_borrow_mut(Vec::clear);
        storage.try_reserve_exact(size).map_err(|_| Fault::TooLarge)?;
    }
    storage.resize(size, 0);
    Ok(storage)
}

/// Lets a fuzz target see every allocation of a job, whatever ran before it.
#[cfg(fuzzing)]
pub fn free_spares() {
    SPARES.with_borrow_mut(Vec::clear);
}

#[derive(Default)]
pub struct Buffer {
    storage: Vec<u8>,
    size: usize,
}

impl Buffer {
    /// Makes room for `count` more bytes, and returns it with the padding after it. Its content is anything.
    #[inline]
    pub fn room(&mut self, count: usize) -> Result<&mut [u8]> {
        self.room_from(0, count)
    }

    /// As `room`, but from `overlap` bytes before the end of the content, which is at most `PADDING`.
    #[inline]
    pub fn room_from(&mut self, overlap: usize, count: usize) -> Result<&mut [u8]> {
        let needed = count.saturating_add(self.size + 2 * PADDING);
        if needed > self.storage.len() {
            self.grow(needed)?;
        }
        Ok(&mut self.storage[PADDING + self.size - overlap..needed])
    }

    /// Appends `count` bytes with any content, and returns them with the padding after them.
    pub fn extend(&mut self, count: usize) -> Result<&mut [u8]> {
        self.extend_inline(count)
    }

    /// As `extend`, for code that runs for each value.
    #[inline(always)]
    pub fn extend_inline(&mut self, count: usize) -> Result<&mut [u8]> {
        let start = PADDING + self.size;
        let end = start + self.room(count)?.len();
        self.size += count;
        Ok(&mut self.storage[start..end])
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result {
        self.extend(bytes.len())?[..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// The content and the padding after it. There must have been a call of `room`.
    #[inline]
    pub fn padded(&self) -> &[u8] {
        &self.storage[PADDING..]
    }

    /// Cuts the content short, or takes in bytes that were written to `room`.
    pub fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result {
        let storage = take_storage(needed.max(self.size.saturating_add(self.size / 2)))?;
        let mut grown = Self { storage, size: self.size };
        grown.copy_from_slice(self);
        *self = grown;
        Ok(())
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        if self.size == 0 { &[] } else { &self.storage[PADDING..PADDING + self.size] }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        if self.size == 0 { &mut [] } else { &mut self.storage[PADDING..PADDING + self.size] }
    }
}

impl Drop for Buffer {
    #[inline(never)]
    fn drop(&mut self) {
        let storage = std::mem::take(&mut self.storage);
        if !storage.is_empty() {
            SPARES.with_borrow_mut(|spares| {
                spares.insert(spares.partition_point(|spare| spare.len() < storage.len()), storage);
            });
        }
    }
}
