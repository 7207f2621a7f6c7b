//! Turns words into diagrams, within a budget. A word that has none counts as a free variable if
//! it is narrow, and is unknown if not.

use std::cell::Cell;
use std::rc::Rc;

use btor2::Op;
use bvdd::{ByteSet, Diagram, Forest, Meter, Var};
use rustc_hash::FxHashMap;

use crate::words::word::fold;
use crate::words::{Word, Words, mask, signed};

/// A round of a loop that reads more bytes than this is no state machine.
const MAX_VARIABLES: usize = 64;
/// The work, in edges, of one operation: a table of 32 states by 256 bytes, not a sum of two bytes.
const OPERATION_WORK: usize = 20_000;
/// Diagrams may take this much work, and more for each term. That keeps their time in proportion.
const FREE_WORK: usize = 30_000;
const WORK_PER_TERM: usize = 64;
/// How many operators deep a word is followed, and what one from before the scope counts for.
const REACH: u32 = 256;
const OLD_TERM_DEPTH: u32 = 64;

/// The work of all scopes of one exploration.
#[derive(Default)]
pub struct Work {
    done: Cell<usize>,
    /// How many entries of tables have been read. Each costs about as much as a term.
    pub entries: Cell<usize>,
    /// Where the present operation has to stop.
    limit: Cell<usize>,
}

pub struct WorkMeter(Rc<Work>);

impl Meter for WorkMeter {
    fn spend(&mut self, steps: usize) -> bool {
        self.0.done.set(self.0.done.get() + steps);
        self.0.done.get() < self.0.limit.get()
    }
}

pub struct Scope {
    forest: Forest<WorkMeter>,
    diagrams: FxHashMap<Word, Option<Diagram>>,
    variables: usize,
    /// How many of them stand for the past.
    inherited: usize,
    first_term: usize,
    pub work: Rc<Work>,
}

impl Scope {
    pub fn new(words: &Words, work: Rc<Work>) -> Self {
        Self {
            forest: Forest::with_meter(0, WorkMeter(Rc::clone(&work))),
            diagrams: FxHashMap::default(),
            variables: 0,
            inherited: 0,
            first_term: words.count(),
            work,
        }
    }

    /// The result of `operation`, if the budget allows it.
    pub fn attempt<T>(
        &mut self,
        words: &Words,
        operation: impl FnOnce(&mut Forest<WorkMeter>) -> bvdd::Result<T>,
    ) -> Option<T> {
        let (done, size) = (self.work.done.get(), self.forest.size());
        if done > FREE_WORK + WORK_PER_TERM * (words.count() + self.work.entries.get()) {
            return None;
        }
        self.work.limit.set(done + OPERATION_WORK);
        self.forest.set_budget(size + OPERATION_WORK);
        let result = operation(&mut self.forest);
        // The meter hears nothing of a forest that stays small.
        self.work.done.set(self.work.done.get().max(done + self.forest.size() - size));
        result.ok()
    }

    pub fn bind(&mut self, word: Word, diagram: Diagram) {
        self.diagrams.insert(word, Some(diagram));
    }

    pub fn has_diagram(&self, word: Word) -> bool {
        self.diagrams.get(&word).is_some_and(Option::is_some)
    }

    /// Takes all variables so far as standing for the past.
    pub fn begin(&mut self) {
        self.inherited = self.variables;
    }

    pub fn has_grown(&self) -> bool {
        self.variables > self.inherited
    }

    /// A new variable that takes each of the values 0 to `last`.
    pub fn choice(&mut self, words: &Words, last: u8) -> Option<Diagram> {
        let var = (self.variables < MAX_VARIABLES).then(|| Var::new(self.variables))?;
        self.variables += 1;
        self.attempt(words, |forest| {
            if last == u8::MAX {
                return forest.byte(var);
            }
            (1..=last).try_fold(Diagram::EMPTY, |others, value| {
                let (is_chosen, leaf) =
                    (forest.test(var, ByteSet::single(value))?, forest.leaf(value.into())?);
                forest.select(is_chosen, leaf, others)
            })
        })
    }

    pub fn diagram(&mut self, words: &Words, word: Word) -> Option<Diagram> {
        self.within_reach(words, word, REACH)
    }

    fn within_reach(&mut self, words: &Words, word: Word, reach: u32) -> Option<Diagram> {
        let Some(term) = word.term() else {
            return self.attempt(words, |forest| forest.leaf(word.number()));
        };
        if let Some(&known) = self.diagrams.get(&word) {
            return known;
        } else if !word.is_machine_sized() {
            return None;
        }
        let depth = if term.index() < self.first_term { OLD_TERM_DEPTH } else { 1 };
        let computed = reach.checked_sub(depth).and_then(|reach| self.compute(words, word, reach));
        let diagram = computed.or_else(|| self.free(words, word));
        self.diagrams.insert(word, diagram);
        diagram
    }

    fn compute(&mut self, words: &Words, word: Word, reach: u32) -> Option<Diagram> {
        let (op, operands) = words.view(word).filter(|&(op, _)| op.arity() > 0)?;
        if words.is_sealed(word) {
            return None;
        }
        let mut diagrams = [Diagram::EMPTY; 3];
        // The condition of a choice comes last, as it is of no use without the branches.
        for position in (0..op.arity()).rev().filter(|_| op != Op::Read) {
            diagrams[position] = self.within_reach(words, operands[position], reach)?;
        }
        let ([a, b, c], width, kept) = (diagrams, operands[0].width(), mask(word.width()));
        self.attempt(words, |forest| {
            Ok(Some(match op {
                Op::Read => return Ok(None),
                Op::Ite => forest.select(a, b, c)?,
                Op::Not => forest.map(a, |a| !a & kept)?,
                Op::Sext(_) => forest.map(a, |a| signed(a, width) as u64 & kept)?,
                Op::Slice { low, .. } => forest.map(a, |a| a >> low & kept)?,
                Op::Concat => forest.zip(a, b, |a, b| a << operands[1].width() | b)?,
                _ => forest.zip(a, b, |a, b| fold(op, width, a, b).number())?,
            }))
        })?
    }

    fn free(&mut self, words: &Words, word: Word) -> Option<Diagram> {
        let interval = words.knowledge(word).interval;
        let offset = self.choice(words, interval.span.try_into().ok()?)?;
        if interval.low == 0 {
            return Some(offset);
        }
        let value = |offset| interval.low.wrapping_add(offset) & mask(word.width());
        self.attempt(words, |forest| forest.map(offset, value))
    }
}
