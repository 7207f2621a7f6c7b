//! The caller's view of a check while it runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Watches and cancels a check from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_cancelled: AtomicBool,
    depths: Mutex<Vec<(&'static str, usize)>>,
}

impl Monitor {
    /// Makes the check answer `unknown` with what it knows so far.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Each engine that has started, with the depth at which it works.
    pub fn progress(&self) -> Vec<(&'static str, usize)> {
        self.0.depths.lock().map_or_else(|_| Vec::new(), |depths| depths.clone())
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn report(&self, engine: &'static str, depth: usize) {
        let Ok(mut depths) = self.0.depths.lock() else { return };
        match depths.iter_mut().find(|(name, _)| *name == engine) {
            Some(entry) => entry.1 = depth,
            None => depths.push((engine, depth)),
        }
    }
}
