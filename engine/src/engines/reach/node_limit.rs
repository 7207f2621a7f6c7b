//! Keeps the diagrams within their node limit.

use bvdd::Diagram;
use runtime::Work;

use super::Forest;

/// Garbage is left alone in a forest smaller than this.
const MIN_COLLECTED_SIZE: usize = 200_000;

/// Collects a forest's garbage whenever it has doubled, or used half the room that was left.
#[derive(Default)]
pub struct Collector {
    live: usize,
}

impl Collector {
    pub fn tidy(&mut self, forest: &mut Forest, roots: impl IntoIterator<Item = Diagram>) {
        let halfway_to_full = self.live.midpoint(forest.budget());
        if forest.size() > halfway_to_full.min(2 * self.live.max(MIN_COLLECTED_SIZE)) {
            forest.collect(roots);
            self.live = forest.size();
        }
    }
}

/// The result of `operation`, unless it makes more than so many edges.
pub fn within(
    forest: &mut Forest,
    edges: usize,
    operation: impl FnOnce(&mut Forest) -> bvdd::Result<Diagram>,
) -> Work<Option<Diagram>> {
    let budget = forest.budget();
    forest.set_budget(budget.min(forest.size() + edges));
    let result = operation(forest);
    forest.set_budget(budget);
    match result {
        Err(bvdd::Error::OverBudget) => Ok(None),
        result => Ok(Some(result?)),
    }
}
