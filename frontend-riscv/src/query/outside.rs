//! The functions without code that a comparison can call.

use binary::abi::Signature;
use binary::cfg::{called_from, symbol_at};
use binary::elf::{Symbol, SymbolKind};
use binary::ranges::RangeSet;

use super::{Query, Side};
use crate::prototype::{Outside, Promise, Prototype, RETURNING_TWICE};

/// An optimiser knows what these do, as the C standard says it (C11 7.24).
#[rustfmt::skip]
const PURE_FUNCTIONS: [&str; 12] = [
    "memchr", "memcmp", "strchr", "strcmp", "strcspn", "strlen", "strncmp", "strpbrk", "strrchr",
    "strspn", "strstr", "bcmp",
];

/// Whether a function of another file or of rotor's library writes no memory.
pub fn is_pure_by_name(name: &str) -> bool {
    PURE_FUNCTIONS.contains(&name)
}

impl Query {
    /// A function with a stronger promise than that of `malloc` is left out, as not every call of it need be made.
    pub(super) fn mark_outside(&mut self) {
        for side in 0..self.sides.len() {
            let Side { program, entry, .. } = &self.sides[side];

            let symbols: Vec<&Symbol> = match program.calls.0.is_empty() {
                true => called_from(&program.image, *entry).into_values().collect(),
                false => program.image.symbols.iter().collect(),
            };
            let imports = symbols.into_iter().filter(|it| {
                program.is_outside(it) && it.address != *entry && !is_pure_by_name(&it.name)
            });
            let callees = imports
                .map(|it| (it.address, Some(&it.name[..])))
                .chain([(self.layout.unknown_callee(), None)]);
            let outside = callees.filter_map(|(address, name)| {
                let prototype =
                    program.calls.narrowest(name).or_else(|| self.declared_prototype(name?))?;
                (prototype.promise <= Promise::Fresh)
                    .then(|| (address, Outside { name: name.map(String::from), prototype }))
            });
            self.sides[side].outside = outside.collect();
        }
        let image = &self.sides[0].program.image;
        let statics =
            image.symbols.iter().filter(|it| it.is_local && it.kind == SymbolKind::Object);
        let own = [self.layout.stack.clone(), self.layout.choices.clone()]
            .into_iter()
            .chain(statics.map(Symbol::range));
        let sets = [&self.barred, &self.hidden, &self.protected, &self.volatile];
        self.out_of_reach =
            RangeSet::from_iter(sets.into_iter().flat_map(RangeSet::ranges).chain(own));
    }

    /// That of an import, by the DWARF of whichever files declare it. An annotated file says more itself.
    fn declared_prototype(&self, name: &str) -> Option<Prototype> {
        let sides = self.sides.iter().filter(|it| it.program.image.annotated.is_empty());
        let mut declared = sides
            .filter_map(|side| side.described(side.program.image.symbols.named(name)?.address));
        let (signature, prototype) = declared.next()?;
        declared.all(|(other, _)| signature.is_called_like(&other)).then_some(prototype)
    }
}

impl Side {
    /// How the function at `address` is called, if DWARF says what all its arguments are.
    pub fn described(&self, address: u64) -> Option<(Signature, Prototype)> {
        let (program, symbol) = (&self.program, symbol_at(&self.program.image, address)?);
        if RETURNING_TWICE.contains(&&symbol.name[..]) {
            return None;
        }
        let is_import = symbol.kind == SymbolKind::Import;
        let entry = match is_import {
            true => program.debug.declared_function(&symbol.name),
            false => program.debug.function_at(address),
        };
        let entry = entry.filter(|entry| !entry.is_variadic() && !entry.is_nested())?;
        let signature = Signature::described(program, &entry, address)?;
        let prototype =
            Prototype::of(&signature, is_import && entry.never_returns(), program.image.xlen)?;
        Some((signature, prototype))
    }
}
