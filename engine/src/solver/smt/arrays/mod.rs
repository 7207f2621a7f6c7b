//! The theory of arrays, as lemmas on demand (Brummayer and Biere).
//!
//! The SAT solver gives reads and array equalities any values it likes. A *round* looks only at
//! those that the facts need in that model. It either builds arrays that bear them all out, or
//! returns clauses, valid in the theory, that the model violates.

mod equality;
mod expand;
mod read;

use std::collections::{BTreeMap, BTreeSet};

use btor2::{ArrayValue, BitVec, Op, Sort, Term, TermMap, Terms, Value, Walk};
use runtime::Work;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bits::BitSolver;

const TERM_TICKS: usize = 10;

/// A disjunction of conditions.
pub type Lemma = Vec<Term>;

/// What lasts from round to round.
#[derive(Default)]
pub struct Arrays {
    is_below: TermMap<bool>,
    /// For each equality, the index at which its sides differ if they do.
    witnesses: FxHashMap<Term, Term>,
    violations: FxHashMap<Term, usize>,
    /// The reads that have been defined once and for all as a choice among written values.
    expanded: FxHashSet<Term>,
    /// The cells that the last round read, by variable and indices, outermost first.
    cells: BTreeMap<(Term, Vec<BitVec>), read::Access>,
    /// By index width: an index that the last round saw no write to. It stands for all others.
    unwritten: BTreeMap<u32, BitVec>,
}

struct Round<'a> {
    arrays: &'a mut Arrays,
    terms: &'a mut Terms,
    bits: &'a mut BitSolver,
    /// Terms whose values in the model must come out true to the arrays.
    pending: Vec<Term>,
    visited: FxHashSet<Term>,
    values: FxHashMap<Term, BitVec>,
    /// The true equalities, each with the indices at which it has been looked at.
    equalities: Vec<(Term, FxHashSet<BitVec>)>,
    /// A term for each index that was read or written, by width and value.
    indices: BTreeMap<(u32, BitVec), Term>,
    written: BTreeSet<(u32, BitVec)>,
    lemmas: Vec<Lemma>,
}

impl Arrays {
    /// The lemmas that the model of `roots` violates. With none, [`Arrays::value`] completes it.
    pub fn violated_lemmas(
        &mut self,
        terms: &mut Terms,
        roots: Vec<Term>,
        bits: &mut BitSolver,
    ) -> Work<Vec<Lemma>> {
        self.cells.clear();
        self.unwritten.clear();
        let mut round = Round {
            arrays: self,
            terms,
            bits,
            pending: roots,
            visited: FxHashSet::default(),
            values: FxHashMap::default(),
            equalities: Vec::new(),
            indices: BTreeMap::new(),
            written: BTreeSet::new(),
            lemmas: Vec::new(),
        };
        while !round.pending.is_empty() {
            while let Some(term) = round.pending.pop() {
                round.justify(term)?;
            }
            if round.lemmas.is_empty() {
                round.instantiate_equalities()?;
            }
        }
        Ok(round.lemmas)
    }

    /// Whether there is an array at or below `root`.
    pub fn is_below(&mut self, terms: &Terms, root: Term) -> bool {
        if let Some(&known) = self.is_below.get(root) {
            return known;
        }
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.is_below.contains(term)) {
            let in_operands = terms[term].operands().iter().any(|&operand| self.is_below[operand]);
            self.is_below.insert(term, in_operands || terms.sort(term).is_array());
        }
        self.is_below[root]
    }

    /// The value of an array variable in the last model.
    pub fn value(&self, terms: &Terms, variable: Term) -> Value {
        self.part(terms, terms.sort(variable), &mut (variable, Vec::new()))
    }

    /// What a variable holds below some indices. It recurses as deep as sorts nest.
    fn part(&self, terms: &Terms, sort: Sort, place: &mut (Term, Vec<BitVec>)) -> Value {
        let is_inside = |(variable, indices): &&(Term, Vec<BitVec>)| {
            *variable == place.0 && indices.starts_with(&place.1)
        };
        let mut inside =
            self.cells.range(&*place..).map(|(key, _)| key).take_while(is_inside).peekable();
        let shape = match (sort, inside.peek()) {
            (_, None) => return Value::zero(terms, sort),
            (Sort::Bits(_), Some(&key)) => return self.cells[key].value.clone().into(),
            (Sort::Array(array), _) => terms[array],
        };
        let listed: BTreeSet<BitVec> =
            inside.map(|(_, indices)| indices[place.1.len()].clone()).collect();
        let cell = |index: BitVec| {
            place.1.push(index.clone());
            let value = self.part(terms, shape.element, place);
            place.1.pop();
            (index, value)
        };
        let cells: BTreeMap<BitVec, Value> = listed.into_iter().map(cell).collect();
        let default =
            self.unwritten.get(&shape.index_width()).and_then(|index| cells.get(index)).cloned();
        ArrayValue { default: default.unwrap_or_else(|| Value::zero(terms, shape.element)), cells }
            .into()
    }
}

impl Round<'_> {
    /// Queues the operands that decide the value of a bit-vector in this model.
    fn justify(&mut self, term: Term) -> Work<()> {
        if !self.arrays.is_below(self.terms, term) || !self.visited.insert(term) {
            return Ok(());
        }
        self.bits.budget.spend(TERM_TICKS)?;
        let node = self.terms[term];
        let [a, b, c] = node.args;
        match node.op {
            Op::Read => return self.check_read(term),
            Op::Eq if self.terms.sort(a).is_array() => return self.check_equality(term),
            Op::Ite => {
                let branch = if self.holds(a)? { b } else { c };
                self.pending.extend([a, branch]);
            }
            Op::And if node.sort == Sort::BOOL && !self.holds(term)? => {
                let is_free = !self.arrays.is_below(self.terms, b) || self.visited.contains(&b);
                let culprit = if self.holds(a)? || is_free && !self.holds(b)? { b } else { a };
                self.pending.push(culprit);
            }
            _ => self.pending.extend(node.operands()),
        }
        Ok(())
    }

    fn holds(&mut self, condition: Term) -> Work<bool> {
        self.bits.holds(self.terms, condition)
    }

    fn value(&mut self, term: Term) -> Work<BitVec> {
        if !self.values.contains_key(&term) {
            self.values.insert(term, self.bits.value(self.terms, term)?);
        }
        Ok(self.values[&term].clone())
    }
}
