//! All that JavaScript calls. It writes a request where `reserve` says, then calls one of the other functions.
//! Only numbers cross, so no generated JavaScript is needed.

use std::cell::RefCell;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::buffer::Buffer;

thread_local! {
    static REQUEST: RefCell<Buffer> = RefCell::default();
}

/// The address of `size` bytes for the next request, or 0 if memory has run out.
#[wasm_bindgen]
pub fn reserve(size: usize) -> usize {
    REQUEST.with_borrow_mut(|request| {
        request.set_size(0);
        request.extend(size).map_or(0, |bytes| bytes.as_mut_ptr().expose_provenance())
    })
}

/// Runs the job in the request, and returns the address of the reply. It is valid until the next call.
#[cfg(feature = "decode")]
#[wasm_bindgen]
pub fn decode() -> usize {
    use crate::message::{Reply, answer};

    thread_local! {
        static REPLY: RefCell<Option<Reply>> = const { RefCell::new(None) };
    }
    REPLY.with_borrow_mut(|reply| {
        // Frees the last result for this job to reuse.
        *reply = None;
        reply.insert(REQUEST.with_borrow(|request| answer(request))).words.as_ptr().expose_provenance()
    })
}

/// The request is a stream of `stored_size` bytes, then space for its content. Returns whether that was filled exactly.
#[cfg(feature = "inflate")]
fn inflate_with(inflate: fn(&[u8], &mut [u8]) -> bool, stored_size: usize) -> bool {
    REQUEST.with_borrow_mut(|request| {
        let (stored, content) = request.split_at_mut(stored_size);
        inflate(stored, content)
    })
}

#[cfg(feature = "inflate")]
#[wasm_bindgen]
pub fn gzip(stored_size: usize) -> bool {
    inflate_with(crate::inflate::gzip, stored_size)
}

#[cfg(feature = "inflate")]
#[wasm_bindgen]
pub fn brotli(stored_size: usize) -> bool {
    inflate_with(crate::inflate::brotli, stored_size)
}
