//! Adds the start and the library to a program, and leads its functions there.

use std::ops::Range;

use super::Service;
use super::assemble::{LENGTH, Line, add, assemble, lines};
use crate::abi::Signature;
use crate::elf::{Image, Symbol, SymbolKind};
use crate::float::FLEN;
use crate::isa::{Decoded, Float, Instruction, Register};
use crate::ranges::{RangeSet, extent};
use crate::words::{little_endian, mask};
use crate::{Error, Program};

const LIBRARY: &str = include_str!("library.s");

/// The symbols around the code that rotor has compiled itself.
pub const INSTRUMENTED: [&str; 2] = ["__rotor_instrumented_start", "__rotor_instrumented_end"];
/// The end of that code if it is not optimised.
pub const UNOPTIMISED: &str = "__rotor_unoptimised_end";
/// Those around the symbols that it has found no definition of.
pub const MISSING: [&str; 2] = ["__rotor_missing_start", "__rotor_missing_end"];
/// A program with one of these is linked with glibc, picolibc or newlib.
const LIBC_MARKS: [&str; 4] =
    ["__libc_start_main", "__libc_init_array", "_set_tls", INSTRUMENTED[0]];
/// How the names of the functions start that may read a string a whole word at a time.
const WORD_WISE_STEMS: [&str; 5] = ["str", "stp", "mem", "rawmem", "wcs"];
/// The space between the file and the library.
const GAP: u64 = 1 << 16;
const MAX_CONSTRUCTORS: usize = 4096;

#[derive(Clone)]
pub struct Runtime {
    /// The first instruction of a run.
    pub start: u64,
    /// The function that the start calls, unless the file's own entry is the start.
    pub function: Option<u64>,
    /// Whether the run is that of the whole program, and not of one function.
    pub is_whole: bool,
    pub library: Range<u64>,
    /// The code that asks for its own checks of the stack.
    pub instrumented: Range<u64>,
    /// The code whose arithmetic on pointers is known to be that of its source.
    pub unoptimised: Range<u64>,
    /// The code and data that another file would have to give.
    pub elsewhere: RangeSet,
    /// The code that may read past the end of a string, within an aligned word.
    pub word_wise: RangeSet,
    /// The functions of the C library that the library stands in for.
    pub summarised: Vec<&'static str>,
    /// Whether frames have to be told from later ones at the same address.
    pub has_setjmp: bool,
    pub has_assumptions: bool,
}

/// The functions that the library can stand in for in a static program.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    let lines = lines(LIBRARY).into_iter().filter(|line| line.condition != "dynamic");
    lines.flat_map(|line| line.labels).filter(|label| !label.starts_with('.'))
}

impl Program {
    /// The program with its runtime. A run starts at `function`, or else at `main`, or else at the
    /// entry of the file.
    pub fn into_process(mut self, function: Option<&str>) -> Result<Self, Error> {
        let has_main = self.image.address_of("main").is_some();
        let name = function.or(has_main.then_some("main"));
        let called = name.map(|name| self.function_address(name)).transpose()?;
        if called.is_none()
            && (self.image.instruction_bits(self.image.entry).is_none()
                || self.image.address_of(INSTRUMENTED[0]).is_some())
        {
            return Err(self.error("it has no `main`; name a function to start at"));
        }
        let is_whole = name.is_none_or(|name| name == "main");
        let (mut lines, base) = (lines(LIBRARY), self.image.free_address());
        let float_size = (self.image.float_argument_size as u32).min(FLEN / 8);
        lines.retain(|line| float_size > 0 || !line.keeps_float());
        let mut code = assemble(&lines, self.image.xlen / 8, float_size);
        let start = base.wrapping_add(LENGTH * code.len() as u64);
        code.extend(called.iter().flat_map(|&called| self.start_code(start, called, is_whole)));
        let library = extent(base, LENGTH * code.len() as u64);
        if library.end >= mask(self.image.xlen) {
            return Err(self.error("the program leaves no room in the address space"));
        }
        let [first, end] = INSTRUMENTED.map(|name| self.image.address_of(name).unwrap_or(0));
        let mut runtime = Runtime {
            start: called.map_or(self.image.entry, |_| start),
            function: called,
            is_whole,
            library,
            instrumented: first..end,
            unoptimised: first..self.image.address_of(UNOPTIMISED).unwrap_or(0),
            elsewhere: self.image.elsewhere(),
            word_wise: RangeSet::default(),
            summarised: Vec::new(),
            has_setjmp: false,
            has_assumptions: false,
        };
        if called.is_none() {
            self.image.leave_to_start_up();
        }
        self.redirect(&lines, &mut runtime);
        let addresses = (base..).step_by(LENGTH as usize);
        addresses.zip(code).for_each(|(address, code)| self.image.patch(address, code));
        self.runtime = Some(runtime);
        Ok(self)
    }

    /// Calls the constructors, the function, and after `main` also `exit`.
    fn start_code(&self, start: u64, function: u64, is_whole: bool) -> Vec<Instruction> {
        let call = |code: &mut Vec<Instruction>, target: u64| {
            let offset = target.wrapping_sub(start.wrapping_add(LENGTH * code.len() as u64)) as i64;
            code.push(Instruction::Jal { rd: Register::RA, offset });
        };
        // `s2` to `s9`, and `fs2` to `fs9`, keep the arguments meanwhile.
        let kept = || {
            (0..8).filter_map(|n| Some((Register::argument(n.into()), Register::numbered(18 + n)?)))
        };
        let has_floats = !is_whole && self.image.float_argument_size > 0;
        let copy = |rd: Register, source: Register| {
            let float = Instruction::Float(Float::copy(rd.float(), source.float()));
            [add(rd, source, 0)].into_iter().chain(has_floats.then_some(float))
        };
        let (mut code, constructors) = (Vec::new(), self.image.constructors());
        if !constructors.is_empty() {
            code.extend(kept().flat_map(|(argument, saved)| copy(saved, argument)));
            constructors.into_iter().for_each(|constructor| call(&mut code, constructor));
            code.extend(kept().flat_map(|(argument, saved)| copy(argument, saved)));
        }
        call(&mut code, function);
        if is_whole {
            let is_void = Signature::of(self, function).is_some_and(|main| main.result.size == 0);
            code.extend(is_void.then(|| add(Register::A0, Register::ZERO, 0)));
            code.push(Instruction::Service(Service::CheckStatus));
            self.image.address_of("exit").into_iter().for_each(|exit| call(&mut code, exit));
        }
        code.push(Instruction::Service(Service::Finish));
        code
    }

    /// Makes each function that the library has jump there.
    fn redirect(&mut self, lines: &[Line], runtime: &mut Runtime) {
        let has_libc = LIBC_MARKS.iter().any(|mark| self.image.symbols.named(mark).is_some());
        let is_libc = |address| has_libc && !self.is_own_code(address, runtime);
        let (mut jumps, mut names, mut summarised) = (Vec::new(), Vec::new(), Vec::new());
        let entries = self.image.entries_by_name();
        for (line, target) in lines.iter().zip(runtime.library.clone().step_by(LENGTH as usize)) {
            for &label in &line.labels {
                for &(address, is_import) in entries.get(label).into_iter().flatten() {
                    if is_import
                        || line.condition == "always"
                        || line.condition == "libc" && is_libc(address)
                    {
                        jumps.push((address, target));
                        names.push(label);
                        summarised.extend((line.condition == "libc").then_some(label));
                    }
                }
            }
        }
        let is_word_wise = |symbol: &&Symbol| {
            let name = symbol.name.trim_start_matches('_');
            WORD_WISE_STEMS.iter().any(|stem| name.starts_with(stem)) && is_libc(symbol.address)
        };
        runtime.word_wise =
            self.image.symbols.functions().filter(is_word_wise).map(Symbol::range).collect();
        summarised.dedup();
        runtime.summarised = summarised;
        runtime.has_setjmp = names.iter().any(|name| name.contains("setjmp"));
        runtime.has_assumptions = names.iter().any(|name| name.ends_with("_assume"));
        for (address, target) in jumps {
            let offset = target.wrapping_sub(address) as i64;
            self.image.patch(address, Instruction::Jal { rd: Register::ZERO, offset });
        }
    }

    /// Whether a function is the program's own, although the C library has one of its name.
    fn is_own_code(&self, address: u64, runtime: &Runtime) -> bool {
        let called = runtime.function.and_then(|function| self.debug.function_at(function));
        let pair = called.zip(self.debug.function_at(address));
        runtime.instrumented.contains(&address) || pair.is_some_and(|(a, b)| a.is_in_unit_of(&b))
    }
}

impl Image {
    fn address_of(&self, name: &str) -> Option<u64> {
        let symbol = self.symbols.named(name).filter(|symbol| symbol.kind != SymbolKind::Import);
        symbol.map(|symbol| symbol.address)
    }

    fn elsewhere(&self) -> RangeSet {
        let mut unknown = self.mapped.clone();
        self.initialised.ranges().iter().for_each(|range| unknown.remove(range.clone()));
        let [first, end] = MISSING.map(|name| self.address_of(name).unwrap_or(0));
        unknown.insert(first..end);
        unknown.extend(self.stored_copies.iter().cloned());
        unknown
    }

    /// Start-up code fills in data that is constant from `main` on.
    fn leave_to_start_up(&mut self) {
        let mut data = self.writable.clone();
        self.code.ranges().iter().for_each(|range| data.remove(range.clone()));
        data.ranges().iter().for_each(|range| self.constant.remove(range.clone()));
    }

    /// Where code that rotor adds can start.
    pub(crate) fn free_address(&self) -> u64 {
        self.mapped.span().end.saturating_add(GAP) & !3
    }

    pub(crate) fn patch(&mut self, address: u64, instruction: Instruction) {
        self.code.insert(extent(address, LENGTH));
        self.patches.insert(address, Decoded { instruction, length: LENGTH });
    }

    /// Where the calls of each function go, with whether another file defines it.
    fn entries_by_name(&self) -> rustc_hash::FxHashMap<&str, Vec<(u64, bool)>> {
        /// How far into an entry of the PLT its jump is.
        const JUMP_OFFSET: u64 = 8;
        let symbols = self.symbols.iter().filter_map(|symbol| {
            let is_import = symbol.kind == SymbolKind::Import;
            (is_import || self.code.contains(symbol.address))
                .then_some((&symbol.name[..], (symbol.address, is_import)))
        });
        let code = self.code.ranges().iter().filter(|_| !self.import_slots.is_empty());
        let stubs = code.flat_map(|range| range.clone().step_by(4));
        let stubs =
            stubs.filter_map(|at| Some((self.import_called_at(at + JUMP_OFFSET)?, (at, true))));
        let mut entries = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        for (name, entry) in symbols.chain(stubs) {
            // A sanitizer's handler that must not return has this added to its name.
            let handler = name.strip_suffix("_abort").filter(|_| name.starts_with("__ubsan"));
            entries.entry(handler.unwrap_or(name)).or_default().push(entry);
        }
        entries
    }

    /// What has to run before `main`.
    fn constructors(&self) -> Vec<u64> {
        let between = |stem: &str| {
            let [start, end] =
                ["start", "end"].map(|end| self.address_of(&format!("__{stem}_{end}")));
            Some(start?..end?)
        };
        let by_symbols = ["preinit_array", "init_array"].into_iter().filter_map(between);
        let tables: RangeSet = by_symbols.chain(self.constructor_tables.iter().cloned()).collect();
        let size = u64::from(self.xlen / 8);
        let word = |at: u64| little_endian((at..at + size).map(|at| self.byte(at)));
        let slots = tables.ranges().iter().flat_map(|table| table.clone().step_by(size as usize));
        // glibc's own start sets up the tables of <ctype.h>.
        self.address_of("__ctype_init")
            .into_iter()
            .chain(slots.take(MAX_CONSTRUCTORS).map(word))
            .collect()
    }
}
