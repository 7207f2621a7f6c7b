//! The constants that synthesis may change: `const volatile` variables, which no compiler folds
//! into the code.

use std::ops::Range;

use binary::dwarf::{Entry, Home, Shape, Type};
use binary::ranges::extent;
use binary::softfloat::{Fpu, Operation, Rounding, rank};
use binary::suggestion;
use btor2::word::{Lifetime, Word, Words, little_endian};

use crate::trace::show;
use crate::{Error, Program};

/// Each makes every example larger.
const MAX_HOLES: usize = 64;

/// A constant, and the value that it has to have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilledHole {
    /// The variable, or its element.
    pub name: String,
    /// The value, as its type reads it.
    pub value: String,
    /// The value that it has in the program.
    pub old_value: String,
}

/// A number in the image.
pub struct Hole {
    pub name: String,
    of: Type,
    address: u64,
}

impl Program {
    /// The `const volatile` variables, each with its description.
    fn marked(&self) -> Vec<(Hole, Entry<'_>)> {
        let marked = self.debug.statics().filter(|(_, entry)| entry.is_const_volatile());
        let variables = marked.filter_map(|(home, entry)| match home {
            Home::Address(address) => {
                Some((Hole { name: entry.name()?, of: entry.declared_type(), address }, entry))
            }
            Home::Thread(_) => None,
        });
        let mut variables: Vec<_> =
            variables.filter(|(variable, _)| self.stores(variable)).collect();
        variables.dedup_by_key(|(variable, _)| variable.address);
        variables
    }

    /// The holes with these `names`. Without any, those in the unit of the `function` at this
    /// address, since libraries have such variables too.
    pub(super) fn holes(&self, names: &[String], function: u64) -> Result<Vec<Hole>, Error> {
        let (variables, function) = (self.marked(), self.debug.function_at(function));
        let known = || variables.iter().map(|(variable, _)| variable.name.clone());
        if let Some(name) = names.iter().find(|name| known().all(|other| other != **name)) {
            let hint = suggestion(name, known());
            return Err(
                self.error(format!("DWARF shows no `const volatile` variable `{name}`{hint}"))
            );
        }
        let is_chosen = |(variable, entry): &(Hole, Entry)| match names {
            [] => function.as_ref().is_some_and(|function| entry.is_in_unit_of(function)),
            _ => names.contains(&variable.name),
        };
        let variables = variables.into_iter().filter(is_chosen).map(|(variable, _)| variable);
        let holes: Vec<_> = variables.flat_map(Hole::elements).take(MAX_HOLES + 1).collect();
        let fault = match holes.iter().find(|hole| !hole.is_number() || !self.stores(hole)) {
            Some(hole) => {
                format!("`{}` is no number of at most 64 bits, so it cannot be a hole", hole.name)
            }
            None if holes.is_empty() => {
                "it has no hole: DWARF shows no `const volatile` variable in the function's file"
                    .into()
            }
            None if holes.len() > MAX_HOLES => format!("it has more than {MAX_HOLES} holes"),
            None => return Ok(holes),
        };
        Err(self.error(fault))
    }

    fn stores(&self, hole: &Hole) -> bool {
        let holds =
            |range: Range<u64>| range.contains(&hole.address) && hole.range().end <= range.end;
        self.image.segments.iter().any(|segment| holds(segment.range()))
    }

    /// The same program with these values, and with every `const volatile` variable a constant.
    pub(super) fn filled(&self, holes: &[Hole], values: &[Word]) -> Self {
        let mut filled = self.clone();
        filled.holes = self.marked().into_iter().map(|(variable, _)| variable.range()).collect();
        let marked = filled.holes.clone();
        filled.image.constant.extend(marked.ranges());
        for (hole, value) in holes.iter().zip(values) {
            filled
                .image
                .overwrite(hole.address, &value.number().to_le_bytes()[..hole.of.size as usize]);
        }
        filled
    }
}

impl Hole {
    /// The elements of an array, and else itself.
    fn elements(self) -> Vec<Self> {
        let Shape::Array(element) = &self.of.shape else { return vec![self] };
        let count = self.of.size.checked_div(element.size).unwrap_or(0).min(MAX_HOLES as u64 + 1);
        let hole = |index: u64| Self {
            name: format!("{}[{index}]", self.name),
            of: Type::clone(element),
            address: self.address.wrapping_add(index.wrapping_mul(element.size)),
        };
        (0..count).map(hole).collect()
    }

    fn is_number(&self) -> bool {
        self.of.format().is_some()
            || self.of.is_scalar() && !matches!(self.of.shape, Shape::Pointer(_))
    }

    pub fn is_float(&self) -> bool {
        self.of.format().is_some()
    }

    pub fn range(&self) -> Range<u64> {
        extent(self.address, self.of.size)
    }

    pub fn old_value(&self, program: &Program) -> Word {
        let bytes = self.range().map(|address| program.image.byte(address));
        Word::new(self.of.bits(), little_endian(bytes))
    }

    /// A variable for its value, and whether source code can spell that, as it does the `old` one.
    pub fn any_value(&self, words: &Words, old: Word) -> (Word, Word) {
        let value = words.variable(self.name.clone(), self.of.bits(), Lifetime::Run);
        let is_proper = match self.of.format() {
            Some(format) => {
                let fpu = Fpu { words, format, rounding: Rounding::Rne.word() };
                fpu.apply(Operation::Eq, &[value, value]).word
            }
            None if self.of.shape == Shape::Boolean => words.less(value, value.like(2)),
            None => Word::TRUE,
        };
        (value, words.or(is_proper, words.equal(value, old)))
    }

    /// How many steps from one value of its type to the next lead from `a` to `b`.
    pub fn distance(&self, words: &Words, a: Word, b: Word) -> Word {
        let [a, b] = [a, b].map(|value| match self.of.shape {
            Shape::Float => rank(words, value),
            _ => {
                words.xor(value, value.like(u64::from(self.of.is_signed()) << (value.width() - 1)))
            }
        });
        words.zero_extend(
            words.ite(words.less(a, b), words.subtract(b, a), words.subtract(a, b)),
            64,
        )
    }

    pub fn filled(&self, program: &Program, value: Word) -> FilledHole {
        let text =
            |word: Word| show(&program.debug, &self.of, &word.number().to_le_bytes().map(Some));
        FilledHole {
            name: self.name.clone(),
            value: text(value),
            old_value: text(self.old_value(program)),
        }
    }
}
