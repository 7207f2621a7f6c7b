//! The symbol table.

use std::ops::Range;

use object::{ObjectSymbol, SymbolFlags, elf};

use crate::ranges::extent;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// As the file spells it.
    pub name: String,
    /// For a thread-local variable, the offset from `tp`.
    pub address: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Function,
    /// The code that picks a function at load time.
    Resolver,
    Object,
    ThreadLocal,
    /// Something that an object file uses and another defines.
    Import,
    Label,
}

/// Sorted by address, with the best name for an address first.
#[derive(Clone, Default)]
pub struct Symbols(Vec<Symbol>);

impl Symbol {
    /// `symbol` at `address`, unless it only serves the assembler or the linker.
    pub(super) fn new(symbol: &object::Symbol, address: u64) -> Option<Self> {
        let SymbolFlags::Elf { st_info, .. } = symbol.flags() else { return None };
        let name = String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned();
        let kind = match st_info.st_type() {
            _ if name.is_empty() => return None,
            _ if symbol.is_undefined() => SymbolKind::Import,
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_GNU_IFUNC => SymbolKind::Resolver,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Object,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_NOTYPE if !name.starts_with(['$', '.']) => SymbolKind::Label,
            _ => return None,
        };
        Some(Self { name, address, size: symbol.size(), kind, is_local: symbol.is_local() })
    }

    /// LLVM adds an entry of such a table to its address, which leads to another object.
    pub fn is_table_of_distances(&self) -> bool {
        self.name.trim_start_matches(".L").starts_with("reltable.")
    }

    pub fn range(&self) -> Range<u64> {
        extent(self.address, self.size)
    }

    /// `count` for `count.3`. Compilers number a function's static variables as they please.
    pub fn unnumbered(&self) -> Option<&str> {
        self.name
            .rsplit_once('.')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map(|it| it.0)
    }

    /// The name as the source spells it.
    pub fn readable_name(&self) -> String {
        demangle(&self.name, true)
    }
}

impl Symbols {
    pub(super) fn new(mut symbols: Vec<Symbol>) -> Self {
        symbols.sort_by(|a, b| {
            let rank = |s: &Symbol| (s.address, s.kind, s.name.starts_with('_'), s.is_local);
            rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name))
        });
        symbols.dedup();
        Self(symbols)
    }

    /// Takes the symbols in `area` for those of other files.
    pub fn import(&mut self, area: Range<u64>) {
        let inside = self.0.iter_mut().filter(|symbol| area.contains(&symbol.address));
        inside.for_each(|symbol| symbol.kind = SymbolKind::Import);
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Symbol> {
        self.0.iter()
    }

    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        self.iter().filter(|symbol| symbol.kind == SymbolKind::Function)
    }

    pub fn named(&self, name: &str) -> Option<&Symbol> {
        self.iter().find(|symbol| symbol.name == name)
    }

    /// The function or object that holds `address`, or else a label right there.
    pub fn at(&self, address: u64) -> Option<&Symbol> {
        let is_sized = |symbol: &&Symbol| symbol.size > 0 && symbol.kind != SymbolKind::ThreadLocal;
        let below = &self.0[..self.0.partition_point(|symbol| symbol.address <= address)];
        let nearest = below.iter().rev().find(is_sized).map_or(address, |symbol| symbol.address);
        let holder =
            self.starting_at(nearest).find(|s| is_sized(s) && s.range().contains(&address));
        holder.or_else(|| {
            self.starting_at(address).find(|symbol| symbol.kind != SymbolKind::ThreadLocal)
        })
    }

    /// The variable or constant that holds `address`.
    pub fn object_at(&self, address: u64) -> Option<&Symbol> {
        self.at(address).filter(|it| it.kind == SymbolKind::Object && it.size > 0)
    }

    pub fn starting_at(&self, address: u64) -> impl Iterator<Item = &Symbol> {
        let first = self.0.partition_point(|symbol| symbol.address < address);
        self.0[first..].iter().take_while(move |symbol| symbol.address == address)
    }

    pub fn starts_function(&self, address: u64) -> bool {
        self.starting_at(address).any(|symbol| symbol.kind == SymbolKind::Function)
    }
}

fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

/// A C++ or Rust name as the source spells it. Any other name stays as it is.
pub fn demangle(name: &str, with_parameters: bool) -> String {
    let as_cpp = || {
        let options = cpp_demangle::DemangleOptions::new();
        let options = if with_parameters { options } else { options.no_params().no_return_type() };
        cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok()
    };
    let as_rust = || rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
    is_mangled(name).then(|| as_rust().or_else(as_cpp)).flatten().unwrap_or_else(|| name.into())
}

/// Whether `name` is the name of `symbol`: mangled, or demangled with or without parameters.
pub fn spells(symbol: &str, name: &str) -> bool {
    symbol == name
        || is_mangled(symbol) && [true, false].iter().any(|&full| demangle(symbol, full) == name)
}
