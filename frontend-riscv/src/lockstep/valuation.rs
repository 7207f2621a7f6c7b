//! The values of terms in one state of one run, computed as they are asked for.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use btor2::{Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::words::{Lifetime, Word, Words, fold, mask, signed};

/// How many writes lie on top of an array before it is copied.
const MAX_RECENT: usize = 48;

#[derive(Clone)]
pub enum Datum {
    /// The widest word is the product inside a high multiplication.
    Bits(u128),
    Array(Rc<Cells>),
}

/// An array of bytes that shares most of them with those that it was made from.
#[derive(Clone, Default)]
pub struct Cells {
    default: u8,
    settled: Rc<FxHashMap<u64, u8>>,
    recent: Vec<(u64, u8)>,
}

/// What never changes in a run. A variable that is not given has an arbitrary value.
pub struct Scene {
    pub seed: u64,
    /// What an array that is not given holds.
    memory: Datum,
    values: RefCell<FxHashMap<Word, Datum>>,
}

pub struct Valuation {
    scene: Rc<Scene>,
    /// Tells the arbitrary values of one step from those of another.
    turn: usize,
    values: FxHashMap<Word, Datum>,
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        let number = |value: &Value| value.bits().to_u64().unwrap_or(0);
        let Value::Array(array) = value else { return Self::Bits(number(value).into()) };
        let cells =
            array.cells.iter().map(|(at, cell)| (at.to_u64().unwrap_or(0), number(cell) as u8));
        let (default, settled) = (number(&array.default) as u8, Rc::new(cells.collect()));
        Self::Array(Rc::new(Cells { default, settled, recent: Vec::new() }))
    }
}

impl Datum {
    fn bits(&self) -> u128 {
        if let Self::Bits(bits) = self { *bits } else { 0 }
    }

    fn cells(&self) -> Rc<Cells> {
        if let Self::Array(cells) = self { Rc::clone(cells) } else { Rc::default() }
    }
}

impl Cells {
    fn get(&self, address: u64) -> u8 {
        let recent = self.recent.iter().rev().find(|&&(at, _)| at == address).map(|(_, byte)| byte);
        *recent.or_else(|| self.settled.get(&address)).unwrap_or(&self.default)
    }

    fn with(&self, address: u64, byte: u8) -> Self {
        let mut cells = self.clone();
        cells.recent.push((address, byte));
        if cells.recent.len() > MAX_RECENT {
            Rc::make_mut(&mut cells.settled).extend(cells.recent.drain(..));
        }
        cells
    }

    /// The addresses at which two arrays differ, unless that is nearly everywhere.
    pub fn differences(&self, other: &Self) -> Option<Vec<u64>> {
        let is_shared = Rc::ptr_eq(&self.settled, &other.settled);
        let listed = [self, other].into_iter().flat_map(|cells| {
            let settled =
                cells.settled.keys().copied().take(if is_shared { 0 } else { usize::MAX });
            settled.chain(cells.recent.iter().map(|&(at, _)| at))
        });
        (self.default == other.default)
            .then(|| listed.filter(|&at| self.get(at) != other.get(at)).collect())
    }
}

impl Scene {
    pub fn new(seed: u64, memory: Word, given: FxHashMap<Word, Datum>) -> Rc<Self> {
        let memory = given.get(&memory).cloned().unwrap_or(Datum::Array(Rc::default()));
        Rc::new(Self { seed, memory, values: given.into() })
    }
}

impl Valuation {
    pub fn new(
        scene: &Rc<Scene>,
        turn: usize,
        state: impl IntoIterator<Item = (Word, Datum)>,
    ) -> Self {
        Self { scene: Rc::clone(scene), turn, values: state.into_iter().collect() }
    }

    pub fn number(&mut self, words: &Words, word: Word) -> u64 {
        self.datum(words, word).bits() as u64
    }

    pub fn holds(&mut self, words: &Words, condition: Word) -> bool {
        self.number(words, condition) == 1
    }

    pub fn array(&mut self, words: &Words, word: Word) -> Rc<Cells> {
        self.datum(words, word).cells()
    }

    pub fn datum(&mut self, words: &Words, root: Word) -> Datum {
        if let Some(datum) = self.known(root) {
            return datum;
        }
        let mut pending = vec![root];
        loop {
            let word = pending[pending.len() - 1];
            match self.compute(words, word) {
                Err(operand) => pending.push(operand),
                Ok(datum) => {
                    match words.lifetime(word) {
                        Lifetime::Run => self.scene.values.borrow_mut().insert(word, datum.clone()),
                        Lifetime::Step => self.values.insert(word, datum.clone()),
                    };
                    pending.pop();
                    if pending.is_empty() {
                        return datum;
                    }
                }
            }
        }
    }

    fn known(&self, word: Word) -> Option<Datum> {
        match word.known() {
            Some(value) => Some(Datum::Bits(value.into())),
            None => self
                .values
                .get(&word)
                .cloned()
                .or_else(|| self.scene.values.borrow().get(&word).cloned()),
        }
    }

    /// The value of a term, or an operand that has to be known first.
    fn compute(&self, words: &Words, word: Word) -> Result<Datum, Word> {
        let Some((op, [a, b, c])) = words.view(word) else { return Ok(Datum::Bits(0)) };
        let get = |operand| self.known(operand).ok_or(operand);
        let bits = |operand| get(operand).map(|datum| datum.bits());
        let bits = match op {
            Op::Var(_) if word.width() == 0 => return Ok(self.scene.memory.clone()),
            Op::Var(_) => self.arbitrary(words, word).into(),
            Op::Ite => return get(if bits(a)? == 1 { b } else { c }),
            Op::Fill(_) => {
                return Ok(Datum::Array(
                    Cells { default: bits(a)? as u8, ..Cells::default() }.into(),
                ));
            }
            Op::Write => {
                return Ok(Datum::Array(
                    get(a)?.cells().with(bits(b)? as u64, bits(c)? as u8).into(),
                ));
            }
            Op::Read => get(a)?.cells().get(bits(b)? as u64).into(),
            Op::Const(_) => 0,
            Op::Not => !bits(a)?,
            Op::Uext(_) => bits(a)?,
            Op::Sext(_) => signed(bits(a)? as u64, a.width().min(64)) as u128,
            Op::Slice { low, .. } => bits(a)?.unbounded_shr(low),
            Op::Concat => bits(a)?.unbounded_shl(b.width()) | bits(b)?,
            Op::Mul => bits(a)?.wrapping_mul(bits(b)?),
            _ => fold(op, a.width().min(64), bits(a)? as u64, bits(b)? as u64).number().into(),
        };
        Ok(Datum::Bits(if word.width() > 64 {
            bits
        } else {
            bits & u128::from(mask(word.width()))
        }))
    }

    /// Mostly small, as that keeps loops going and sums from overflowing.
    fn arbitrary(&self, words: &Words, variable: Word) -> u64 {
        let turn = if words.lifetime(variable) == Lifetime::Step { self.turn } else { 0 };
        let mut random =
            fastrand::Rng::with_seed(FxBuildHasher.hash_one((self.scene.seed, turn, variable)));
        match random.u8(..8) {
            0 => random.u64(..),
            1 | 2 => 0,
            _ => random.u64(..100),
        }
    }
}
