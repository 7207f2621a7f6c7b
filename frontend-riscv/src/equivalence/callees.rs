//! The functions that both sides call, and that need not be entered: regression verification
//! (Godlin and Strichman, DAC 2009) takes them as uninterpreted.
//!
//! If both make such a call with the same arguments and the same memory, it gives both the same
//! result and the same memory, whatever those are.

mod copies;

use std::collections::{BTreeMap, BTreeSet};

use binary::abi::Signature;
use binary::cfg::{calls, instructions, symbol_at};
use binary::elf::{Symbol, SymbolKind};
use binary::isa::Instruction;

use crate::query::{Query, Side};
use copies::are_copies;

pub struct Callee {
    pub name: String,
    /// Its address for each side.
    pub entries: [u64; 2],
    pub signature: Signature,
    pub never_returns: bool,
    /// Whether the two are alike without a proof: one import, or the same instructions. Even a
    /// function that both share needs one if it makes an address, which it might leave behind.
    pub is_same: bool,
    pub is_import: bool,
}

pub struct Callees(BTreeMap<String, Callee>);

/// Whether a side has a loop or a call. Without any, an unrolling says all.
pub fn may_help(query: &Query) -> bool {
    query.sides.iter().any(|side| {
        let image = &side.program.image;
        let Some(symbol) = symbol_at(image, side.entry) else { return false };
        let goes_back = |(_, instruction)| {
            matches!(
                instruction,
                Instruction::Branch { offset: ..=0, .. } | Instruction::Jal { offset: ..=0, .. }
            )
        };
        instructions(image, symbol).any(goes_back) || calls(image, symbol).next().is_some()
    })
}

impl Callees {
    pub fn of(query: &Query) -> Self {
        let sides = [&query.sides[0], &query.sides[1]];
        let [first, second] = sides.map(called);
        let shared = first.into_iter().filter_map(|(name, symbol)| {
            Some((name.into(), Callee::new(sides, [symbol, *second.get(name)?])?))
        });
        // A callee is compared on any memory, and so without the addresses that variables start with.
        let has_initial_data =
            (query.fixed.ranges()).any(|range| !query.hidden.covers(range.start, range.end - 1));
        Self(shared.filter(|(_, callee)| callee.is_import || !has_initial_data).collect())
    }

    /// Whether some can be either entered or skipped.
    pub fn has_choice(&self) -> bool {
        self.0.values().any(|callee| !callee.is_import)
    }

    pub fn skipped(&self, all: bool, entered: &BTreeSet<String>) -> Vec<&Callee> {
        self.0.values().filter(|it| (all || it.is_import) && !entered.contains(&it.name)).collect()
    }

    pub fn named(&self, name: &str) -> &Callee {
        &self.0[name]
    }
}

impl Callee {
    /// `None` if DWARF does not say what all its arguments are.
    fn new(sides: [&Side; 2], symbols: [&Symbol; 2]) -> Option<Self> {
        let is_import = symbols.map(|symbol| symbol.kind == SymbolKind::Import);
        let described = |side: usize| {
            let (program, symbol) = (&sides[side].program, symbols[side]);
            let entry = match is_import[side] {
                true => program.debug.declared_function(&symbol.name),
                false => program.debug.function_at(symbol.address),
            };
            let entry = entry.filter(|entry| !entry.is_variadic() && !entry.is_nested())?;
            Some((Signature::described(program, &entry, symbol.address)?, entry.never_returns()))
        };
        let ((signature, never_returns), (other, _)) = (described(0)?, described(1)?);
        let is_listed = signature.parameters.iter().all(|parameter| !parameter.pieces.is_empty());
        let is_direct =
            [&signature, &other].iter().all(|it| it.copies.is_empty() && !it.returns_in_memory);
        let is_plain = is_listed && is_direct && signature.is_called_like(&other);
        (is_plain && is_import[0] == is_import[1]).then(|| Self {
            name: symbols[0].name.clone(),
            entries: symbols.map(|symbol| symbol.address),
            signature,
            never_returns: never_returns && is_import[0],
            is_same: are_copies(sides, symbols),
            is_import: is_import[0],
        })
    }
}

/// All that a side may come to call, by name.
fn called(side: &Side) -> BTreeMap<&str, &Symbol> {
    let (image, mut found) = (&side.program.image, BTreeMap::new());
    let mut pending: Vec<&Symbol> = symbol_at(image, side.entry).into_iter().collect();
    while let Some(caller) = pending.pop() {
        for callee in calls(image, caller) {
            found.entry(&callee.name[..]).or_insert_with(|| {
                pending.push(callee);
                callee
            });
        }
    }
    found
}
