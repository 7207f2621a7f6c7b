//! The diagrams of gates.

use bvdd::Diagram;
use runtime::Work;

use super::Forest;
use super::layout::Layout;
use super::node_limit::Collector;
use crate::solver::aig::{Circuit, Gate, Lit, Var};

/// The sets in which each of `roots` holds. Everything else in the forest may be collected.
pub fn encode(
    forest: &mut Forest,
    circuit: &Circuit,
    layout: &Layout,
    roots: &[Lit],
) -> Work<Vec<Diagram>> {
    let is_needed = circuit.cone(roots.iter().copied(), |_| None);
    let gates = || circuit.gates().skip(1).filter(|(var, _)| is_needed[var.index()]);
    let mut last_use = vec![0; circuit.size()];
    for (var, gate) in gates() {
        gate.fanin().iter().for_each(|lit| last_use[lit.var().index()] = var.index());
    }
    roots.iter().for_each(|root| last_use[root.var().index()] = usize::MAX);

    let mut sets = vec![Signed::from(Diagram::EMPTY); circuit.size()];
    let mut collector = Collector::default();
    for (var, gate) in gates() {
        let of = |lit: Lit| sets[lit.var().index()].negated_if(lit.is_negated());
        sets[var.index()] = gate_set(forest, layout, var, gate, of)?;
        let live = sets.iter().zip(&last_use).filter(|&(_, &last)| last > var.index());
        collector.tidy(forest, live.map(|(signed, _)| signed.set));
    }
    let of = |lit: &Lit| sets[lit.var().index()].negated_if(lit.is_negated()).plain(forest);
    roots.iter().map(of).collect()
}

/// A set or its complement, which would cost a copy.
#[derive(Clone, Copy)]
struct Signed {
    set: Diagram,
    is_negated: bool,
}

impl From<Diagram> for Signed {
    fn from(set: Diagram) -> Self {
        Self { set, is_negated: false }
    }
}

impl Signed {
    fn negated_if(self, condition: bool) -> Self {
        Self { is_negated: self.is_negated != condition, ..self }
    }

    fn plain(self, forest: &mut Forest) -> Work<Diagram> {
        Ok(if self.is_negated { forest.not(self.set)? } else { self.set })
    }
}

fn gate_set(
    forest: &mut Forest,
    layout: &Layout,
    var: Var,
    gate: Gate,
    of: impl Fn(Lit) -> Signed,
) -> Work<Signed> {
    let (set, is_negated) = match gate {
        Gate::Leaf => (forest.literal(layout.bit(var), true)?, false),
        Gate::And(fanin) => {
            let [a, b] = fanin.map(of);
            match (a.is_negated, b.is_negated) {
                (false, false) => (forest.and(a.set, b.set)?, false),
                (false, true) => (forest.minus(a.set, b.set)?, false),
                (true, false) => (forest.minus(b.set, a.set)?, false),
                (true, true) => (forest.or(a.set, b.set)?, true),
            }
        }
        Gate::Xor(fanin) => {
            let [a, b] = fanin.map(of);
            (forest.xor(a.set, b.set)?, a.is_negated != b.is_negated)
        }
        Gate::Ite(fanin) => {
            let [select, a, b] = fanin.map(of);
            let (a, b) = if select.is_negated { (b, a) } else { (a, b) };
            let then = a.negated_if(b.is_negated).plain(forest)?;
            (forest.select(select.set, then, b.set)?, b.is_negated)
        }
    };
    Ok(Signed { set, is_negated })
}
