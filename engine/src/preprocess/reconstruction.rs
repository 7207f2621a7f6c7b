//! Reconstruction: maps a witness or an invariant back through preprocessing.
//!
//! A pass only adds to the arena of terms. So it is enough to know what each new variable stands
//! for, and which invariants the passes relied on.

use std::collections::BTreeMap;
use std::sync::Arc;

use btor2::{
    ArrayValue, BitVec, Model, Op, Simulator, Sort, Term, TermMap, Terms, Trace, Value, Walk,
};

use crate::system::{Finding, Invariant, Recurrence, State, System};

/// What new variables stand for.
#[derive(Clone, Debug)]
enum Origin {
    /// The bits of a variable, or its cells, in order and made one after the other.
    Split { whole: Term, pieces: Vec<Term> },
    /// A term over earlier variables.
    Definition { variable: Term, meaning: Term },
    /// A `selector` of the `value` that has replaced an input. Any value of that is `meaning` to it.
    Restriction { input: Term, value: Term, selector: Term, meaning: Term },
}

/// What passes did to a system, as far as evidence needs to know.
#[derive(Clone, Debug, Default)]
pub struct Reconstruction {
    origins: Vec<Origin>,
    /// Uninterpreted functions: arrays that stand for operators, and are read at both operands.
    tables: BTreeMap<Term, Op>,
    facts: Vec<Term>,
    /// The most steps that the induction for one of those assumes.
    depth: usize,
    helpers: Vec<State>,
    replaced: Option<Arc<ReplacedInputs>>,
    /// States that the same pass has made zero while nothing reads them, with what they stand for.
    zeroed: Vec<(Term, Term)>,
}

/// What the first pass has put in the place of inputs.
#[derive(Debug)]
struct ReplacedInputs {
    /// The system after that pass, on which a trace gives the definitions their values.
    model: Model,
    definitions: Vec<(Term, Term)>,
    /// The steps that the pass has dropped, and the states that they lead to. No bad state can follow.
    trap: Term,
}

impl Reconstruction {
    /// Makes a variable for each bit of a bit-vector, or for each cell of an array.
    pub fn split(&mut self, terms: &mut Terms, whole: Term) -> Vec<Term> {
        let (count, sort) = match terms.shape(whole) {
            Some(shape) => (1 << shape.index_width(), shape.element),
            None => (terms.width(whole), Sort::BOOL),
        };
        let pieces: Vec<Term> = (0..count).map(|_| terms.variable(sort)).collect();
        self.origins.push(Origin::Split { whole, pieces: pieces.clone() });
        pieces
    }

    /// Notes the term that a new variable of an abstraction stands for.
    pub fn define(&mut self, variable: Term, meaning: Term) {
        self.origins.push(Origin::Definition { variable, meaning });
    }

    /// Notes that `value`, a term over `selector`, acts as `input` does if the selector is `meaning`.
    pub fn restrict(&mut self, input: Term, value: Term, selector: Term, meaning: Term) {
        self.origins.push(Origin::Restriction { input, value, selector, meaning });
    }

    /// Notes the operator whose results a new array holds.
    pub fn define_table(&mut self, table: Term, op: Op) {
        self.tables.insert(table, op);
    }

    /// Notes an invariant on which a pass relied. It must be inductive with the earlier ones.
    pub fn rely_on(&mut self, fact: Term) {
        self.facts.push(fact);
    }

    /// The same for one that is inductive over so many steps.
    pub fn rely_on_induction(&mut self, fact: Term, depth: usize) {
        self.rely_on(fact);
        self.depth = self.depth.max(depth);
    }

    /// Notes an auxiliary state that a pass added.
    pub fn add_helper(&mut self, helper: State) {
        self.helpers.push(helper);
    }

    /// Notes the inputs that `system` no longer has. No pass may have come before.
    pub fn replace_inputs(&mut self, system: &System, definitions: Vec<(Term, Term)>, trap: Term) {
        let states = system.states.iter().map(|&State { var, init, next }| btor2::State {
            signal: var.into(),
            init,
            next,
        });
        let model =
            Model { terms: system.terms.clone(), states: states.collect(), ..Model::default() };
        self.replaced = Some(Arc::new(ReplacedInputs { model, definitions, trap }));
    }

    /// Notes what states stand for from now on.
    pub fn zero_states(&mut self, meanings: Vec<(Term, Term)>) {
        self.zeroed = meanings;
    }

    /// The finding as one about the system before the passes.
    pub fn map_back(&self, terms: &Terms, finding: Finding) -> Finding {
        match finding {
            Finding::Trace(mut trace) => {
                trace.steps.iter_mut().for_each(|values| self.join_values(terms, values));
                self.replaced.iter().for_each(|replaced| replaced.restore(&mut trace));
                Finding::Trace(trace)
            }
            Finding::Safe(Ok(mut invariant)) => {
                self.join_variables(&mut invariant, &mut []);
                if let Some(replaced) = &self.replaced {
                    let images = &mut self.zeroed.iter().copied().collect();
                    invariant.rewrite(|terms, root| terms.substitute(root, images));
                    let Invariant { terms, conjuncts, .. } = &mut *invariant;
                    conjuncts.iter_mut().for_each(|it| *it = terms.or(replaced.trap, *it));
                }
                Finding::Safe(Ok(invariant))
            }
            other => other,
        }
    }

    /// As [`Reconstruction::map_back`]. The loop of a lasso closes in the states that the passes kept.
    pub fn map_recurrence_back(&self, terms: &Terms, recurrence: &mut Recurrence) {
        debug_assert!(self.replaced.is_none(), "that pass keeps only the paths to bad states");
        match recurrence {
            Recurrence::Lasso { trace, .. } => {
                trace.steps.iter_mut().for_each(|values| self.join_values(terms, values));
            }
            Recurrence::Ranked(ranking) => {
                self.join_variables(&mut ranking.invariant, &mut ranking.rank);
            }
        }
    }

    /// What each new variable stands for, as a term over the variables before the passes.
    pub fn meanings(&self, terms: &mut Terms) -> TermMap<Term> {
        let mut images = TermMap::default();
        for origin in &self.origins {
            match *origin {
                Origin::Definition { variable, meaning }
                | Origin::Restriction { selector: variable, meaning, .. } => {
                    let meaning = terms.substitute(meaning, &mut images);
                    images.insert(variable, meaning);
                }
                Origin::Split { whole, ref pieces } => {
                    let whole = terms.substitute(whole, &mut images);
                    for (position, &piece) in (0..).zip(pieces) {
                        images.insert(piece, part(terms, whole, position));
                    }
                }
            }
        }
        images
    }

    fn join_values(&self, terms: &Terms, values: &mut BTreeMap<Term, Value>) {
        for origin in self.origins.iter().rev() {
            if let Origin::Restriction { input, value, selector, .. } = *origin {
                let chosen = values
                    .remove(&selector)
                    .unwrap_or_else(|| Value::zero(terms, terms.sort(selector)));
                let known = &mut TermMap::default();
                values.insert(input, terms.evaluate(value, known, |_| chosen.clone()).clone());
            }
            let Origin::Split { whole, pieces } = origin else { continue };
            if values.last_key_value().is_none_or(|(&last, _)| last < pieces[0]) {
                continue;
            }
            let mut listed = values.split_off(&pieces[0]);
            let piece_values = pieces.iter().map(|piece| listed.remove(piece));
            let value = match terms.shape(*whole) {
                None => {
                    BitVec::from_bits(piece_values.map(|bit| bit.is_some_and(|bit| bit.is_true())))
                        .into()
                }
                Some(shape) => {
                    let index = |position: u64| BitVec::new(shape.index_width(), position);
                    let cells = (0..)
                        .zip(piece_values)
                        .filter_map(|(position, cell)| Some((index(position), cell?)));
                    ArrayValue {
                        default: Value::zero(terms, shape.element),
                        cells: cells.collect(),
                    }
                    .into()
                }
            };
            values.insert(*whole, value);
        }
    }

    fn join_variables(&self, invariant: &mut Invariant, others: &mut [Term]) {
        invariant.conjuncts.extend(&self.facts);
        invariant.depth = invariant.depth.max(self.depth);
        invariant.helpers.extend(&self.helpers);
        let mut images = self.meanings(&mut invariant.terms);
        let mut without_tables = TermMap::default();
        let mut join = |terms: &mut Terms, root| {
            let joined = terms.substitute(root, &mut images);
            self.restore_operators(terms, joined, &mut without_tables)
        };
        invariant.rewrite(&mut join);
        others.iter_mut().for_each(|root| *root = join(&mut invariant.terms, *root));
    }

    fn restore_operators(&self, terms: &mut Terms, root: Term, images: &mut TermMap<Term>) -> Term {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| images.contains(term)) {
            let [array, index, _] = terms[term].args;
            let image = match self.tables.get(&array) {
                None => terms.rebuild(term, |operand| images[operand]),
                Some(&op) => {
                    let width = terms.width(term);
                    let operands =
                        [width, 0].map(|low| terms.slice(images[index], low + width - 1, low));
                    terms.build(op, &operands)
                }
            };
            images.insert(term, image);
        }
        images[root]
    }
}

impl ReplacedInputs {
    fn restore(&self, trace: &mut Trace) {
        let given = trace.clone();
        let mut simulator = Simulator::new(&self.model, &given);
        for values in &mut trace.steps {
            values.extend(
                self.definitions.iter().map(|&(input, it)| (input, simulator.value(it).clone())),
            );
            simulator.advance();
        }
    }
}

/// A bit of a bit-vector, or a cell of an array.
fn part(terms: &mut Terms, whole: Term, position: u32) -> Term {
    let Some(shape) = terms.shape(whole) else { return terms.bit(whole, position) };
    let index = terms.number(shape.index_width(), position.into());
    terms.read(whole, index)
}
