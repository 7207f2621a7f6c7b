//! The finished model, with what is needed to read a trace of it as a call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use btor2::word::{Export, Word};
use btor2::{Model, Op, Signal, Simulator, State, Term, Trace};
use rustc_hash::FxHashMap;

use super::ModelBuilder;
use crate::execute::interpreter::Witness;
use crate::execute::refinement::Incompleteness;
use crate::semantics::Call;

/// The position of the property `goal`. `unmodelled` follows it.
pub const GOAL: usize = 0;

pub struct Obligation {
    pub model: Arc<Model>,
    /// Whether step 0 is all there is.
    pub is_stateless: bool,
    /// The most instructions that one step of the model stands for.
    pub stride: usize,
    call: Call<Term>,
    memory: Term,
    /// The reasons for `unmodelled`.
    pub incomplete: BTreeMap<Incompleteness, Term>,
}

impl ModelBuilder<'_> {
    fn roots(&self) -> Vec<Word> {
        let conditions = [self.goal, self.assumed, self.invariant, self.invariant_breaks];
        self.incomplete
            .iter()
            .map(|&(_, word)| word)
            .chain(conditions)
            .chain(self.ghosts.iter().copied())
            .collect()
    }

    /// The words that the properties depend on, at any distance in time.
    pub(super) fn cone(&self) -> Vec<Word> {
        let latches: FxHashMap<Word, _> =
            self.latches.iter().map(|latch| (latch.state, latch)).collect();
        let beyond = |variable| {
            latches.get(&variable).into_iter().flat_map(|latch| [Some(latch.next), latch.init])
        };
        self.words.cone_through(&self.roots(), |variable| beyond(variable).flatten().collect())
    }

    /// The variables and the constraints, sliced to the question. Their terms are in `export`.
    fn skeleton(&self, export: &mut Export) -> Model {
        let (words, mut model) = (self.words, Model::default());
        let latches: FxHashMap<Word, _> =
            self.latches.iter().map(|latch| (latch.state, latch)).collect();
        let variables: Vec<Word> =
            self.cone().into_iter().filter(|&word| words.is_variable(word)).collect();
        let is_stateless = !variables.iter().any(|variable| latches.contains_key(variable));
        for variable in variables {
            let signal = named(export.term(variable), &words.describe(variable));
            match latches.get(&variable) {
                Some(latch) => {
                    let (init, next) =
                        (latch.init.map(|init| export.term(init)), export.term(latch.next));
                    model.states.push(State { signal, init, next: Some(next) });
                }
                None if is_stateless && variable.is_machine_sized() => model.inputs.push(signal),
                None => model.states.push(State { init: None, next: Some(signal.term), signal }),
            }
        }
        for (condition, name) in [(self.assumed, "assumed"), (self.invariant, "invariant")] {
            model
                .constraints
                .extend((condition != Word::TRUE).then(|| named(export.term(condition), name)));
        }
        model
    }

    pub(super) fn finish(self) -> Obligation {
        let mut export = Export::new(self.words);
        let (mut model, mut incomplete) = (self.skeleton(&mut export), BTreeMap::new());
        for &(cause, word) in &self.incomplete {
            let (term, all) = (export.term(word), incomplete.entry(cause).or_insert(Term::FALSE));
            *all = export.terms.or(*all, term);
        }
        incomplete.retain(|_, term| *term != Term::FALSE);
        let unmodelled = export.terms.any(incomplete.values().copied());
        let breaks = export.term(self.invariant_breaks);
        let properties = [(export.term(self.goal), "goal"), (unmodelled, "unmodelled")];
        model.bads =
            properties.map(|(term, name)| named(export.terms.or(term, breaks), name)).into();
        let (call, memory) = (self.call.map(|word| export.term(word)), export.term(self.memory));
        let is_stateless = model
            .states
            .iter()
            .all(|state| state.next == Some(state.signal.term) && state.init.is_none());
        model.terms = export.terms;
        Obligation {
            model: Arc::new(model),
            is_stateless,
            stride: self.stride,
            call,
            memory,
            incomplete,
        }
    }
}

/// A name from the program becomes one word of BTOR2 that cannot be taken for anything else.
fn named(term: Term, name: &str) -> Signal {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "_.[]-".contains(c) { c } else { '_' };
    Signal { term, name: Some(name.chars().map(plain).collect()), id: None }
}

impl Obligation {
    /// The same model with one property: that any of `conditions` holds.
    pub fn asking(&self, conditions: impl IntoIterator<Item = Term>) -> Arc<Model> {
        let mut model = Model::clone(&self.model);
        model.bads = vec![model.terms.any(conditions).into()];
        Arc::new(model)
    }

    pub fn witness(&self, trace: &Trace) -> Witness {
        let mut simulator = Simulator::new(&self.model, trace);
        let call = self.call.map(|term| {
            let bits = simulator.value(term).bits();
            Word::new(bits.width(), bits.to_u64().unwrap_or(0))
        });
        Witness { call, memory: simulator.value(self.memory).clone() }
    }

    /// The causes of incompleteness that hold at the end of a trace, and whether the goal does.
    pub fn outcome(&self, trace: &Trace) -> (Vec<Incompleteness>, bool) {
        let mut simulator = Simulator::new(&self.model, trace);
        (1..trace.steps.len()).for_each(|_| simulator.advance());
        let incomplete =
            self.incomplete.iter().filter(|&(_, &term)| simulator.value(term).is_true());
        (
            incomplete.map(|(&cause, _)| cause).collect(),
            simulator.value(self.model.bads[GOAL].term).is_true(),
        )
    }

    /// The addresses at which a trace reads from an array.
    pub fn array_reads(&self, trace: &Trace) -> BTreeSet<u64> {
        let terms = &self.model.terms;
        let indices: Vec<Term> = terms
            .iter()
            .filter(|&term| terms[term].op == Op::Read)
            .map(|read| terms[read].args[1])
            .collect();
        let (mut simulator, mut addresses) = (Simulator::new(&self.model, trace), BTreeSet::new());
        for _ in &trace.steps {
            addresses
                .extend(indices.iter().filter_map(|&index| simulator.value(index).bits().to_u64()));
            simulator.advance();
        }
        addresses
    }
}
