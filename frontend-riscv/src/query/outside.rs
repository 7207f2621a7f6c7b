//! The functions without code that a comparison can call.

use binary::abi::{Signature, Slot};
use binary::cfg::{called_from, symbol_at};
use binary::elf::{Symbol, SymbolKind};
use binary::origins::pointer_calls;
use binary::ranges::RangeSet;

use super::{Query, Side};
use crate::prototype::{Argument, Outside, Promise, Prototype, RETURNING_TWICE};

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
        self.mark_pointer_calls();
        for side in 0..self.sides.len() {
            let Side { program, entry, .. } = &self.sides[side];
            let symbols: Vec<&Symbol> = match program.calls.0.is_empty() {
                true => called_from(&program.image, *entry).into_values().collect(),
                false => program.image.symbols.iter().collect(),
            };
            let imports = symbols.into_iter().filter(|it| {
                program.is_outside(it) && it.address != *entry && !is_pure_by_name(&it.name)
            });
            let named = imports.filter_map(|Symbol { address, name, .. }| {
                let prototype = program
                    .calls
                    .narrowest(Some(name))
                    .or_else(|| self.declared_prototype(name))?;
                Some((*address, Outside { name: Some(name.clone()), prototype }))
            });
            let unnamed = self.pointer_prototypes.iter().enumerate().map(|(index, it)| {
                let prototype = program.calls.narrowest(None).unwrap_or_else(|| it.clone());
                (self.layout.unknown_callee(index), Outside { name: None, prototype })
            });
            let outside =
                named.chain(unnamed).filter(|it| it.1.prototype.promise <= Promise::Fresh);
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

    fn mark_pointer_calls(&mut self) {
        self.pointer_prototypes.extend(self.sides[0].program.calls.widest(None));
        // A variable that starts with the address of a function would lead to other code on each side.
        if self.sides[0].is_source || self.has_initial_data() {
            return;
        }
        let (known, layout) = (&mut self.pointer_prototypes, &self.layout);
        for side in &mut self.sides {
            let calls = |it| pointer_calls(&side.program, it, layout.exit);
            for (pc, signature) in Vec::from_iter(side.functions().flat_map(calls)) {
                let Some(mut prototype) = Prototype::of(&signature, false, self.xlen) else {
                    continue;
                };
                // A cast may pass a `double` for a `float`. A real one is boxed, so all its bits are set.
                let is_float =
                    |it: &&mut Argument| matches!(it.slot, Slot::Register(it) if it.is_float());
                prototype.arguments.iter_mut().filter(is_float).for_each(|it| it.bits = u64::MAX);
                let index = known.iter().position(|it| *it == prototype).unwrap_or(known.len());
                known.extend((index == known.len()).then_some(prototype));
                side.pointer_calls.insert(pc, layout.unknown_callee(index));
            }
        }
    }

    /// Whether `address` stands for a function that a pointer leads to.
    pub fn is_unknown_callee(&self, address: u64) -> bool {
        (0..self.pointer_prototypes.len()).any(|it| self.layout.unknown_callee(it) == address)
    }

    /// That of an import, by the DWARF of whichever files declare it. An annotated file says more itself.
    pub fn declared_prototype(&self, name: &str) -> Option<Prototype> {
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
