//! Diagrams as evidence: a set as a condition on the latches, and a path of states as a trace.

use std::sync::Arc;

use btor2::{Term, Terms, Trace};
use bvdd::{Bit, ByteSet, Diagram};
use runtime::{Budget, Stop, Work};
use rustc_hash::FxHashMap;

use super::Forest;
use super::layout::Layout;
use crate::solver::aig::Lit;
use crate::solver::cone::ConeSolver;
use crate::system::Netlist;

const EDGE_TICKS: usize = 50;

/// The condition that the latches are in `set`.
pub fn condition(
    forest: &Forest,
    set: Diagram,
    netlist: &Netlist,
    layout: &Layout,
    terms: &mut Terms,
    budget: &Budget,
) -> Work<Term> {
    let names: FxHashMap<Bit, Term> =
        netlist.latches.iter().map(|latch| (layout.bit(latch.var), latch.name)).collect();
    let mut conditions = FxHashMap::default();
    for node in forest.descendants(set) {
        let edges: Vec<(ByteSet, Term)> =
            forest.edges(node).map(|(values, child)| (values, conditions[&child])).collect();
        budget.spend(EDGE_TICKS * edges.len())?;
        let condition = match forest.var(node) {
            None => (node == Diagram::FULL).into(),
            Some(var) => {
                let named = |position| Some((position, *names.get(&var.bit(position))?));
                choice(terms, &edges, &(0..8).filter_map(named).collect::<Vec<_>>())
            }
        };
        conditions.insert(node, condition);
    }
    Ok(conditions[&set])
}

/// The term of the edge that a byte with these named bits takes.
fn choice(terms: &mut Terms, edges: &[(ByteSet, Term)], bits: &[(u8, Term)]) -> Term {
    let ([_, _, ..], [(position, name), rest @ ..]) = (edges, bits) else { return edges[0].1 };
    let is_set = ByteSet::with_bit(*position);
    let [then, otherwise] = [is_set, !is_set].map(|half| {
        let within = edges.iter().map(|&(values, term)| (values & half, term));
        choice(terms, &within.filter(|(values, _)| !values.is_empty()).collect::<Vec<_>>(), rest)
    });
    terms.ite(*name, then, otherwise)
}

/// The value of `bit` in a member that was picked from a set.
pub fn value(member: &[(bvdd::Var, u8)], bit: Bit) -> bool {
    let position = member.binary_search_by_key(&bit.var(), |&(var, _)| var);
    position.is_ok_and(|position| member[position].1 >> bit.position() & 1 == 1)
}

/// The trace through `states`. The diagrams have lost the inputs, so a solver finds them again.
pub fn trace(
    forest: &Forest,
    netlist: &Netlist,
    layout: &Layout,
    states: &[Diagram],
    budget: &Budget,
) -> Work<Trace> {
    let Netlist { latches, inputs, constraints, bad, .. } = netlist;
    let cnf = Arc::new(netlist.cnf(false, budget)?);
    let mut solver = ConeSolver::new(Arc::clone(&cnf));
    let values = |state: Diagram| {
        let member = forest.pick(state).unwrap_or_default();
        latches.iter().map(move |latch| (latch, value(&member, layout.bit(latch.var))))
    };
    let mut trace = Trace::default();
    for (step, &state) in states.iter().enumerate() {
        let mut goal: Vec<Lit> = values(state).map(|(latch, value)| latch.var.is(value)).collect();
        goal.extend(constraints);
        match states.get(step + 1) {
            Some(&next) => goal.extend(values(next).map(|(latch, value)| latch.next ^ !value)),
            None => goal.push(*bad),
        }
        let assumptions: Vec<Lit> = goal.into_iter().map(|lit| cnf.image(lit)).collect();
        if !solver.solve(&assumptions, None, budget)? {
            return Err(Stop::Internal("a path of states cannot be taken".into()));
        }
        let chosen = inputs.iter().filter_map(|input| {
            Some((input.name, solver.value(cnf.image(input.var.lit()))?.into()))
        });
        trace.steps.push(chosen.collect());
    }
    trace.steps[0].extend(values(states[0]).map(|(latch, value)| (latch.name, value.into())));
    Ok(trace)
}
