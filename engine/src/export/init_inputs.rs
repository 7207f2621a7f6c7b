//! Keeps inputs out of initial values, where the reference parser of BTOR2 refuses them.

use btor2::{Model, State};
use rustc_hash::FxHashSet;

/// Turns each input that an `init` reads into a state with no `init` and no `next`, which is just
/// as free at every step.
pub fn init_inputs_to_states(model: &mut Model) {
    let inits = model.states.iter().filter_map(|state| state.init);
    let read: FxHashSet<_> = model.terms.cone(inits).into_iter().collect();
    let inputs = model.inputs.extract_if(.., |input| read.contains(&input.term));
    // In front, since a state must be declared before the `init` that reads it.
    model.states.splice(..0, inputs.map(|signal| State { signal, init: None, next: None }));
}
