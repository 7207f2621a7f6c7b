//! Random simulation, 64 executions at a time. It finds bugs that are deep and not rare.
//!
//! A queue overflows only if pushes outnumber pops for long, which fair coins never give. So each
//! execution leans its own way on each input, and changes its mind now and then.

mod repair;
mod stimulus;
mod walk;
mod words;

use btor2::Trace;
use fastrand::Rng;
use runtime::{Budget, Stop, Work};
use walk::End;
pub use walk::Walk;
pub use words::word_walk;

use crate::context::Context;
use crate::preprocess::{MAX_ARRAY_GATES, Reconstruction, blast, flatten, narrow_data};
use crate::solver::aig::Lanes;
use crate::solver::cone::luby;
use crate::system::{Finding, Netlist, Recurrence, System};

/// The lengths of walks follow the Luby sequence in this unit, so a short trace tends to come first.
const LENGTH_UNIT: usize = 64;
const MAX_LENGTH: usize = 1 << 16;
/// The longest period of the inputs in a lasso.
const MAX_PERIOD: usize = 8;
/// So many walks in a row that the constraints end early show that they need a solver.
const MAX_DEAD_ENDS: usize = 50;
/// Narrowed data is worth a simulation of its own if it leaves one latch in so many.
const MIN_NARROWING: usize = 3;

/// Walks on a system whose data is cut down to one bit. The trace may be none of the real system.
pub fn narrowed_walk(mut system: System, context: &Context) -> Work<Finding> {
    let (budget, mut reconstruction) = (&context.budget, Reconstruction::default());
    let no_gain = Stop::Declined("the model has little data that is only moved".into());
    if !narrow_data(&mut system, budget)? {
        return Err(no_gain);
    }
    flatten(&mut system, MAX_ARRAY_GATES.get(), &mut reconstruction, budget)?;
    if system.has_arrays() {
        return Err(no_gain);
    }
    let bits: usize = system.states.iter().map(|s| system.terms.width(s.var) as usize).sum();
    let (netlist, terms) = blast(system, &mut reconstruction, budget)?;
    if MIN_NARROWING * netlist.latches.len() > bits {
        return Err(no_gain);
    }
    Ok(reconstruction.map_back(&terms, random_walk(&netlist, context)?))
}

/// Of 64 short executions, the one that is bad at the most steps, up to the last of those.
pub fn most_failing_run(netlist: &Netlist, seed: u64, budget: &Budget) -> Work<Option<Trace>> {
    let new_walk = || Walk::new(netlist, seed, LENGTH_UNIT, budget);
    let mut walk = new_walk();
    let bads = walk.failures(LENGTH_UNIT)?;
    let failing_steps = |path: &Vec<u32>| {
        Vec::from_iter((0..bads.len()).filter(|&step| bads[step] >> path[step] & 1 == 1))
    };
    let paths = (0..Lanes::BITS).map(|lane| walk.ancestry(lane));
    let path = paths.max_by_key(|path| failing_steps(path).len()).unwrap_or_default();
    failing_steps(&path).last().map(|&last| new_walk().retrace(&path[..=last])).transpose()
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
            End::Safe => dead_ends = 0,
        }
    }
    Err(Stop::Declined("random inputs do not meet the constraints".into()))
}

/// Looks for a loop with a bad step in it, on inputs that are random at first and then periodic.
pub fn random_lasso(netlist: &Netlist, context: &Context) -> Work<Recurrence> {
    let mut seeds = Rng::with_seed(context.options().seed);
    for round in 1.. {
        let (seed, length) = (seeds.u64(..), MAX_LENGTH.min(LENGTH_UNIT * luby(round)));
        let (stem, period) = (length >> seeds.u32(..4), seeds.usize(1..=MAX_PERIOD));
        let new_walk =
            || Walk::new(netlist, seed, stem, &context.budget).repeating_from(stem, period);
        let mut walk = new_walk();
        if let Some((lane, start)) = walk.find_loop(4 * length)? {
            let path = walk.ancestry(lane);
            return Ok(Recurrence::Lasso {
                trace: new_walk().retrace(&path[..path.len() - 1])?,
                start,
            });
        }
    }
    unreachable!("the rounds do not end")
}
