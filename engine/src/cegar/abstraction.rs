//! Builds the system in which the cut parts are free.
//!
//! A cut state is an input; a cut array keeps its tracked cells. A cut operator reads a table, so
//! equal operands still give equal results: at all steps for IC3 on words, whose lemmas can quote
//! the table, and within one step for IC3 on bits.

use btor2::{Op, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use super::precision::{Level, Precision};
use crate::budget::{Budget, Work};
use crate::system::{State, System};
use crate::way_back::WayBack;

/// A variable that makes one cut `part` exact while it is true.
#[derive(Clone, Copy)]
pub struct Switch {
    pub part: Term,
    pub var: Term,
}

/// The abstraction itself.
pub fn plain(precision: &Precision, way_back: &mut WayBack, budget: &Budget) -> Work<System> {
    let mut system = precision.system.clone();
    let mut cells = FxHashMap::default();
    for state in precision.system.states.iter().filter(|s| precision.cut.contains(&s.var)) {
        let terms = &mut system.terms;
        for index in tracked_indices(precision, state.var) {
            let real = terms.read(state.var, index);
            let var = terms.variable(terms.sort(real));
            way_back.define(var, real);
            cells.insert((state.var, index), var);
            let [init, next] = [state.init, state.next].map(|a| Some(terms.read(a?, index)));
            system.states.push(State { var, init, next });
        }
    }
    system.states.retain(|state| !precision.cut.contains(&state.var));

    let tables = Tables::new(&mut system, precision);
    tables.0.iter().for_each(|(&(op, _), &table)| way_back.define_table(table, op));
    system.rewrite(budget, |terms, original, exact| match terms[original].op {
        _ if !precision.cut.contains(&original) => exact,
        Op::Var(_) => tracked_indices(precision, original)
            .fold(original, |array, index| terms.write(array, index, cells[&(original, index)])),
        _ => tables.look_up(terms, exact),
    })?;
    Ok(system)
}

/// The abstraction with a switch on each cut part, and one on each read of a cut array.
///
/// The switches of reads are inputs, to tell the steps apart. The others keep their values.
pub fn switchable(precision: &Precision, budget: &Budget) -> Work<(System, Vec<Switch>)> {
    let mut system = precision.system.clone();
    let (tables, mut switches) = (Tables::new(&mut system, precision), Vec::new());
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
    let lasting = switches.iter().filter(|switch| system.terms[switch.part].op != Op::Read);
    let lasting: Vec<State> =
        lasting.map(|&Switch { var, .. }| State { var, init: None, next: Some(var) }).collect();
    system.states.extend(lasting);
    Ok((system, switches))
}

/// The indices at which the cells of a cut state are tracked.
fn tracked_indices(precision: &Precision, state: Term) -> impl Iterator<Item = Term> {
    let terms = &precision.system.terms;
    let shape = terms.shape(state).filter(|shape| !shape.element.is_array());
    let fits = move |index: &Term| shape.is_some_and(|shape| shape.index == terms.sort(*index));
    precision.indices.iter().copied().filter(fits)
}

/// An array for each operator and width that is cut, indexed by both operands.
struct Tables(FxHashMap<(Op, Sort), Term>);

impl Tables {
    fn new(system: &mut System, precision: &Precision) -> Self {
        let (terms, mut tables) = (&mut system.terms, FxHashMap::default());
        for &part in precision.cut.iter().filter(|&&part| !precision.system.terms.is_variable(part))
        {
            let node = terms[part];
            tables.entry((node.op, node.sort)).or_insert_with(|| {
                let sort = terms.array_sort(Sort::Bits(2 * terms.width(part)), node.sort);
                let var = terms.variable(sort);
                if precision.level == Level::Words {
                    system.states.push(State { var, init: None, next: Some(var) });
                }
                var
            });
        }
        Self(tables)
    }

    /// Rewriting may have left no cut operator, and then nothing is looked up.
    fn look_up(&self, terms: &mut Terms, operation: Term) -> Term {
        let node = terms[operation];
        let Some(&table) = self.0.get(&(node.op, node.sort)) else { return operation };
        let operands = terms.concat(node.args[0], node.args[1]);
        terms.read(table, operands)
    }
}
