//! Craig interpolants from CaDiCaL's refutations, by McMillan's labelling ("Interpolation and
//! SAT-Based Model Checking").
//!
//! For A ∧ B unsatisfiable, each clause gets a partial interpolant: its shared literals for one of A,
//! true for one of B, and for a resolvent the OR of its parents' if the pivot is local to A, or else
//! their AND.

use std::cell::RefCell;
use std::rc::Rc;

use runtime::{Budget, Stop, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::aig::{Circuit, Lit};
use super::cadical::Sat;
use super::proof::{Observer, Tracer};
use crate::options::Options;

const LITERAL_TICKS: usize = 2;

/// Every clause that the solver has had, by its number.
#[derive(Default)]
struct Refutation {
    clauses: FxHashMap<i64, Step>,
    /// Whether the clauses that are added now are those of B.
    is_in_b: bool,
    empty_clause: Option<i64>,
}

struct Step {
    literals: Box<[i32]>,
    /// Each becomes a unit in turn once the literals are false, and the last a conflict.
    chain: Box<[i64]>,
    is_in_b: bool,
}

/// A condition that the facts `a` imply and that contradicts the facts `b`, unless both can hold.
///
/// Their cones may have only the `shared` leaves in common. The condition is built in `target`, over
/// the literal that comes with each.
pub fn interpolant(
    circuit: &Circuit,
    [a, b]: [&[Lit]; 2],
    shared: &[(Lit, Lit)],
    target: &mut Circuit,
    options: &Options,
    budget: &Budget,
) -> Work<Option<Lit>> {
    let refutation = Rc::<RefCell<Tracer<Refutation>>>::default();
    let mut sat = Sat::traced(Rc::clone(&refutation), options, budget);
    a.iter().try_for_each(|&fact| sat.assert(circuit, fact))?;
    let last_of_a = sat.variable_count();
    refutation.borrow_mut().0.is_in_b = true;
    b.iter().try_for_each(|&fact| sat.assert(circuit, fact))?;
    if sat.solve(circuit, &[])? {
        return Ok(None);
    }
    let numbered = shared.iter().chain(&[(Lit::FALSE, Lit::FALSE)]);
    let images = numbered.map(|&(leaf, image)| (sat.number(leaf), image)).collect();
    refutation.borrow().0.label(last_of_a, &images, target, budget).map(Some)
}

impl Refutation {
    fn label(
        &self,
        last_of_a: i32,
        shared: &FxHashMap<i32, Lit>,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Work<Lit> {
        let missing = || Stop::Failed("CaDiCaL gave no refutation".into());
        let root = self.empty_clause.ok_or_else(missing)?;
        let mut labels = FxHashMap::<i64, Lit>::default();
        for id in self.core(root) {
            let Step { literals, chain, is_in_b } = &self.clauses[&id];
            let image = |&it: &i32| Some(*shared.get(&it.abs())? ^ (it < 0));
            let label = match self.resolutions(literals, chain, budget)?[..] {
                [] if *is_in_b => Lit::TRUE,
                [] => {
                    !circuit.all(&Vec::from_iter(literals.iter().filter_map(image).map(|it| !it)))
                }
                [(conflict, _), ref units @ ..] => {
                    let mut label = labels[&conflict];
                    for (unit, pivot) in units {
                        label = match pivot.abs() <= last_of_a && image(pivot).is_none() {
                            true => circuit.or(label, labels[unit]),
                            false => circuit.and(label, labels[unit]),
                        };
                    }
                    label
                }
            };
            labels.insert(id, label);
        }
        Ok(labels[&root])
    }

    /// The clauses that `root` is derived from, premises first.
    fn core(&self, root: i64) -> Vec<i64> {
        let (mut seen, mut pending) = (FxHashSet::from_iter([root]), vec![root]);
        while let Some(id) = pending.pop() {
            pending.extend(self.clauses[&id].chain.iter().filter(|&&link| seen.insert(link)));
        }
        let mut core = Vec::from_iter(seen);
        core.sort_unstable();
        core
    }

    /// The conflict of a chain, and then each clause that it is resolved with, and on which literal.
    fn resolutions(
        &self,
        literals: &[i32],
        chain: &[i64],
        budget: &Budget,
    ) -> Work<Vec<(i64, i32)>> {
        let (mut falsified, mut units) =
            (FxHashSet::from_iter(literals.iter().copied()), Vec::new());
        for &id in chain {
            let link = &self.clauses[&id].literals;
            budget.spend(LITERAL_TICKS * (2 + link.len()))?;
            let unit = link.iter().copied().find(|literal| !falsified.contains(literal));
            match unit {
                Some(unit) => units.extend(falsified.insert(-unit).then_some((id, unit))),
                None => {
                    let mut resolvent = FxHashSet::from_iter(link.iter().copied());
                    units.push((id, 0));
                    units.reverse();
                    units.retain(|&(id, unit)| {
                        let is_used = unit == 0 || resolvent.contains(&-unit);
                        resolvent.extend(
                            self.clauses[&id].literals.iter().filter(|&&it| is_used && it != unit),
                        );
                        is_used
                    });
                    break;
                }
            }
        }
        Ok(units)
    }
}

impl Observer for Refutation {
    fn add(&mut self, id: i64, literals: &[i32], chain: Option<&[i64]>) {
        self.empty_clause = self.empty_clause.or(literals.is_empty().then_some(id));
        let chain = chain.unwrap_or_default().into();
        self.clauses.insert(id, Step { literals: literals.into(), chain, is_in_b: self.is_in_b });
    }
}
