//! Words, and what the branches on one path say about them.

mod path_condition;
#[cfg(test)]
mod tests;
mod value_sets;

pub use btor2::word::*;
pub use path_condition::PathCondition;
pub use value_sets::ValueSets;
