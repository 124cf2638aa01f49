//! What the fuzz targets share. Their inputs are the requests that JavaScript writes, as for native/test/fuzz.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// A few bytes can hold billions of levels, which would leave no time for other inputs.
pub const MANY_LEVELS: usize = 1 << 16;

const MEMORY_SIZE: isize = 12 << 20;
/// Smaller blocks may come from `Box` or `Vec::push`, which cannot take a refusal.
const MIN_REFUSED_SIZE: usize = 1 << 20;
/// Growing holds the old buffer beside the new one, and then keeps it as a spare.
const GROWTH_FACTOR: f64 = 4.0;
const SPARE_BYTES: f64 = (1 << 20) as f64;

static IS_LIMITED: AtomicBool = AtomicBool::new(false);
static HELD_BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Metered;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

// SAFETY: every block comes from `System` and goes back to it, with the caller's layout.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let total = HELD_BYTES.load(Relaxed).saturating_add_unsigned(layout.size());
        PEAK_BYTES.fetch_max(total, Relaxed);
        if IS_LIMITED.load(Relaxed) && total > MEMORY_SIZE && layout.size() >= MIN_REFUSED_SIZE {
            return std::ptr::null_mut();
        }
        HELD_BYTES.store(total, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        HELD_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        unsafe { System.dealloc(start, layout) }
    }
}

/// Panics if `run` asks for far more memory than `declared_bytes`. Large blocks are refused, as if memory had run out.
pub fn within_memory<T>(declared_bytes: f64, run: impl FnOnce() -> T) -> T {
    #[cfg(fuzzing)]
    marquetry_wasm::buffer::free_spares();
    HELD_BYTES.store(0, Relaxed);
    PEAK_BYTES.store(0, Relaxed);
    IS_LIMITED.store(true, Relaxed);
    let result = run();
    IS_LIMITED.store(false, Relaxed);
    let peak = PEAK_BYTES.load(Relaxed) as f64;
    assert!(
        peak <= SPARE_BYTES + GROWTH_FACTOR * declared_bytes,
        "{peak} bytes for a job that declares {declared_bytes}"
    );
    result
}
