//! An execution, given by the choices that it makes.

use std::collections::BTreeMap;

use crate::{Term, Value};

/// The values of the free variables at each step: inputs, states without `init` at step 0, and
/// states without `next` afterwards. A free variable that is not listed is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// One table from variables to values for each step.
    pub steps: Vec<BTreeMap<Term, Value>>,
}
