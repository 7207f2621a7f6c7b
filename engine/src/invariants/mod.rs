//! Infers invariants by guessing and pruning.
//!
//! A caller chooses *templates*: the words that an invariant may speak of. Sample states give the
//! strongest *candidates* of those forms, and counterexamples to induction weaken them until they
//! are inductive.
//!
//! ```text
//! summary, affine  every bound, order and affine relation of a few words, kept up state by state
//! fit              short equations for one word among very many, from few samples
//! houdini          the loop that weakens, on the incremental `prover`
//! search           all of that for a transition system with locations
//! control_flow     an engine that chooses templates for any model, quantified ones too
//! implications     the same idea on gates, as an engine that publishes lemmas
//! ```

mod affine;
mod candidate;
mod control_flow;
mod fit;
mod houdini;
mod implications;
mod prover;
mod search;
mod summary;

pub use candidate::{Candidate, solve_equations};
pub(crate) use control_flow::location_invariants;
pub use fit::Column;
pub use houdini::{Conjecture, Fixpoint, houdini};
pub(crate) use implications::implications;
pub use prover::{Access, Assignment, Class, Prover, Violation};
pub use search::{Invariant, Latch, WordSystem, infer};
pub use summary::{Operand, Reading, Role, Templates};
