//! Random simulation, 64 executions at a time. It finds bugs that are deep and not rare.
//!
//! A queue overflows only if pushes outnumber pops for long, which fair coins never give. So each
//! execution leans its own way on each input, and changes its mind now and then.

mod implications;
mod repair;
mod stimulus;
mod walk;
mod words;

use fastrand::Rng;
pub use implications::implications;
use walk::{End, Walk};
pub use words::word_walk;

use crate::budget::{Stop, Work};
use crate::circuit::Netlist;
use crate::cone_sat::luby;
use crate::evidence::Finding;
use crate::passes::{MAX_ARRAY_GATES, blast, flatten, narrow_data};
use crate::race::Context;
use crate::system::System;
use crate::way_back::WayBack;

/// The lengths of walks follow the Luby sequence in this unit, so a short trace tends to come first.
const LENGTH_UNIT: usize = 64;
const MAX_LENGTH: usize = 1 << 16;
/// So many walks in a row that the constraints end early show that they need a solver.
const MAX_DEAD_ENDS: usize = 50;
/// Narrowed data is worth a simulation of its own if it leaves one latch in so many.
const MIN_NARROWING: usize = 3;

/// Walks on a system whose data is cut down to one bit. The trace may be none of the real system.
pub fn narrowed_walk(mut system: System, context: &Context) -> Work<Finding> {
    let (budget, mut way_back) = (&context.budget, WayBack::default());
    let no_gain = Stop::Declined("the model has little data that is only moved".into());
    if !narrow_data(&mut system, budget)? {
        return Err(no_gain);
    }
    flatten(&mut system, MAX_ARRAY_GATES, &mut way_back, budget)?;
    if system.has_arrays() {
        return Err(no_gain);
    }
    let bits: usize = system.states.iter().map(|s| system.terms.width(s.var) as usize).sum();
    let (netlist, terms) = blast(system, &mut way_back, budget)?;
    if MIN_NARROWING * netlist.latches.len() > bits {
        return Err(no_gain);
    }
    Ok(way_back.carry(&terms, random_walk(&netlist, context)?))
}

pub fn random_walk(netlist: &Netlist, context: &Context) -> Work<Finding> {
    let mut seeds = Rng::with_seed(context.options().seed);
    let mut dead_ends = 0;
    for round in 1.. {
        let (seed, length) = (seeds.u64(..), MAX_LENGTH.min(LENGTH_UNIT * luby(round)));
        let new_walk = || Walk::new(netlist, seed, length, &context.budget);
        let mut walk = new_walk();
        match walk.run(length)? {
            End::Bad(lane) => return new_walk().retrace(&walk.ancestry(lane)).map(Finding::Trace),
            End::Dead if dead_ends == MAX_DEAD_ENDS => break,
            End::Dead => dead_ends += 1,
            End::Tired => dead_ends = 0,
        }
    }
    Err(Stop::Declined("random inputs do not meet the constraints".into()))
}
