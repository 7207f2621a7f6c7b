//! The function that a question is about, or either of the two that it compares.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use binary::abi::{Signature, may_return_pair};
use binary::cfg::{called_from, symbol_at};
use binary::elf::{Symbol, demangle};
use binary::isa::{Decoded, Instruction, Register};
use binary::origins::{Volatility, volatile_accesses};
use binary::ranges::RangeSet;
use binary::{FrameExtent, FrameVariable};
use runtime::lock;
use rustc_hash::FxHashMap;

use super::translation::{Translation, unclear_objects};
use crate::prototype::Outside;
use crate::question::{Goal, Question};
use crate::{Error, Program};

/// How many jumps may lie between a sanitizer's check and its trap.
const MAX_JUMPS_TO_TRAP: usize = 2;

/// One function that runs.
pub struct Side {
    pub program: Program,
    /// The first instruction, and that of the function. A whole program has a start before it.
    pub entry: u64,
    pub function: u64,
    pub signature: Option<Signature>,
    pub translation: Translation,
    /// Its own addresses whose first value cannot be shared with the other side.
    pub unclear: RangeSet,
    /// Whether it is the source of a refinement, whose traps excuse a call.
    pub is_source: bool,
    /// The functions without code whose calls are events, by their addresses.
    pub outside: BTreeMap<u64, Outside>,
    /// In an ELF file, where each call through a pointer leads whose type DWARF gives.
    pub pointer_calls: BTreeMap<u64, u64>,
    pub(super) frame_variables: Mutex<FxHashMap<FrameExtent, Arc<[FrameVariable]>>>,
    /// Those of each function that has run, by its address.
    pub(super) volatile_accesses: Mutex<FxHashMap<u64, FxHashMap<u64, Volatility>>>,
}

impl Side {
    /// The sides of `question`. The addresses that they need beyond the first file are `taken`.
    pub(super) fn all(question: &Question, taken: &mut RangeSet) -> Result<Vec<Self>, Error> {
        let program = question.program;
        let mut sides = vec![match (question.goal, &program.runtime) {
            (Goal::Fail(scenario), Some(runtime)) => {
                scenario.validate(program)?;
                taken.insert(runtime.library.clone());
                let function = runtime.function.unwrap_or(runtime.start);
                Side { entry: runtime.start, ..Side::at(program, function) }
            }
            (Goal::Differ { .. }, _) => {
                Side::new(&program.with_string_functions(), question.function)?
            }
            _ => Side::new(program, question.function)?,
        }];
        if let Goal::Differ { program: other, function, .. } = question.goal {
            if other.image.xlen != program.image.xlen {
                return Err(other.error(format!(
                    "its registers are not as wide as those of {}",
                    program.file()
                )));
            }
            let translation = Translation::new(program, other, taken)?;
            let [first, unclear] = unclear_objects(program, other, question.initial_data);
            sides[0].unclear = first;
            let second = Side::new(&other.with_string_functions(), function)?;
            sides.push(Side { translation, unclear, ..second });
        }
        if let Goal::Refine(target) = question.goal {
            sides[0].is_source = true;
            sides.push(Side::new(program, target)?);
        }
        Ok(sides)
    }

    fn new(program: &Program, function: &str) -> Result<Self, Error> {
        Ok(Self::at(program, program.function_address(function)?))
    }

    pub(super) fn at(program: &Program, entry: u64) -> Self {
        let (translation, unclear) = Default::default();
        let signature = Signature::of(program, entry);
        Self {
            program: program.clone(),
            entry,
            function: entry,
            signature,
            translation,
            unclear,
            is_source: false,
            outside: BTreeMap::new(),
            pointer_calls: BTreeMap::new(),
            frame_variables: Mutex::default(),
            volatile_accesses: Mutex::default(),
        }
    }

    /// Whether DWARF, or else its code, gives it a result that may go on in `a1`.
    pub(super) fn has_wide_result(&self) -> bool {
        let (debug, image) = (&self.program.debug, &self.program.image);
        let by_name = || {
            let mut symbols = image.symbols.starting_at(self.function);
            symbols.find_map(|symbol| debug.unplaced_function(&symbol.name))
        };
        let described = debug.function_at(self.function).or_else(by_name);
        let Some(function) = described.filter(|it| it.is_fully_compiled()) else {
            return may_return_pair(image, self.function);
        };
        let result = function.declared_type();
        // A record that is only declared has no size.
        result.size > u64::from(image.xlen / 8) || result.size == 0 && result.may_hold_address()
    }

    /// Why the access at `pc` may be `volatile`, if it may.
    pub fn volatility(&self, pc: u64) -> Option<Volatility> {
        let function = self.program.image.symbols.at(pc)?;
        let mut known = lock(&self.volatile_accesses);
        let find = || volatile_accesses(&self.program, function);
        known.entry(function.address).or_insert_with(find).get(&pc).copied()
    }

    pub fn frame_variables(&self, frame: FrameExtent) -> Arc<[FrameVariable]> {
        let mut known = lock(&self.frame_variables);
        Arc::clone(known.entry(frame).or_insert_with(|| self.program.frame_variables(frame).into()))
    }

    /// The function, and all that it may come to call by name.
    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        let image = &self.program.image;
        called_from(image, self.entry).into_values().chain(symbol_at(image, self.entry))
    }

    /// The instruction at `address`. A function of another file only returns.
    pub fn instruction(&self, address: u64) -> Option<Decoded> {
        let outside = self.outside.get(&address).map(|_| Decoded::RETURN);
        outside.or_else(|| self.program.image.instruction(address))
    }

    pub fn name(&self) -> String {
        let symbol = self.program.image.symbols.starting_at(self.function).next();
        symbol.map_or(format!("{:#x}", self.function), |symbol| demangle(&symbol.name, false))
    }

    /// Whether it is the build that `validate` compares with a reference.
    pub fn is_optimised_build(&self) -> bool {
        self.program.unshared.is_some() && !self.is_source
    }

    /// Whether such a build meets no code at `pc`, or the zeros that the ISA defines to be illegal.
    pub fn is_astray_at(&self, pc: u64) -> bool {
        let image = &self.program.image;
        self.is_optimised_build()
            && image.instruction_bits(pc).unwrap_or(0) == 0
            && image.symbols.at(pc).is_none_or(|it| it.kind != binary::elf::SymbolKind::Import)
    }

    /// Whether a run that comes to `address` is excused, with nothing else happening first.
    pub fn is_excused_at(&self, mut address: u64) -> bool {
        if !self.is_source {
            return false;
        }
        let image = &self.program.image;
        for _ in 0..=MAX_JUMPS_TO_TRAP {
            match image.instruction_at(address) {
                Some(Instruction::Ebreak) => return true,
                Some(Instruction::Jal { rd: Register::ZERO, offset }) => {
                    address = image.beside(address, offset)
                }
                _ => break,
            }
        }
        false
    }
}

/// What the user should know of the files, and of how the functions are called.
pub(super) fn warnings(sides: &[Side]) -> Vec<String> {
    let mut warnings = Vec::new();
    for side in sides {
        warnings.extend_from_slice(side.program.warnings());
        let is_whole = side.program.runtime.as_ref().is_some_and(|runtime| runtime.is_whole);
        if side.signature.is_none() && !is_whole && side.program.warnings().is_empty() {
            let (file, name) = (side.program.file(), side.name());
            warnings.push(format!(
                "{file}: DWARF does not say how {name} is called, \
                 so its arguments are whole registers"
            ));
        }
    }
    if let [Side { signature: Some(first), .. }, Side { signature: Some(second), .. }] = sides
        && !first.is_called_like(second)
    {
        warnings.push("the functions take different arguments; both get those of the first".into());
    }
    warnings.dedup();
    warnings
}
