//! Copies of a model or a witness circuit, one for each step that an obligation speaks of.

use btor2::{Model, Property, Sort, State, Term, TermMap, Terms, Walk};
use rustc_hash::FxHashSet;

use super::mapping::Link;

/// One step of a model or a circuit, copied into a common arena.
pub struct Frame<'a> {
    pub model: &'a Model,
    pub copies: TermMap<Term>,
}

impl Frame<'_> {
    pub fn copy(&mut self, terms: &mut Terms, term: Term) -> Term {
        terms.import(&self.model.terms, term, &mut self.copies)
    }

    /// The value that this frame of the model gives the circuit's end of `link`.
    pub fn across(&mut self, terms: &mut Terms, link: &Link) -> Term {
        let value = self.copy(terms, link.model);
        if link.is_negated { terms.not(value) } else { value }
    }

    /// A frame of `circuit` for the same step as this one of the model.
    pub fn share_with<'c>(
        &mut self,
        terms: &mut Terms,
        circuit: &'c Model,
        links: &[Link],
    ) -> Frame<'c> {
        let copies = links.iter().map(|link| (link.circuit, self.across(terms, link)));
        Frame { model: circuit, copies: copies.collect() }
    }

    pub fn equalities(
        &mut self,
        terms: &mut Terms,
        theirs: &mut Frame,
        links: &[Link],
    ) -> Vec<Term> {
        let equality = |link: &Link| {
            let (own, other) = (self.copy(terms, link.circuit), theirs.across(terms, link));
            terms.equal(own, other)
        };
        links.iter().map(equality).collect()
    }

    /// Copies of the one-bit variables that have no value yet, and get none by `definition`.
    pub fn free_bits(
        &mut self,
        terms: &mut Terms,
        definition: fn(&State) -> Option<Term>,
    ) -> FxHashSet<Term> {
        let Model { inputs, states, terms: arena, .. } = self.model;
        let undefined = states.iter().filter(|state| definition(state).is_none());
        let variables = inputs.iter().chain(undefined.map(|state| &state.signal));
        let is_free = |&term: &Term| arena.sort(term) == Sort::BOOL && !self.copies.contains(term);
        let free: Vec<Term> = variables.map(|signal| signal.term).filter(is_free).collect();
        free.into_iter().map(|variable| self.copy(terms, variable)).collect()
    }

    /// Gives each state that has no value yet that of its `init`, which may read other states.
    pub fn reset(&mut self, terms: &mut Terms) {
        let inits = self.model.states.iter().filter_map(|it| Some((it.signal.term, it.init?)));
        let init_of: TermMap<Term> = inits.clone().collect();
        for (state, _) in inits {
            let mut walk = Walk::to(state);
            while let Some(term) = walk.next(&self.model.terms, |term| self.copies.contains(term)) {
                match init_of.get(term).copied() {
                    Some(init) if !self.copies.contains(init) => walk.detour(init),
                    init => {
                        let value = self.copy(terms, init.unwrap_or(term));
                        self.copies.insert(term, value);
                    }
                }
            }
        }
    }

    /// Gives each state that has no value yet that of its `next` in the `earlier` frame.
    pub fn follow(&mut self, terms: &mut Terms, earlier: &mut Self) {
        for state in &self.model.states {
            if let Some(next) = state.next.filter(|_| !self.copies.contains(state.signal.term)) {
                self.copies.insert(state.signal.term, earlier.copy(terms, next));
            }
        }
    }

    pub fn allowed(&mut self, terms: &mut Terms) -> Term {
        let copies: Vec<Term> =
            self.model.constraints.iter().map(|line| self.copy(terms, line.term)).collect();
        terms.all(copies)
    }

    pub fn bad(&mut self, terms: &mut Terms, property: Option<Property>) -> Term {
        let asked = self
            .model
            .bads
            .iter()
            .enumerate()
            .filter(|&(position, _)| property.is_none_or(|p| p == Property::Bad(position)));
        let copies: Vec<Term> = asked.map(|(_, line)| self.copy(terms, line.term)).collect();
        terms.any(copies)
    }

    pub fn is_reset(&mut self, terms: &mut Terms, among: &FxHashSet<Term>) -> Term {
        let pairs = self.definitions(among, |state| state.init).into_iter();
        let copies = Vec::from_iter(pairs.map(|pair| pair.map(|term| self.copy(terms, term))));
        all_equal(terms, copies)
    }

    pub fn leads_to(
        &mut self,
        terms: &mut Terms,
        later: &mut Self,
        among: &FxHashSet<Term>,
    ) -> Term {
        let pairs = self.definitions(among, |state| state.next).into_iter();
        let copies = pairs.map(|[var, next]| [later.copy(terms, var), self.copy(terms, next)]);
        let copies = Vec::from_iter(copies);
        all_equal(terms, copies)
    }

    /// Each of these states that has such a definition, with it.
    fn definitions(
        &self,
        among: &FxHashSet<Term>,
        of: fn(&State) -> Option<Term>,
    ) -> Vec<[Term; 2]> {
        let states = self.model.states.iter().filter(|state| among.contains(&state.signal.term));
        states.filter_map(|state| Some([state.signal.term, of(state)?])).collect()
    }
}

fn all_equal(terms: &mut Terms, pairs: Vec<[Term; 2]>) -> Term {
    let equalities = Vec::from_iter(pairs.into_iter().map(|[a, b]| terms.equal(a, b)));
    terms.all(equalities)
}
