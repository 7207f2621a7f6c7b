//! Z3's solver for Horn clauses.

use crate::budget::{Stop, Work};
use crate::evidence::Finding;
use crate::race::Context;
use crate::system::System;

pub fn spacer(_system: System, _context: &Context) -> Work<Finding> {
    Err(Stop::Failed("it is not supported yet".into()))
}
