//! Abstraction of data inside one run of IC3 on words, after AVR (Goel and Sakallah, "Model Checking
//! of Verilog RTL Using IC3 with Syntax-Guided Abstraction").
//!
//! Products and quotients start out uninterpreted, and registers as inputs. Lemmas speak of the
//! system's own comparisons and of equalities among its words. A spurious trace gives a register its
//! next value back, or adds the axiom that one application of an operator is exact. Both only take
//! steps away, so IC3 keeps its frames.

use runtime::Work;

use super::precision::{Level, Precision, Scope};
use super::refine::{Refinement, Refiner};
use crate::context::Context;
use crate::engines::ic3::WordIc3;
use crate::preprocess::{OperatorTables, Reconstruction};
use crate::system::{Finding, State, System};

pub fn abstracting_ic3(mut system: System, context: &Context) -> Work<Finding> {
    let mut precision = Precision::new(system.clone(), Scope::Data, Level::Data, false);
    let (mut tables, mut axioms) = (OperatorTables::default(), Vec::new());
    system.rewrite(&context.budget, |terms, part, exact| {
        if !precision.cut.contains(&part) {
            return exact;
        }
        let result = tables.look_up(terms, exact);
        axioms.extend((result != exact).then(|| (part, terms.equal(result, exact))));
        result
    })?;
    let mut reconstruction = Reconstruction::default();
    for (table, op) in tables.iter() {
        reconstruction.define_table(table, op);
        system.states.push(State::frozen(table));
    }

    let restored = |precision: &Precision| {
        let is_restored = |state: &State| !precision.cut.contains(&state.var);
        system.states.iter().copied().filter(is_restored).collect()
    };
    let mut ic3 = WordIc3::new(System { states: restored(&precision), ..system.clone() }, context)?;
    let mut refiner = Refiner::new(&precision, context)?;
    loop {
        let trace = match ic3.run()? {
            Finding::Trace(trace) => trace,
            finding => return Ok(reconstruction.map_back(&system.terms, finding)),
        };
        if let Refinement::Real(trace) = refiner.refine(trace, &mut precision)? {
            return Ok(Finding::Trace(trace));
        }
        let needed = axioms.extract_if(.., |(part, _)| !precision.cut.contains(part));
        ic3.strengthen(restored(&precision), needed.map(|(_, axiom)| axiom).collect())?;
    }
}
