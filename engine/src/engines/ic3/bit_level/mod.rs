//! IC3 on a netlist. The atoms are the latches, and maybe internal signals after them.

mod lift;
mod localise;
mod solvers;

use std::collections::BTreeMap;

use btor2::{Terms, Trace};
use runtime::Work;
pub use solvers::BitRelation;

use self::localise::Refiner;
use super::cube::Cube;
use super::obligations::Obligation;
use super::{Generalisation, Ic3, Termination};
use crate::certify::confirm;
use crate::context::Context;
use crate::solver::aig::Lit;
use crate::system::{Finding, Netlist, Signal, Signals, outside};

/// The ways in which runs differ. Each solves models that the others do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Lemmas speak of internal signals too.
    pub internal_signals: bool,
    /// A step must lead to a state that meets the constraints which read only the state.
    pub looks_ahead: bool,
    /// Lemmas speak of sets of values, and frames are diagrams too.
    pub value_sets: bool,
    /// Lemmas that hold for ever are exchanged with the other engines.
    pub shares_lemmas: bool,
    /// Latches are hidden until a spurious path needs them. It excludes `internal_signals`.
    pub localises: bool,
    pub generalisation: Generalisation,
}

impl Style {
    pub const USUAL: Self = Self {
        internal_signals: false,
        looks_ahead: false,
        value_sets: false,
        shares_lemmas: false,
        localises: false,
        generalisation: Generalisation::Adaptive,
    };
}

/// `terms` is the arena that names the netlist's leaves.
pub fn bit_level_ic3(
    netlist: &Netlist,
    terms: Terms,
    style: Style,
    context: &Context,
) -> Work<Finding> {
    let signals = (style.internal_signals || style.looks_ahead).then(|| Signals::new(netlist));
    context.budget.spend(signals.as_ref().map_or(0, |signals| 5 * signals.circuit.size()))?;
    let internal = signals.iter().filter(|_| style.internal_signals).flat_map(Signals::internal);
    let atoms: Vec<Signal> = netlist.latch_signals().chain(internal).collect();
    let relation = BitRelation::new(netlist, signals.as_ref(), &atoms, style, context)?;
    let mut ic3 = Ic3::new(relation, context);
    ic3.generalisation = style.generalisation;
    let mut refiner = style.localises.then(|| Refiner::new(netlist, terms.clone(), context));
    let mut conclusion = ic3.run()?;
    while let (Termination::Path(start), Some(refiner)) = (&conclusion, &mut refiner) {
        if let Some(trace) = refiner.follow_or_refine(start, &mut ic3.relation)? {
            return Ok(Finding::Trace(trace));
        }
        conclusion = ic3.run()?;
    }
    drop((ic3, refiner));
    match conclusion {
        Termination::SafeToBound => Ok(Finding::SafeToBound),
        Termination::Path(start) => Ok(Finding::Trace(trace(&start, netlist, atoms.len()))),
        Termination::Invariant(cubes) => {
            let signals: Vec<Lit> = atoms.iter().map(|atom| atom.now).collect();
            let (mut system, meanings) = netlist.to_system_with(terms, &signals);
            let lemma = |cube: &Cube| outside(&mut system.terms, cube, |atom| meanings[atom]);
            let lemmas = cubes.iter().map(lemma).collect();
            confirm(system, lemmas, context)
        }
    }
}

fn trace(start: &Obligation<Vec<Lit>>, netlist: &Netlist, atom_count: usize) -> Trace {
    let value = |lit: &Lit| (!lit.is_negated()).into();
    let input = |lit: &Lit| (netlist.inputs[lit.var().index() - 1 - atom_count].name, value(lit));
    let latch = |lit: &Lit| Some((netlist.latches.get(lit.var().index() - 1)?.name, value(lit)));
    let mut steps: Vec<BTreeMap<_, _>> =
        start.path().map(|obligation| obligation.step.iter().map(input).collect()).collect();
    steps[0].extend(start.cube.iter().filter_map(latch));
    Trace { steps }
}
