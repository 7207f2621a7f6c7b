//! A transition system with one property, over core terms. Passes and engines work on this.

use std::collections::BTreeMap;

use btor2::{Model, Term, TermMap, Terms};
use runtime::{Budget, Size, Work};

const TERM_TICKS: usize = 10;

/// A state variable. As in BTOR2, a missing `init` or `next` leaves it free at those steps.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub var: Term,
    pub init: Option<Term>,
    pub next: Option<Term>,
}

impl State {
    /// One that starts with any value and keeps it.
    pub fn frozen(var: Term) -> Self {
        Self { var, init: None, next: Some(var) }
    }
}

/// Every variable that is no state is an input.
///
/// Passes only ever add to `terms`, so a term of the model means the same in every later system.
#[derive(Clone, Debug)]
pub struct System {
    pub terms: Terms,
    pub states: Vec<State>,
    pub constraints: Vec<Term>,
    pub bad: Term,
}

impl System {
    /// The rewritten cone of influence of one `bad` line, or of all of them.
    pub fn simplified(model: &Model, property: Option<usize>, budget: &Budget) -> Work<Self> {
        let mut system = Self::whole(model, property);
        system.pass("cone of influence and rewriting", budget, |system| {
            system.simplify();
            Ok(())
        })?;
        Ok(system)
    }

    pub fn simplify(&mut self) {
        self.trim();
        self.substitute(TermMap::default());
        self.trim();
    }

    /// Runs a pass, and notes its time and its effect.
    pub fn pass(
        &mut self,
        name: &'static str,
        budget: &Budget,
        pass: impl FnOnce(&mut Self) -> Work<()>,
    ) -> Work<()> {
        budget.pass(name, self.size(), || pass(self).map(|()| ((), self.size())))
    }

    pub fn size(&self) -> Size {
        Size { states: self.states.len(), nodes: self.cone().len() }
    }

    /// The model as it stands, whose terms need not be core terms.
    pub fn whole(model: &Model, property: Option<usize>) -> Self {
        let mut terms = model.terms.clone();
        let asked = model
            .bads
            .iter()
            .enumerate()
            .filter(|&(position, _)| property.is_none_or(|p| p == position));
        let bad = terms.any(asked.map(|(_, line)| line.term));
        let states = model.states.iter().map(|state| State {
            var: state.signal.term,
            init: state.init,
            next: state.next,
        });
        let constraints = model.constraints.iter().map(|line| line.term).collect();
        Self { terms, states: states.collect(), constraints, bad }
    }

    pub fn states_by_var(&self) -> TermMap<State> {
        self.states.iter().map(|&state| (state.var, state)).collect()
    }

    /// The terms that can influence the property or a constraint, operands first.
    pub fn cone(&self) -> Vec<Term> {
        let states = self.states_by_var();
        let definitions =
            |var| states.get(var).into_iter().flat_map(|state| [state.init, state.next]).flatten();
        self.terms.cone_through(self.constraints.iter().copied().chain([self.bad]), definitions)
    }

    pub fn has_arrays(&self) -> bool {
        self.cone().into_iter().any(|term| self.terms.sort(term).is_array())
    }

    /// Drops the states outside the cone, those that are as free as inputs, and idle constraints.
    pub fn trim(&mut self) {
        let cone = self.cone();
        self.states.retain(|state| {
            cone.binary_search(&state.var).is_ok() && state.init.or(state.next).is_some()
        });
        self.constraints.retain(|&constraint| constraint != Term::TRUE);
        self.constraints.sort();
        self.constraints.dedup();
    }

    /// Rebuilds every root from the leaves up. `rule` gets each term as it was and as it has become,
    /// and says what takes its place.
    pub fn rewrite(
        &mut self,
        budget: &Budget,
        mut rule: impl FnMut(&mut Terms, Term, Term) -> Term,
    ) -> Work<()> {
        let mut images = TermMap::default();
        let definitions = self.states.iter().flat_map(|state| [state.init, state.next]).flatten();
        let conditions = self.constraints.iter().copied().chain([self.bad]);
        for term in self.terms.cone(definitions.chain(conditions)) {
            let count = self.terms.count();
            let rebuilt = self.terms.rebuild(term, |operand| images[operand]);
            images.insert(term, rule(&mut self.terms, term, rebuilt));
            budget.spend(TERM_TICKS * (1 + self.terms.count() - count))?;
        }
        self.substitute(images);
        self.trim();
        Ok(())
    }

    /// Simplifies every root, with each term that `images` lists replaced.
    pub fn substitute(&mut self, mut images: TermMap<Term>) {
        let definitions =
            self.states.iter_mut().flat_map(|state| [&mut state.init, &mut state.next]).flatten();
        for root in definitions.chain(&mut self.constraints).chain([&mut self.bad]) {
            *root = self.terms.substitute(*root, &mut images);
        }
        // Each engine works on a clone.
        self.terms.share();
    }
}

/// The conditions whose conjunction `condition` is, each once.
pub fn conjuncts(terms: &Terms, condition: Term) -> Vec<Term> {
    let mut seen = rustc_hash::FxHashSet::default();
    let (mut pending, mut found) = (vec![condition], Vec::new());
    while let Some(term) = pending.pop() {
        match terms[term].op {
            _ if term == Term::TRUE || !seen.insert(term) => {}
            btor2::Op::And => pending.extend(terms[term].operands()),
            _ => found.push(term),
        }
    }
    found
}

/// The value of the one case whose condition holds. The commonest value needs no test.
pub fn by_cases(terms: &mut Terms, cases: impl Iterator<Item = (Term, Term)>) -> Term {
    let mut groups = BTreeMap::<Term, Vec<Term>>::new();
    cases.for_each(|(condition, value)| groups.entry(value).or_default().push(condition));
    let commonest = groups.iter().max_by_key(|(_, conditions)| conditions.len()).map(|it| *it.0);
    let commonest = commonest.expect("there is a case");
    groups.remove(&commonest);
    groups.into_iter().fold(commonest, |otherwise, (value, conditions)| {
        let condition = terms.any(conditions);
        terms.ite(condition, value, otherwise)
    })
}
