//! The values of words in one state of one run, computed as they are asked for.
//!
//! Unlike the [`Simulator`](crate::Simulator), it follows an arena that still grows, and the states
//! of a run share their arrays and all that never changes. So thousands can be kept as samples.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Lifetime, Word, Words, fold};
use crate::{Op, Sort, Value, mask};

/// How many writes lie on top of an array before it is copied.
const MAX_RECENT: usize = 48;

/// The value of a word.
#[derive(Clone)]
pub enum Datum {
    /// The widest word is the product inside a high multiplication.
    Bits(u128),
    /// An array.
    Array(Rc<Cells>),
}

/// An array that shares most of its cells with those that it was made from.
#[derive(Clone, Default)]
pub struct Cells {
    default: u64,
    settled: Rc<FxHashMap<u64, u64>>,
    recent: Vec<(u64, u64)>,
}

/// What never changes in a run. A variable that is not given has an arbitrary value.
pub struct Environment {
    seed: u64,
    /// What an array that is not given holds.
    memory: Datum,
    values: RefCell<FxHashMap<Word, Datum>>,
}

/// One state of a run.
pub struct Valuation {
    environment: Rc<Environment>,
    /// Tells the arbitrary values of one step from those of another.
    turn: usize,
    values: FxHashMap<Word, Datum>,
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        let number = |value: &Value| value.bits().to_u64().unwrap_or(0);
        let Value::Array(array) = value else { return Self::Bits(number(value).into()) };
        let cells = array.cells.iter().map(|(at, cell)| (at.to_u64().unwrap_or(0), number(cell)));
        let (default, settled) = (number(&array.default), Rc::new(cells.collect()));
        Self::Array(Rc::new(Cells { default, settled, recent: Vec::new() }))
    }
}

/// Panics on a term.
impl From<Word> for Datum {
    fn from(word: Word) -> Self {
        Self::Bits(word.number().into())
    }
}

impl Datum {
    /// A value of the sort of `like`: the low bits of `number`, or an array full of them.
    pub fn filled(words: &Words, like: Word, number: u64) -> Self {
        match like.term().and_then(|term| words.terms.borrow().shape(term)).map(|it| it.element) {
            Some(Sort::Bits(width)) => {
                Self::Array(Rc::new(Cells { default: number & mask(width), ..Cells::default() }))
            }
            _ => like.like(number).into(),
        }
    }

    fn bits(&self) -> u128 {
        if let Self::Bits(bits) = self { *bits } else { 0 }
    }

    fn cells(&self) -> Rc<Cells> {
        if let Self::Array(cells) = self { Rc::clone(cells) } else { Rc::default() }
    }
}

impl Cells {
    fn get(&self, index: u64) -> u64 {
        let recent = self.recent.iter().rev().find(|&&(at, _)| at == index).map(|(_, cell)| cell);
        *recent.or_else(|| self.settled.get(&index)).unwrap_or(&self.default)
    }

    fn with(&self, index: u64, cell: u64) -> Datum {
        let mut cells = self.clone();
        cells.recent.push((index, cell));
        if cells.recent.len() > MAX_RECENT {
            Rc::make_mut(&mut cells.settled).extend(cells.recent.drain(..));
        }
        Datum::Array(cells.into())
    }

    /// The indices at which two arrays differ, unless that is nearly everywhere.
    pub fn differences(&self, other: &Self) -> Option<Vec<u64>> {
        let unshared = if Rc::ptr_eq(&self.settled, &other.settled) { 0 } else { usize::MAX };
        let listed = [self, other].into_iter().flat_map(|cells| {
            cells.settled.keys().take(unshared).chain(cells.recent.iter().map(|(at, _)| at))
        });
        (self.default == other.default)
            .then(|| listed.copied().filter(|&at| self.get(at) != other.get(at)).collect())
    }
}

impl Environment {
    /// One in which every array that is not `given` holds what `memory` does.
    pub fn new(seed: u64, memory: Word, given: FxHashMap<Word, Datum>) -> Rc<Self> {
        let memory = given.get(&memory).cloned().unwrap_or(Datum::Array(Rc::default()));
        Rc::new(Self { seed, memory, values: given.into() })
    }

    /// One in which every array that is not `given` holds zeros.
    pub fn of(given: FxHashMap<Word, Datum>) -> Rc<Self> {
        Self::new(0, Word::FALSE, given)
    }
}

impl Valuation {
    /// The state in which these variables have these values, whatever the environment says.
    pub fn new(
        environment: &Rc<Environment>,
        turn: usize,
        state: impl IntoIterator<Item = (Word, Datum)>,
    ) -> Self {
        Self { environment: Rc::clone(environment), turn, values: state.into_iter().collect() }
    }

    /// The value of a bit-vector.
    pub fn number(&mut self, words: &Words, word: Word) -> u64 {
        self.datum(words, word).bits() as u64
    }

    /// The value of a condition.
    pub fn holds(&mut self, words: &Words, condition: Word) -> bool {
        self.number(words, condition) == 1
    }

    /// The value of an array.
    pub fn array(&mut self, words: &Words, word: Word) -> Rc<Cells> {
        self.datum(words, word).cells()
    }

    /// The value of any word.
    pub fn datum(&mut self, words: &Words, root: Word) -> Datum {
        let mut pending = Vec::new();
        loop {
            let Some(&word) = pending.last() else {
                match self.known(root) {
                    Some(datum) => return datum,
                    None => pending.push(root),
                }
                continue;
            };
            match self.compute(words, word) {
                Err(operand) => pending.push(operand),
                Ok(datum) => {
                    pending.pop();
                    match words.lifetime(word) {
                        Lifetime::Run => self.environment.values.borrow_mut().insert(word, datum),
                        Lifetime::Step => self.values.insert(word, datum),
                    };
                }
            }
        }
    }

    fn known(&self, word: Word) -> Option<Datum> {
        if word.known().is_some() {
            return Some(word.into());
        }
        let lasting = || self.environment.values.borrow().get(&word).cloned();
        self.values.get(&word).cloned().or_else(lasting)
    }

    /// The value of a term, or an operand that has to be known first.
    fn compute(&self, words: &Words, word: Word) -> Result<Datum, Word> {
        let (op, [a, b, c]) = words.view(word).expect("a number is known");
        let get = |operand| self.known(operand).ok_or(operand);
        let bits = |operand| get(operand).map(|datum| datum.bits());
        let number = |operand| bits(operand).map(|bits| bits as u64);
        let bits = match op {
            Op::Var(_) if word.width() == 0 => return Ok(self.environment.memory.clone()),
            Op::Var(_) => self.arbitrary(words, word).into(),
            Op::Ite => return get(if bits(a)? == 1 { b } else { c }),
            Op::Fill(_) => return Ok(Datum::filled(words, word, number(a)?)),
            Op::Write => return Ok(get(a)?.cells().with(number(b)?, number(c)?)),
            Op::Read => get(a)?.cells().get(number(b)?).into(),
            Op::Slice { low, .. } => bits(a)? >> low,
            Op::Concat => bits(a)? << b.width() | bits(b)?,
            Op::Mul => bits(a)?.wrapping_mul(bits(b)?),
            _ => fold(op, a.like(number(a)?), b.like(number(b)?)).number().into(),
        };
        Ok(Datum::Bits(bits & u128::MAX >> (128 - word.width())))
    }

    /// Mostly small, as that keeps loops going and sums from overflowing.
    fn arbitrary(&self, words: &Words, variable: Word) -> u64 {
        let turn = if words.lifetime(variable) == Lifetime::Step { self.turn } else { 0 };
        let seed = FxBuildHasher.hash_one((self.environment.seed, turn, variable));
        let mut random = fastrand::Rng::with_seed(seed);
        match random.u8(..8) {
            0 => random.u64(..),
            1 | 2 => 0,
            _ => random.u64(..100),
        }
    }
}
