//! Turns words into diagrams, within a budget. A word that has none counts as a free variable if
//! it is narrow, and is unknown if not.

use std::cell::Cell;
use std::rc::Rc;

use btor2::Op;
use bvdd::{ByteSet, Diagram, Forest, Meter, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::words::fold;
use crate::words::{Word, Words, mask};

/// A round of a loop that reads more bytes than this is no state machine.
const MAX_VARIABLES: usize = 64;
/// The work, in edges, of one operation: a table of 32 states by 256 bytes, not a sum of two bytes.
const OPERATION_WORK: usize = 20_000;
/// Up to this many values, a variable is cheaper to build one value at a time.
const FEW_VALUES: u8 = 24;
/// Beyond their allowance, diagrams may take this much. That keeps their time in proportion.
const WORK_PER_TERM: usize = 64;
/// How many operators deep a word is followed, and what one from before the scope counts for.
const REACH: u32 = 256;
const OLD_TERM_DEPTH: u32 = 16;

/// The leaf of a wide word where it is unknown. A word that does have this value counts as that.
pub const UNKNOWN: u64 = 0x8badf00d_8badf00d;

/// The work of all scopes of one exploration.
#[derive(Default)]
pub struct Work {
    allowance: usize,
    done: Cell<usize>,
    taken: Cell<usize>,
    /// How many entries of tables have been read. Each costs about as much as a term.
    pub entries: Cell<usize>,
    /// Where the present operation has to stop.
    limit: Cell<usize>,
}

impl Work {
    pub fn new(allowance: usize) -> Rc<Self> {
        Rc::new(Self { allowance, ..Self::default() })
    }

    pub fn take(&self) -> usize {
        self.done.get() - self.taken.replace(self.done.get())
    }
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
    /// Whether it lasts. Later variables then lie nearer the root, so that a test of the last byte
    /// leaves the rest of a diagram as it is.
    pub is_exact: bool,
    /// In such a scope: the words whose diagrams rest on a variable that is no byte of input,
    pub guessed: FxHashSet<Word>,
    /// and the position of each variable that is one.
    inputs: FxHashMap<Var, usize>,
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
            is_exact: false,
            guessed: FxHashSet::default(),
            inputs: FxHashMap::default(),
        }
    }

    /// The result of `operation`, if the budget allows it.
    pub fn attempt<T>(
        &mut self,
        words: &Words,
        operation: impl FnOnce(&mut Forest<WorkMeter>) -> bvdd::Result<T>,
    ) -> Option<T> {
        let (done, size) = (self.work.done.get(), self.forest.size());
        if done > self.work.allowance + WORK_PER_TERM * (words.count() + self.work.entries.get()) {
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

    /// One variable is as small as the past can be made.
    pub fn has_grown(&self) -> bool {
        self.variables > self.inherited.max(1)
    }

    /// A new variable that takes each of the values 0 to `last`.
    pub fn choice(&mut self, words: &Words, last: u8) -> Option<Diagram> {
        let var = Var::new(match self.is_exact {
            true => Var::LIMIT.checked_sub(self.variables + 1)?,
            false => Some(self.variables).filter(|&it| it < MAX_VARIABLES)?,
        });
        self.variables += 1;
        self.attempt(words, |forest| {
            if last > FEW_VALUES {
                let byte = forest.byte(var)?;
                return forest.map(byte, |value| value.min(last.into()));
            }
            (1..=last).try_fold(Diagram::EMPTY, |others, value| {
                let (is_chosen, leaf) =
                    (forest.test(var, ByteSet::single(value))?, forest.leaf(value.into())?);
                forest.select(is_chosen, leaf, others)
            })
        })
    }

    pub fn last_input(&self, diagram: Diagram) -> Option<usize> {
        self.inputs.get(&self.forest.var(diagram)?).copied()
    }

    pub fn diagram(&mut self, words: &Words, word: Word) -> Option<Diagram> {
        self.within_reach(words, word, REACH)
    }

    /// The same, or else the leaf [`UNKNOWN`].
    pub fn partial_diagram(&mut self, words: &Words, word: Word) -> Option<Diagram> {
        self.diagram(words, word).or_else(|| self.attempt(words, |forest| forest.leaf(UNKNOWN)))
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
        let depth =
            if term.index() < self.first_term && !self.is_exact { OLD_TERM_DEPTH } else { 1 };
        let computed = reach.checked_sub(depth).and_then(|reach| self.compute(words, word, reach));
        let diagram = computed.or_else(|| self.free(words, word));
        if let Some((op, operands)) = words.view(word).filter(|_| self.is_exact) {
            let is_input =
                op == Op::Read && operands[1].known().is_some() && words.is_variable(operands[0]);
            if let Some(var) = diagram.and_then(|it| self.forest.var(it)).filter(|_| is_input) {
                self.inputs.insert(var, self.inputs.len() + 1);
            } else if computed.is_none()
                || operands[..op.arity()].iter().any(|it| self.guessed.contains(it))
            {
                self.guessed.insert(word);
            }
        }
        self.diagrams.insert(word, diagram);
        diagram
    }

    fn compute(&mut self, words: &Words, word: Word, reach: u32) -> Option<Diagram> {
        let (op, [a, b, c]) = words.view(word)?;
        let is_too_wide = op == Op::Concat && is_free_byte(words, a) && is_free_byte(words, b);
        if op.arity() == 0 || op == Op::Read || words.is_sealed(word) || is_too_wide {
            return None;
        } else if op == Op::Ite {
            return self.choose(words, [a, b, c], reach);
        }
        let second =
            if op.arity() == 2 { self.within_reach(words, b, reach)? } else { Diagram::EMPTY };
        let first = self.within_reach(words, a, reach)?;
        // The forest remembers the operations on sets, so those only walk what is new.
        match (op, word.width()) {
            (Op::And, 1) => return self.attempt(words, |forest| forest.and(first, second)),
            (Op::Or, 1) => return self.attempt(words, |forest| forest.or(first, second)),
            (Op::Not, 1) => return self.attempt(words, |forest| forest.not(first)),
            _ => {}
        }
        self.apply(words, word, [first, second], |x, y| fold(op, a.like(x), b.like(y)).number())
    }

    /// The diagram of `word`, which is this `function` of two others.
    pub fn apply(
        &mut self,
        words: &Words,
        word: Word,
        [a, b]: [Diagram; 2],
        function: impl Fn(u64, u64) -> u64,
    ) -> Option<Diagram> {
        let is_partial = Cell::new(false);
        let lifted = |x, y| {
            let value = if x == UNKNOWN || y == UNKNOWN { UNKNOWN } else { function(x, y) };
            is_partial.set(is_partial.get() || value == UNKNOWN);
            value
        };
        let diagram = self.attempt(words, |forest| forest.zip(a, b, lifted))?;
        if is_partial.get() { self.completed(words, word, diagram) } else { Some(diagram) }
    }

    /// Memory that only some paths have written is known on those.
    fn choose(
        &mut self,
        words: &Words,
        [condition, a, b]: [Word; 3],
        reach: u32,
    ) -> Option<Diagram> {
        let is_flag = a.width() == 1;
        let [a, b] = [a, b].map(|branch| self.within_reach(words, branch, reach));
        let has_enough = if is_flag { a.and(b) } else { a.or(b) };
        let condition = has_enough.and_then(|_| self.within_reach(words, condition, reach))?;
        self.attempt(words, |forest| {
            let unknown = forest.leaf(UNKNOWN)?;
            forest.select(condition, a.unwrap_or(unknown), b.unwrap_or(unknown))
        })
    }

    /// `diagram`, with a free variable where a narrow `word` is unknown.
    fn completed(&mut self, words: &Words, word: Word, diagram: Diagram) -> Option<Diagram> {
        if words.range(word).span > u8::MAX.into() {
            return Some(diagram);
        }
        let is_unknown =
            self.attempt(words, |forest| forest.map(diagram, |value| (value == UNKNOWN).into()))?;
        let any = if is_unknown.is_empty() { diagram } else { self.free(words, word)? };
        self.attempt(words, |forest| forest.select(is_unknown, any, diagram))
    }

    fn free(&mut self, words: &Words, word: Word) -> Option<Diagram> {
        let interval = words.range(word);
        let offset = self.choice(words, interval.span.try_into().ok()?)?;
        if interval.low == 0 {
            return Some(offset);
        }
        let value = |offset| interval.low.wrapping_add(offset) & mask(word.width());
        self.attempt(words, |forest| forest.map(offset, value))
    }
}

/// Two of these side by side have too many values, which is dear to find out by trying.
fn is_free_byte(words: &Words, word: Word) -> bool {
    word.width() >= 8 && matches!(words.view(word), Some((Op::Read | Op::Var(_), _)))
}
