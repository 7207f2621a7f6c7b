//! Proves a model by an invariant for each of its locations.
//!
//! Random runs give the strongest claims that the templates can make, and Houdini weakens them a step
//! of the control-flow graph at a time. If that leaves a bad state in, the next round says more: of the
//! cells of arrays, and then of each phase of a loop.

mod cells;
mod graph;
mod search;
mod templates;

use btor2::word::Words;
use runtime::{Stop, Work};

use self::cells::Cells;
use self::graph::Graph;
use self::search::Search;
use self::templates::Vocabulary;
use crate::certify::MAX_CERTIFIED_INDEX_WIDTH;
use crate::context::Context;
use crate::system::{Finding, System};

pub fn location_invariants(mut system: System, context: &Context) -> Work<Finding> {
    let words = Words::rewriting();
    let graph = Graph::new(&mut system, &words, &context.budget)?;
    let vocabulary = Vocabulary::new(&graph);
    let may_quantify = |cells: &Cells| {
        !context.options().certificate || cells.index.width() > MAX_CERTIFIED_INDEX_WIDTH
    };
    let cells = Cells::new(&graph, &vocabulary).filter(may_quantify);
    let mut rounds = vec![(None, false), (cells.as_ref(), true)];
    if cells.is_some() {
        rounds.insert(1, (cells.as_ref(), false));
    }
    for (cells, by_phase) in rounds {
        let mut search = Search::new(&graph, &vocabulary, cells, by_phase, context);
        if search.run()? {
            return search.into_proof(system);
        }
    }
    Err(Stop::Declined("no invariant of the templates rules out the bad states".into()))
}
