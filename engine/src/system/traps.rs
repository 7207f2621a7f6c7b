//! States that can be neither left nor bad.
//!
//! Models without constraints often accept any input and clear a `valid` latch for good after a
//! wrong one. The states behind that latch are many, shapeless, and need not be visited.

use std::sync::Arc;

use btor2::{Term, Terms};
use runtime::{Budget, Work};

use super::netlist::{Latch, Netlist};
use crate::solver::aig::Lit;
use crate::solver::cone::ConeSolver;

const CONFLICTS_PER_QUERY: usize = 20;
const ALLOWANCE: u64 = 5_000_000;

/// A state is trapped if all `settled` latches have their values, and any one of the `latches`.
#[derive(Default)]
pub struct Traps {
    /// The latches whose next value is a constant.
    settled: Vec<(Latch, bool)>,
    latches: Vec<(Latch, bool)>,
}

impl Traps {
    pub fn find(netlist: &Netlist, budget: &Budget) -> Work<Self> {
        let cnf = Arc::new(netlist.cnf(false, budget)?);
        let mut solver = ConeSolver::new(Arc::clone(&cnf));
        let settled =
            netlist.latches.iter().filter_map(|&latch| Some((latch, latch.next.as_constant()?)));
        let mut traps = Traps { settled: settled.collect(), latches: Vec::new() };
        let premises = traps.settled.iter().map(|(latch, value)| latch.var.is(*value));
        premises
            .chain(netlist.constraints.iter().copied())
            .for_each(|lit| solver.add_clause([cnf.image(lit)]));

        let allowance = budget.allow(ALLOWANCE);
        let candidates = netlist.latches.iter().filter(|latch| latch.next.as_constant().is_none());
        for (&latch, value) in candidates.flat_map(|latch| [(latch, false), (latch, true)]) {
            let mut is_impossible = |lit| {
                let assumptions = [latch.var.is(value), lit].map(|lit| cnf.image(lit));
                solver.narrow();
                let answer =
                    solver.solve_within(CONFLICTS_PER_QUERY, &assumptions, None, budget)?;
                Work::Ok(answer == Some(false))
            };
            if !allowance.is_spent()
                && is_impossible(netlist.bad)?
                && is_impossible(latch.next ^ value)?
            {
                traps.latches.push((latch, value));
            }
        }
        Ok(traps)
    }

    /// What holds of a step that leads into no trap.
    pub fn avoided(&self) -> impl Iterator<Item = Lit> {
        self.latches.iter().map(|(latch, value)| latch.next ^ *value)
    }

    /// The condition that the state is trapped.
    pub fn condition(&self, terms: &mut Terms) -> Term {
        let [settled, latches] = [&self.settled, &self.latches].map(|list| {
            list.iter()
                .map(|(latch, value)| terms.equal(latch.name, (*value).into()))
                .collect::<Vec<_>>()
        });
        let (is_settled, is_caught) = (terms.all(settled), terms.any(latches));
        terms.and(is_settled, is_caught)
    }
}
