//! Keeps reading within a memory limit.
//!
//! A failed allocation aborts the process, so a reader has to stop before one. It says roughly what
//! it takes, which decides only how often the real use is measured.

use std::cell::Cell;

/// The bytes between two measurements. A small file needs none.
const POLL_BYTES: usize = 1 << 20;

/// What a reader charges its memory to.
pub struct Meter {
    unpolled: Cell<usize>,
    is_exhausted: Cell<bool>,
    has_room: Box<dyn Fn(usize) -> bool>,
}

impl Meter {
    /// Roughly what a line, a gate or a token takes in the tables of a reader.
    pub const ITEM_BYTES: usize = 128;

    /// A meter that now and then asks `has_room` whether so many more bytes may be taken.
    pub fn new(has_room: impl Fn(usize) -> bool + 'static) -> Self {
        Self {
            unpolled: Cell::new(0),
            is_exhausted: Cell::new(false),
            has_room: Box::new(has_room),
        }
    }

    /// A meter that never refuses.
    pub fn unlimited() -> Self {
        Self::new(|_| true)
    }

    /// Notes that about so many bytes are needed next, or gives the cause for stopping.
    #[inline]
    pub fn charge(&self, bytes: usize) -> Result<(), String> {
        self.unpolled.set(self.unpolled.get() + bytes);
        if self.unpolled.get() < POLL_BYTES { Ok(()) } else { self.poll() }
    }

    /// Whether it has refused. The reader's error is then no fault of the text.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.get()
    }

    #[cold]
    fn poll(&self) -> Result<(), String> {
        if (self.has_room)(self.unpolled.take()) {
            return Ok(());
        }
        self.is_exhausted.set(true);
        Err("memory limit".into())
    }
}
