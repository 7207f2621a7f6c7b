//! The two ways in which an operation gives up: it lacks room, or its meter stops it.

/// Why an operation gave up. The forest and its diagrams stay valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The result needs more room than the budget has. Collecting may free some.
    #[error("the diagrams outgrew their budget")]
    OverBudget,
    /// The meter said to stop.
    #[error("the operation was interrupted")]
    Interrupted,
}

/// The result of an operation that can give up.
pub type Result<T> = std::result::Result<T, Error>;

/// Watches the work of a forest, and can interrupt it.
pub trait Meter {
    /// Hears that about so many edges have been visited, and says whether to go on.
    fn spend(&mut self, steps: usize) -> bool;
}

/// The meter that never interrupts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unmetered;

impl Meter for Unmetered {
    fn spend(&mut self, _: usize) -> bool {
        true
    }
}

impl<F: FnMut(usize) -> bool> Meter for F {
    fn spend(&mut self, steps: usize) -> bool {
        self(steps)
    }
}
