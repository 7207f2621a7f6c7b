//! The functions that both sides call, and that need not be entered: regression verification
//! (Godlin and Strichman, DAC 2009) takes them as uninterpreted.
//!
//! If both make such a call with the same arguments and the same memory, it gives both the same
//! result and the same memory, whatever those are.

mod copies;
mod effects;

use std::collections::{BTreeMap, BTreeSet};

use binary::cfg::{called_from, calls, instructions, symbol_at};
use binary::elf::Symbol;
use binary::isa::{Alu, Instruction};

use crate::environment::supplied_prototype;
use crate::prototype::{Promise, Prototype};
use crate::query::{Query, Side, is_pure_by_name};
use crate::semantics::BlockFunction;
use copies::are_copies;
use effects::Effect;

/// The name of what a call through a pointer leads to.
const UNKNOWN: &str = "a function pointer";

pub struct Callee {
    pub name: String,
    /// Its address for each side.
    pub entries: [u64; 2],
    /// It covers every call.
    pub prototype: Prototype,
    pub likeness: Likeness,
    pub is_pure: bool,
    /// Whether it is one of rotor's library that give back their first argument.
    pub returns_first: bool,
    /// The most reluctant choice under which it is skipped.
    skipping: Skipping,
}

/// Why a call does the same for both sides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// It is one function, or two with the same instructions.
    Same,
    /// They are two builds of one function, which are compared in a question of their own.
    Assumed,
    /// That takes a lemma.
    Unproved,
}

/// Which calls are skipped, from the most to the fewest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skipping {
    All,
    /// Those of which an optimiser cannot know what they leave alone.
    Opaque,
    /// Those without code.
    Outside,
}

pub struct Callees(BTreeMap<String, Callee>);

/// Whether a side has a loop, a call or a division. Without any, an unrolling says all.
pub fn may_help(query: &Query) -> bool {
    query.sides.iter().any(|side| {
        let image = &side.program.image;
        let Some(symbol) = symbol_at(image, side.entry) else { return false };
        let is_hard = |(_, instruction): (_, Instruction)| {
            matches!(
                instruction,
                Instruction::Branch { offset: ..=0, .. } | Instruction::Jal { offset: ..=0, .. }
            ) || matches!(
                instruction,
                Instruction::Compute { alu: Alu::Div | Alu::Divu | Alu::Rem | Alu::Remu, .. }
            ) || instruction.is_indirect() && !instruction.is_return()
        };
        instructions(image, symbol).any(is_hard) || calls(image, symbol).next().is_some()
    })
}

impl Callees {
    pub fn of(query: &Query) -> Self {
        let sides = [&query.sides[0], &query.sides[1]];
        let [first, second] = sides.map(|side| called_from(&side.program.image, side.entry));
        let shared = first
            .into_iter()
            .filter_map(|(name, symbol)| Callee::new(query, [symbol, *second.get(name)?]));
        let unknown = query.pointer_prototypes.iter().enumerate().map(|(index, it)| Callee {
            name: if index == 0 {
                UNKNOWN.into()
            } else {
                format!("{UNKNOWN} of type {}", index + 1)
            },
            entries: [query.layout.unknown_callee(index); 2],
            prototype: it.clone(),
            likeness: Likeness::Same,
            is_pure: false,
            returns_first: false,
            skipping: Skipping::Outside,
        });
        // A callee is compared on any memory, and so without the addresses that variables start with.
        let has_initial_data = query.has_initial_data();
        let kept = shared.chain(unknown).filter(|it| it.is_outside() || !has_initial_data);
        Self(kept.map(|it| (it.name.clone(), it)).collect())
    }

    /// Those of a choice that are not to be `entered`, and that no compiler has inlined on the way.
    pub fn skipped(
        &self,
        query: &Query,
        skipping: Skipping,
        entered: &BTreeSet<String>,
    ) -> Vec<&Callee> {
        let is_free = |it: &&Callee| {
            !entered.contains(&it.name) && !query.sides[0].program.entered.contains(&it.name)
        };
        let mut skipped =
            Vec::from_iter(self.0.values().filter(|it| it.skipping >= skipping).filter(is_free));
        loop {
            let inlined =
                BTreeSet::from_iter(query.sides.iter().flat_map(|side| inlined(side, &skipped)));
            let count = skipped.len();
            skipped.retain(|it| it.is_outside() || !inlined.contains(&it.name));
            if skipped.len() == count {
                return skipped;
            }
        }
    }

    pub fn named(&self, name: &str) -> &Callee {
        &self.0[name]
    }
}

/// The functions that are inlined into those that `side` runs.
fn inlined(side: &Side, skipped: &[&Callee]) -> Vec<String> {
    let (program, mut found) = (&side.program, Vec::new());
    let (mut pending, mut seen) =
        (Vec::from_iter(symbol_at(&program.image, side.entry)), BTreeSet::new());
    while let Some(function) = pending.pop() {
        found.extend(
            program
                .debug
                .function_at(function.address)
                .iter()
                .flat_map(|it| it.inlined_functions()),
        );
        let is_entered = |callee: &&Symbol| {
            skipped.iter().all(|it| it.name != callee.name) && seen.insert(callee.address)
        };
        pending.extend(calls(&program.image, function).filter(is_entered));
    }
    found
}

impl Callee {
    /// `None` if neither the source nor DWARF says what all its arguments are.
    fn new(query: &Query, symbols: [&Symbol; 2]) -> Option<Self> {
        let sides = [&query.sides[0], &query.sides[1]];
        let (name, entries) = (&symbols[0].name, symbols.map(|symbol| symbol.address));
        let is_import = [0, 1].map(|side| sides[side].program.is_outside(symbols[side]));
        let is_supplied = [0, 1].map(|side| sides[side].program.is_supplied(symbols[side]));
        if is_supplied.contains(&true) {
            return Self::supplied(name, entries).filter(|_| is_supplied == [true; 2]);
        }
        let prototype = if sides[0].is_source {
            sides[0].program.calls.widest(Some(name))?
        } else if is_import[0] {
            query.declared_prototype(name)?
        } else {
            let ((signature, prototype), (other, _)) =
                (sides[0].described(entries[0])?, sides[1].described(entries[1])?);
            signature.is_called_like(&other).then_some(prototype)?
        };
        let likeness = match sides[0].is_source {
            true if entries[0] == entries[1] => Likeness::Same,
            true => Likeness::Assumed,
            false if are_copies(sides, symbols) => Likeness::Same,
            false => Likeness::Unproved,
        };
        let effect = Effect::of(&sides[1].program, symbols[1]);
        let is_promised = prototype.promise == Promise::Pure || is_pure_by_name(name);
        (is_import[0] == is_import[1]).then(|| Self {
            name: name.clone(),
            entries,
            prototype,
            likeness,
            is_pure: effect == Effect::None || is_import[0] && is_promised,
            returns_first: sides[0].is_source
                && name.parse::<BlockFunction>().is_ok()
                && sides[0].program.debug.function_at(entries[0]).is_none(),
            skipping: match effect {
                _ if is_import[0] => Skipping::Outside,
                Effect::Unknown => Skipping::Opaque,
                Effect::Stores | Effect::None => Skipping::All,
            },
        })
    }

    /// A function of `<string.h>` that two object files import.
    fn supplied(name: &str, entries: [u64; 2]) -> Option<Self> {
        let prototype = supplied_prototype(name)?;
        Some(Self {
            name: name.into(),
            entries,
            is_pure: prototype.promise == Promise::Pure,
            prototype,
            likeness: Likeness::Same,
            returns_first: name.parse::<BlockFunction>().is_ok(),
            skipping: Skipping::All,
        })
    }

    pub fn is_outside(&self) -> bool {
        self.skipping == Skipping::Outside
    }

    pub fn is_unknown(&self) -> bool {
        self.name.starts_with(UNKNOWN)
    }

    pub fn premise(&self) -> String {
        let subject = if self.is_unknown() {
            "what a pointer leads to has its type,".into()
        } else {
            format!("`{}`", self.name)
        };
        format!("{subject} keeps to the ABI, and does the same for both from the same call")
    }
}
