//! Watching and stopping a question from another thread.

use std::fmt;

/// A handle on one running question. Clones share it.
#[derive(Clone, Default)]
pub struct Monitor(pub(crate) engine::Monitor);

impl Monitor {
    /// Has the question return soon, with what is known.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// The name of each running engine, with the depth that it has come to.
    pub fn progress(&self) -> Vec<(&'static str, usize)> {
        self.0.progress()
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Monitor").field(&self.progress()).finish()
    }
}
