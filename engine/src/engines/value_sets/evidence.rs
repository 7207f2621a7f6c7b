//! The last frame as an invariant, and a path of classes as a trace.

use btor2::{Term, TermMap, Trace};
use bvdd::Diagram;
use runtime::{Stop, Work};
use rustc_hash::FxHashMap;

use super::classes::is_within;
use super::cofactors::Step;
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
        Finding::Safe(Ok(Box::new(Invariant::new(terms, conjuncts))))
    }

    /// An execution through the classes that have led to the case `last`. A solver finds the values,
    /// and gets only what is left of each step.
    pub(super) fn trace(mut self, system: &System, last: usize, context: &Context) -> Work<Trace> {
        let mut path = Vec::from_iter(std::iter::successors(Some(last), |&it| self.source(it)));
        path.reverse();
        let (states, inputs) = self.variables.split_at(self.state_count);
        let mut solver = new_solver(context, Workload::FewHard);
        let terms = &mut self.cofactors.terms;
        let resets = system.states.iter().filter_map(|it| Some(terms.equal(it.var, it.init?)));
        let mut facts = Vec::from_iter(resets);

        // The value of each variable in the step at hand, and the free ones of each step with theirs.
        let mut values = Vec::from_iter(self.variables.iter().map(|it| it.term));
        let mut free = vec![Vec::from_iter(values.iter().map(|&it| (it, it)))];
        for case in path {
            let Case { cofactor, classes } = &self.cases[case];
            let Step { allowed, bad, nexts } = self.cofactors.step(*cofactor).clone();
            let (terms, mut images) = (&mut self.cofactors.terms, TermMap::default());
            self.budget.spend(terms.count() / 16)?;
            for &(variable, class) in classes {
                let class = self.variables[variable].classes[usize::from(class)];
                facts.push(is_within(terms, values[variable], class.bounds));
                if terms.is_variable(class.stand_in) {
                    images.insert(class.stand_in, values[variable]);
                }
            }
            facts.push(terms.substitute(allowed, &mut images));
            if case == last {
                facts.push(terms.substitute(bad, &mut images));
                break;
            }
            values = nexts.iter().map(|&it| terms.substitute(it, &mut images)).collect();
            values.extend(inputs.iter().map(|it| terms.variable(terms.sort(it.term))));
            free.push(
                inputs.iter().map(|it| it.term).zip(values[states.len()..].to_vec()).collect(),
            );
        }

        let terms = &mut self.cofactors.terms;
        facts.into_iter().try_for_each(|fact| solver.assert(terms, fact))?;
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
