//! Counterexample-guided abstraction refinement (Kurshan; Clarke et al.).
//!
//! IC3 runs on a system with parts cut loose, which can do all that the real one can and more. A
//! proof there is a proof. A trace is tried on the real system, and shows what to put back.

mod abstraction;
mod data;
mod precision;
mod refine;

use data::abstracting_ic3;
use precision::Precision;
pub use precision::{Level, Scope};
use refine::{Refinement, Refiner};

use runtime::{Stop, Work};

use crate::context::Context;
use crate::engines::ic3::{bit_level_ic3, word_level_ic3};
use crate::engines::reach::{Direction, reachability};
use crate::preprocess::{
    MAX_ARRAY_GATES, Reconstruction, ackermann, flatten, push_reads, to_netlist,
};
use crate::system::{Finding, System};

/// Diagrams are given up once an abstraction has more latches than this, or needs more edges.
const MAX_DIAGRAM_LATCHES: usize = 100;
const DIAGRAM_NODE_LIMIT: usize = 1_000_000;

pub fn cegar(mut system: System, scope: Scope, level: Level, context: &Context) -> Work<Finding> {
    push_reads(&mut system, &context.budget)?;
    let mut precision = Precision::new(system, scope, level, context.options().certificate);
    let mut standing_refiner = None;
    loop {
        let trace = match decide(&precision, context)? {
            Finding::Trace(trace) => trace,
            Finding::Safe(Ok(mut invariant)) => {
                precision.quantify(&mut invariant);
                return Ok(Finding::Safe(Ok(invariant)));
            }
            finding => return Ok(finding),
        };
        let mut refiner = match standing_refiner.take() {
            Some(refiner) => refiner,
            None => Refiner::new(&precision, context)?,
        };
        match refiner.refine(trace, &mut precision)? {
            Refinement::Real(trace) => return Ok(Finding::Trace(trace)),
            Refinement::Restored => standing_refiner = Some(refiner),
            Refinement::Tracked => {}
        }
    }
}

fn decide(precision: &Precision, context: &Context) -> Work<Finding> {
    let (level, options, budget) = (precision.level, context.options(), &context.budget);
    let mut reconstruction = Reconstruction::default();
    let mut system = abstraction::plain(precision, &mut reconstruction, budget)?;
    push_reads(&mut system, budget)?;
    ackermann(&mut system, &mut reconstruction, budget)?;
    if let Level::Bits(_) | Level::Diagrams = level {
        flatten(&mut system, MAX_ARRAY_GATES.get(), &mut reconstruction, budget)?;
    }
    let too_large = Stop::Declined("the abstraction is too large for diagrams".into());
    let (finding, terms) = match level {
        Level::Data => (abstracting_ic3(system.clone(), context)?, system.terms),
        Level::Bits(style) if !system.has_arrays() => {
            let (netlist, terms) = to_netlist(system, &mut reconstruction, options.seed, budget)?;
            (bit_level_ic3(&netlist, terms.clone(), style, context)?, terms)
        }
        Level::Bits(_) | Level::Words => (word_level_ic3(system.clone(), context)?, system.terms),
        Level::Diagrams if system.has_arrays() => return Err(too_large),
        Level::Diagrams => {
            let (netlist, terms) = to_netlist(system, &mut reconstruction, options.seed, budget)?;
            if netlist.latches.len() > MAX_DIAGRAM_LATCHES {
                return Err(too_large);
            }
            let (direction, limit) = (Direction::Forward, DIAGRAM_NODE_LIMIT);
            (reachability(&netlist, terms.clone(), direction, limit, context)?, terms)
        }
    };
    Ok(reconstruction.map_back(&terms, finding))
}
