//! All that JavaScript calls. It writes a request where `reserve` says, then calls one of the other functions.
//! Only numbers cross, so no generated JavaScript is needed.

use std::cell::RefCell;

use crate::buffer::Buffer;

/// Less than half the code of the default allocator. Few calls reach it, since buffers are reused.
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

thread_local! {
    static REQUEST: RefCell<Buffer> = RefCell::default();
}

/// The address of `size` bytes for the next request, or 0 if memory has run out.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(size: usize) -> usize {
    REQUEST.with_borrow_mut(|request| {
        request.set_size(0);
        request.extend(size).map_or(0, |bytes| bytes.as_mut_ptr().expose_provenance())
    })
}

/// Runs the job in the request, and returns the address of the reply. It is valid until the next call.
#[cfg(feature = "decode")]
#[unsafe(no_mangle)]
pub extern "C" fn decode() -> usize {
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
#[unsafe(no_mangle)]
pub extern "C" fn gzip(stored_size: usize) -> bool {
    inflate_with(crate::inflate::gzip, stored_size)
}

#[cfg(feature = "inflate")]
#[unsafe(no_mangle)]
pub extern "C" fn brotli(stored_size: usize) -> bool {
    inflate_with(crate::inflate::brotli, stored_size)
}

/// Returns the address of a reply that is valid until the next call: a fault or 0, the number of buffers, and the
/// address and length of each.
#[cfg(any(feature = "encode", feature = "query", feature = "compress-brotli"))]
fn reply_with(answer: fn(&[u8]) -> crate::fault::Result<Vec<Buffer>>) -> usize {
    thread_local! {
        static REPLY: RefCell<(Vec<usize>, Vec<Buffer>)> = RefCell::default();
    }
    REPLY.with_borrow_mut(|(words, buffers)| {
        buffers.clear();
        let fault = REQUEST.with_borrow(|request| answer(request)).map(|made| *buffers = made).err();
        *words = vec![fault.map_or(0, |fault| fault as usize), buffers.len()];
        words.extend(buffers.iter().flat_map(|bytes| [bytes.as_ptr().expose_provenance(), bytes.len()]));
        words.as_ptr().expose_provenance()
    })
}

#[cfg(feature = "encode")]
#[unsafe(no_mangle)]
pub extern "C" fn encode() -> usize {
    reply_with(crate::encode_message::answer)
}

#[cfg(feature = "query")]
#[unsafe(no_mangle)]
pub extern "C" fn query() -> usize {
    reply_with(crate::kernels::query::message::answer)
}

#[cfg(feature = "compress-brotli")]
#[unsafe(export_name = "compressBrotli")]
pub extern "C" fn compress_brotli() -> usize {
    reply_with(crate::compress_brotli::answer)
}
