//! The last frame as an invariant, and a path of classes as a trace.

use btor2::{Term, TermMap, Trace};
use bvdd::Diagram;
use runtime::{Stop, Work};
use rustc_hash::FxHashMap;

use super::classes::is_within;
use super::{Case, Search};
use crate::context::Context;
use crate::solver::Workload;
use crate::solver::smt::new_solver;
use crate::system::{Finding, Invariant, System};

impl Search<'_> {
    pub(super) fn into_proof(self, system: System) -> Finding {
        let (mut terms, mut conditions) = (system.terms, FxHashMap::default());
        for node in self.forest.descendants(self.reached) {
            let mut condition = Term::from(node == Diagram::FULL);
            for (values, child) in self.forest.edges(node).filter(|(_, child)| !child.is_empty()) {
                let state = &self.variables[self.forest.var(node).expect("it has edges").index()];
                let hulls =
                    values.iter().map(|it| self.ranges.hull(state.classes[usize::from(it)]));
                let cases = Vec::from_iter(hulls.map(|it| is_within(&mut terms, state.term, it)));
                let is_taken = terms.any(cases);
                let holds = terms.and(is_taken, conditions[&child]);
                condition = terms.or(condition, holds);
            }
            conditions.insert(node, condition);
        }
        let conjuncts = vec![conditions[&self.reached]];
        Finding::Safe(Ok(Box::new(Invariant { terms, conjuncts, helpers: Vec::new(), depth: 1 })))
    }

    /// An execution through the classes that have led to the case `last`. A solver finds the values,
    /// and gets only what is left of each step.
    pub(super) fn trace(mut self, system: &System, last: usize, context: &Context) -> Work<Trace> {
        let mut path = Vec::from_iter(std::iter::successors(Some(last), |&it| self.source(it)));
        path.reverse();
        let (states, inputs) = self.variables.split_at(self.state_count);
        let (mut values, mut conditions) =
            (Vec::from_iter(states.iter().map(|it| it.term)), Vec::new());
        let resets = system.states.iter().filter_map(|state| Some((state.var, state.init?)));
        conditions.extend(resets.map(|(state, init)| self.cofactors.terms.equal(state, init)));

        let mut free = vec![Vec::from_iter(self.variables.iter().map(|it| (it.term, it.term)))];
        for (position, &case) in path.iter().enumerate() {
            let Case { cofactor, classes } = &self.cases[case];
            let step = self.cofactors.step(*cofactor);
            let is_last = position + 1 == path.len();
            let (goal, nexts) =
                ([step.allowed, if is_last { step.bad } else { Term::TRUE }], step.nexts.clone());
            let terms = &mut self.cofactors.terms;
            if position > 0 {
                free.push(
                    inputs
                        .iter()
                        .map(|it| (it.term, terms.variable(terms.sort(it.term))))
                        .collect(),
                );
            }
            values.extend(
                free[position].iter().rev().take(inputs.len()).rev().map(|&(_, copy)| copy),
            );
            let mut images = TermMap::default();
            for &(variable, class) in classes {
                let class = self.variables[variable].classes[usize::from(class)];
                conditions.push(is_within(terms, values[variable], class.bounds));
                if terms.is_variable(class.stand_in) {
                    images.insert(class.stand_in, values[variable]);
                }
            }
            conditions.extend(goal.map(|it| terms.substitute(it, &mut images)));
            values = nexts.iter().map(|&it| terms.substitute(it, &mut images)).collect();
            self.budget.spend(terms.count() / 16)?;
        }

        let (terms, mut solver) =
            (&mut self.cofactors.terms, new_solver(context, Workload::FewHard));
        conditions.into_iter().try_for_each(|condition| solver.assert(terms, condition))?;
        if !solver.check(terms, &[])? {
            return Err(Stop::Declined("the value sets do not rule out the bad states".into()));
        }
        let steps = free.into_iter().map(|step| {
            let (variables, copies): (Vec<Term>, Vec<Term>) = step.into_iter().unzip();
            Ok(variables.into_iter().zip(solver.values(terms, &copies)?).collect())
        });
        Ok(Trace { steps: steps.collect::<Work<_>>()? })
    }

    /// The case that first led to the state of this one, unless that is initial.
    fn source(&self, case: usize) -> Option<usize> {
        let state = &self.cases[case].classes;
        let mut arrivals = self.arrivals.iter();
        arrivals.find(|(_, sets)| sets.iter().zip(state).all(|(set, it)| set.contains(it.1)))?.0
    }
}
