//! Runs a model along a trace, computing only what is asked for.
//!
//! A `write`, or an `ite` of arrays, is not built when it is reached, since that would copy the
//! array. Reads look through it, and a step applies it in place to the state's old value.

use std::sync::Arc;

use crate::{BitVec, Model, Op, State, Term, TermMap, Trace, Value};

/// The values of a model's terms at one step of a trace.
///
/// The trace's values must be well sorted, and no array may be indexed by arrays;
/// [`replay`](crate::replay) checks both. Past the end of the trace, free variables are zero.
pub struct Simulator<'a> {
    model: &'a Model,
    trace: &'a Trace,
    step: usize,
    /// The step for which the trace has its first values.
    first: usize,
    states: TermMap<&'a State>,
    /// The states that carry over, each with its `next`.
    carried: Vec<(Term, Term)>,
    slots: TermMap<Slot>,
    /// The slots that the next step empties: all but those of constants.
    filled: Vec<Term>,
    /// The stack of [`Simulator::reach`], kept for its capacity.
    pending: Vec<Term>,
}

/// What is known of a term at the current step.
enum Slot {
    Built(Value),
    /// An array that is `below`, with one more cell written if the term is a `write`.
    Deferred {
        below: Term,
    },
}

/// A value as another one with cells written, the last write first.
struct Patched {
    base: Value,
    writes: Vec<(BitVec, Value)>,
}

impl Patched {
    /// Copies the base only if something else still holds it.
    fn build(mut self) -> Value {
        if let Value::Array(array) = &mut self.base
            && !self.writes.is_empty()
        {
            Arc::make_mut(array).cells.extend(self.writes.into_iter().rev());
        }
        self.base
    }
}

impl<'a> Simulator<'a> {
    /// Starts at step 0.
    pub fn new(model: &'a Model, trace: &'a Trace) -> Self {
        Self {
            model,
            trace,
            step: 0,
            first: 0,
            states: model.states.iter().map(|state| (state.signal.term, state)).collect(),
            carried: model
                .states
                .iter()
                .filter_map(|it| Some((it.signal.term, it.next?)))
                .collect(),
            slots: TermMap::default(),
            filled: Vec::new(),
            pending: Vec::new(),
        }
    }

    /// One that is asked only about `roots`, and leaves out the states that they do not depend on.
    pub fn of_cone(model: &'a Model, trace: &'a Trace, roots: impl Iterator<Item = Term>) -> Self {
        let mut simulator = Self::new(model, trace);
        let definitions =
            |var| simulator.states.get(var).into_iter().flat_map(|it| [it.init, it.next]).flatten();
        let cone = model.terms.cone_through(roots, definitions);
        simulator.carried.retain(|(state, _)| cone.binary_search(state).is_ok());
        simulator
    }

    /// The value of any term of the model at the current step.
    pub fn value(&mut self, term: Term) -> &Value {
        self.reach(term);
        self.build(term)
    }

    /// Moves to the next step.
    pub fn advance(&mut self) {
        let mut successors = Vec::with_capacity(self.carried.len());
        for position in 0..self.carried.len() {
            let (state, next) = self.carried[position];
            self.reach(next);
            successors.push((state, self.patched(next)));
        }
        for term in self.filled.drain(..) {
            self.slots.remove(term);
        }
        self.step += 1;
        for (state, successor) in successors {
            self.fill(state, Slot::Built(successor.build()));
        }
    }

    /// Takes the free variables from `trace`, from the current step on. None may have been read there.
    pub(crate) fn go_on_with(&mut self, trace: &'a Trace) {
        (self.trace, self.first) = (trace, self.step);
    }

    /// Gives `root` a slot.
    fn reach(&mut self, root: Term) {
        self.pending.push(root);
        while let Some(&term) = self.pending.last() {
            if self.slots.contains(term) {
                self.pending.pop();
            } else if let Some(needed) = self.first_missing(term) {
                self.pending.push(needed);
            } else {
                let slot = self.compute(term);
                self.fill(term, slot);
            }
        }
    }

    fn fill(&mut self, term: Term, slot: Slot) {
        self.slots.insert(term, slot);
        if self.model.terms.as_constant(term).is_none() {
            self.filled.push(term);
        }
    }

    /// A term that `term` needs and that has no slot yet.
    fn first_missing(&self, term: Term) -> Option<Term> {
        let node = &self.model.terms[term];
        let is_missing = |&term: &Term| !self.slots.contains(term);
        match node.op {
            Op::Var(_) => self.initial_value(term).filter(is_missing),
            Op::Ite if !is_missing(&node.args[0]) => Some(self.chosen(term)).filter(is_missing),
            _ => node.operands().iter().copied().find(is_missing),
        }
    }

    fn compute(&mut self, term: Term) -> Slot {
        let terms = &self.model.terms;
        let node = &terms[term];
        Slot::Built(match node.op {
            Op::Write => return Slot::Deferred { below: node.args[0] },
            Op::Ite if node.sort.is_array() => return Slot::Deferred { below: self.chosen(term) },
            Op::Ite => self.built(self.chosen(term)).clone(),
            Op::Read => self.read(node.args[0], node.args[1]),
            Op::Var(_) => match self.initial_value(term) {
                Some(init) => self.build(init).clone(),
                None => self.free_value(term),
            },
            _ => {
                for &operand in node.operands() {
                    self.build(operand);
                }
                terms.evaluate_node(term, |operand| self.built(operand))
            }
        })
    }

    /// The `init` of `variable`, if it applies now.
    fn initial_value(&self, variable: Term) -> Option<Term> {
        self.states.get(variable)?.init.filter(|_| self.step == 0)
    }

    fn free_value(&self, variable: Term) -> Value {
        let terms = &self.model.terms;
        let listed =
            self.trace.steps.get(self.step - self.first).and_then(|values| values.get(&variable));
        listed.cloned().unwrap_or_else(|| Value::zero(terms, terms.sort(variable)))
    }

    fn chosen(&self, ite: Term) -> Term {
        let [condition, then, otherwise] = self.model.terms[ite].args;
        if self.built(condition).is_true() { then } else { otherwise }
    }

    fn read(&mut self, mut array: Term, index: Term) -> Value {
        while let Slot::Deferred { below } = self.slots[array] {
            let node = &self.model.terms[array];
            if node.op == Op::Write && self.built(node.args[1]) == self.built(index) {
                return self.build(node.args[2]).clone();
            }
            array = below;
        }
        self.built(array).array().read(self.built(index).bits()).clone()
    }

    /// The value of a term that has a slot. It recurses only as deep as array sorts nest.
    fn build(&mut self, term: Term) -> &Value {
        if let Slot::Deferred { .. } = self.slots[term] {
            let value = self.patched(term).build();
            self.slots.insert(term, Slot::Built(value));
        }
        self.built(term)
    }

    fn patched(&mut self, mut term: Term) -> Patched {
        let mut writes = Vec::new();
        while let Slot::Deferred { below } = self.slots[term] {
            let node = &self.model.terms[term];
            if node.op == Op::Write {
                let index = self.built(node.args[1]).bits().clone();
                writes.push((index, self.build(node.args[2]).clone()));
            }
            term = below;
        }
        Patched { base: self.built(term).clone(), writes }
    }

    fn built(&self, term: Term) -> &Value {
        match &self.slots[term] {
            Slot::Built(value) => value,
            Slot::Deferred { .. } => unreachable!("an array is built before it is used whole"),
        }
    }
}
