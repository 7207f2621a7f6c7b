//! Races another BTOR2 checker.

use btor2::Model;

use crate::budget::{Stop, Work};
use crate::evidence::Finding;
use crate::race::Context;

pub fn external(_model: &Model, _command: &[String], _context: &Context) -> Work<Finding> {
    Err(Stop::Failed("it is not supported yet".into()))
}
