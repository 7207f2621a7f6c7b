//! Finds the functions and the places that a question names.

use std::path::Path;

use super::Binary;
use crate::InputError;
use crate::cfg::instruction_starts;
use crate::elf::{Symbol, SymbolKind, spells};
use crate::error::suggestion;
use crate::ranges::{RangeSet, extent};

/// A decimal or `0x` number.
pub fn parse_number(text: &str) -> Option<u64> {
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (digits, radix) = hexadecimal.map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn parse_line(text: &str) -> Option<(&str, u64)> {
    let (file, line) = text.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

impl Binary {
    /// The address of a function, given by name or by address.
    pub fn function_address(&self, name: &str) -> Result<u64, InputError> {
        if let Some(address) = parse_number(name) {
            return self.instruction_address(address);
        }
        let mut found: Vec<&Symbol> =
            self.code_symbols().filter(|symbol| spells(&symbol.name, name)).collect();
        found.dedup_by_key(|symbol| symbol.address);
        match found[..] {
            [symbol] if symbol.kind == SymbolKind::Resolver => {
                Err(self
                    .error(format!("`{name}` is chosen at load time; name the version to check")))
            }
            [symbol] => Ok(symbol.address),
            [] if !self.inlined_code(name).is_empty() && self.clones(name).next().is_none() => {
                Err(self.error(format!("`{name}` exists only inlined into other functions")))
            }
            [] => Err(self.unknown_name(name)),
            _ => {
                let choice = |symbol: &&Symbol| {
                    format!("{} at {:#x}", symbol.readable_name(), symbol.address)
                };
                let choices: Vec<_> = found.iter().map(choice).collect();
                Err(self.error(format!("`{name}` is ambiguous: {}", choices.join(", "))))
            }
        }
    }

    /// The addresses at which a run has reached an `ADDRESS`, a `FILE:LINE` or a `SYMBOL`.
    pub fn target_addresses(&self, target: &str) -> Result<RangeSet, InputError> {
        let point = |address| extent(address, 1);
        if let Some(address) = parse_number(target) {
            return Ok([point(self.instruction_address(address)?)].into_iter().collect());
        }
        if let Some((file, line)) = parse_line(target) {
            return Ok(self.line_addresses(file, line)?.into_iter().map(point).collect());
        }
        // The compiler may have copied a function, in whole or in part, and any copy counts.
        let imports = self.image.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Import);
        let named =
            self.code_symbols().chain(imports).filter(|symbol| spells(&symbol.name, target));
        let mut addresses = self.inlined_code(target);
        addresses.extend(named.chain(self.clones(target)).map(|symbol| point(symbol.address)));
        addresses.extend(self.import_stubs(target).map(point));
        if addresses.is_empty() { Err(self.unknown_name(target)) } else { Ok(addresses) }
    }

    /// Whether the source can pass `target` where the compiler has left no code for it.
    pub fn may_be_optimised_out(&self, target: &str) -> bool {
        parse_line(target).is_some() || !self.inlined_code(target).is_empty()
    }

    fn code_symbols(&self) -> impl Iterator<Item = &Symbol> {
        let is_code = |symbol: &&Symbol| {
            matches!(symbol.kind, SymbolKind::Function | SymbolKind::Resolver | SymbolKind::Label)
                && self.image.code.contains(symbol.address)
        };
        self.image.symbols.iter().filter(is_code)
    }

    /// Copies such as `name.part.0` and `name.constprop.0`.
    fn clones(&self, name: &str) -> impl Iterator<Item = &Symbol> {
        let is_clone = move |symbol: &&Symbol| {
            symbol.name.split_once('.').is_some_and(|(stem, _)| spells(stem, name))
        };
        self.code_symbols().filter(is_clone)
    }

    fn inlined_code(&self, name: &str) -> RangeSet {
        let calls = self.debug.inlined_calls();
        let calls =
            calls.filter(|call| call.symbol_name().is_some_and(|symbol| spells(&symbol, name)));
        calls
            .flat_map(|call| call.ranges())
            .filter(|range| self.image.code.contains(range.start))
            .collect()
    }

    /// The jumps by which the program leaves for a function of a shared library.
    fn import_stubs(&self, name: &str) -> impl Iterator<Item = u64> {
        let is_imported = self.image.import_slots.values().any(|import| spells(import, name));
        let code = self.image.code.ranges().filter(move |_| is_imported);
        code.flat_map(|range| range.step_by(4)).filter(move |&at| {
            self.image.import_called_at(at).is_some_and(|import| spells(import, name))
        })
    }

    fn unknown_name(&self, name: &str) -> InputError {
        let names: Vec<_> = self.code_symbols().map(Symbol::readable_name).collect();
        let hint = match self.image.symbols.named(name).map(|symbol| symbol.kind) {
            Some(SymbolKind::Import) => "; another file defines it".into(),
            Some(_) => "; that symbol is not code".into(),
            None if names.is_empty() => "; the file is stripped, so give an address".into(),
            None => suggestion(name, names),
        };
        self.error(format!("there is no function `{name}`{hint}"))
    }

    fn instruction_address(&self, address: u64) -> Result<u64, InputError> {
        if self.image.instruction_bits(address).is_none() {
            return Err(self.error(format!("there is no instruction at {address:#x}")));
        }
        let function =
            self.image.symbols.at(address).filter(|symbol| symbol.kind == SymbolKind::Function);
        let mut starts =
            instruction_starts(&self.image, function.map_or(address, |symbol| symbol.address));
        match starts.find(|&start| start >= address) {
            Some(start) if start > address => {
                Err(self.error(format!("{address:#x} is in the middle of an instruction")))
            }
            _ => Ok(address),
        }
    }

    /// Where a debugger would stop for a line.
    fn line_addresses(&self, file: &str, line: u64) -> Result<Vec<u64>, InputError> {
        let rows: Vec<_> = self.debug.lines.in_file(Path::new(file)).collect();
        let Some(&(first, ..)) = rows.first() else {
            return Err(self.error(format!("the line table has no file `{file}`")));
        };
        if let Some((other, ..)) = rows.iter().find(|(source, ..)| source.path != first.path) {
            let (first, other) = (first.path.display(), other.path.display());
            return Err(self.error(format!("`{file}` is ambiguous: {first}, {other}")));
        }
        let here = || rows.iter().filter(|(source, ..)| source.line == line);
        let has_statement = here().any(|&(.., starts_statement)| starts_statement);
        let starts = here().filter(|&&(.., starts_statement)| starts_statement || !has_statement);
        let addresses: Vec<u64> = starts.map(|&(_, address, _)| address).collect();
        if addresses.is_empty() {
            let next =
                rows.iter().map(|(source, ..)| source.line).filter(|&other| other > line).min();
            let hint =
                next.map(|next| format!("; the next line with code is {next}")).unwrap_or_default();
            return Err(self.error(format!("{file}:{line} has no code{hint}")));
        }
        Ok(addresses)
    }
}
