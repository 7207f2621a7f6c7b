//! Builds the system in which the cut parts are free.
//!
//! A cut state is an input; a cut array keeps its tracked cells. A cut operator reads a table, so
//! equal operands still give equal results within one step.

use btor2::{Op, Sort, Term};
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use super::precision::{Level, Precision};
use crate::preprocess::{OperatorTables, Reconstruction};
use crate::system::{State, System};

/// A variable that makes one cut `part` exact while it is true.
#[derive(Clone, Copy)]
pub struct Switch {
    pub part: Term,
    pub var: Term,
}

/// The abstraction itself.
pub fn plain(
    precision: &Precision,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<System> {
    let mut system = precision.system.clone();
    let mut cells = FxHashMap::default();
    for state in precision.system.states.iter().filter(|s| precision.cut.contains(&s.var)) {
        let terms = &mut system.terms;
        for index in tracked_indices(precision, state.var) {
            let real = terms.read(state.var, index);
            let var = terms.variable(terms.sort(real));
            reconstruction.define(var, real);
            cells.insert((state.var, index), var);
            let [init, next] = [state.init, state.next].map(|a| Some(terms.read(a?, index)));
            system.states.push(State { var, init, next });
        }
    }
    system.states.retain(|state| !precision.cut.contains(&state.var));

    let mut tables = OperatorTables::default();
    system.rewrite(budget, |terms, original, exact| match terms[original].op {
        _ if !precision.cut.contains(&original) => exact,
        Op::Var(_) => tracked_indices(precision, original)
            .fold(original, |array, index| terms.write(array, index, cells[&(original, index)])),
        _ => tables.look_up(terms, exact),
    })?;
    tables.iter().for_each(|(table, op)| reconstruction.define_table(table, op));
    Ok(system)
}

/// The abstraction with a switch on each cut part, and one on each read of a cut array.
///
/// The switches of reads are inputs, to tell the steps apart. The others keep their values.
pub fn switchable(precision: &Precision, budget: &Budget) -> Work<(System, Vec<Switch>)> {
    let mut system = precision.system.clone();
    let (mut tables, mut switches) = (OperatorTables::default(), Vec::new());
    let mut loose_arrays = FxHashMap::default();
    system.rewrite(budget, |terms, part, image| {
        let node = terms[part];
        let (exact, loose) = match node.op {
            Op::Read if precision.cut.contains(&node.args[0]) && !node.sort.is_array() => {
                let (array, index) = (node.args[0], terms[image].args[1]);
                (terms.read(array, index), terms.read(loose_arrays[&array], index))
            }
            _ if !precision.cut.contains(&part) => return image,
            Op::Var(_) => {
                let free = terms.variable(node.sort);
                let loose = tracked_indices(precision, part).fold(free, |array, index| {
                    let cell = terms.read(part, index);
                    terms.write(array, index, cell)
                });
                loose_arrays.insert(part, loose);
                (part, loose)
            }
            _ => (image, tables.look_up(terms, image)),
        };
        let var = terms.variable(Sort::BOOL);
        switches.push(Switch { part, var });
        terms.ite(var, exact, loose)
    })?;
    let kept = switches.iter().filter(|switch| system.terms[switch.part].op != Op::Read);
    system.states.extend(kept.map(|switch| State::frozen(switch.var)));
    if precision.level == Level::Data {
        system.states.extend(tables.iter().map(|(table, _)| State::frozen(table)));
    }
    Ok((system, switches))
}

/// The indices at which the cells of a cut state are tracked.
fn tracked_indices(precision: &Precision, state: Term) -> impl Iterator<Item = Term> {
    let terms = &precision.system.terms;
    let shape = terms.shape(state).filter(|shape| !shape.element.is_array());
    let fits = move |index: &Term| shape.is_some_and(|shape| shape.index == terms.sort(*index));
    precision.indices.iter().copied().filter(fits)
}
