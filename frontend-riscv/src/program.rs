//! A binary, with what rotor has added to it.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use binary::elf::{Symbol, SymbolKind};
use binary::ranges::RangeSet;
use binary::{Binary, ListedInstruction};

use crate::Error;
use crate::effective_types::EffectiveTypes;
use crate::environment::{Chip, Runtime, string_functions};
use crate::prototype::CallSites;

/// A RISC-V ELF file that questions can be asked about. Clones share it until one changes.
#[derive(Clone)]
pub struct Program {
    binary: Arc<Binary>,
    /// Present if it is to run as a whole.
    pub(crate) runtime: Option<Arc<Runtime>>,
    /// Present if it holds two builds of one source.
    pub(crate) unshared: Option<UnsharedObjects>,
    /// The variables that are `volatile` only so that synthesis can fill them.
    pub(crate) holes: RangeSet,
    /// An annotated build of the same source, which is checked first.
    pub(crate) judge: Option<Arc<Program>>,
    /// Whether its code may have an address that has lost the bounds of its array.
    pub(crate) has_folded_address: bool,
    pub(crate) suspects: Suspects,
    /// What its source says, if rotor has compiled that for a comparison.
    pub(crate) calls: Arc<CallSites>,
    pub(crate) types: Arc<EffectiveTypes>,
    /// The functions in whose place another file may put its own.
    pub(crate) replaceable: BTreeSet<String>,
    /// The functions that a proof has to follow at every call.
    pub(crate) entered: BTreeSet<String>,
}

/// Which of the accesses that only may be `volatile` are taken to be. A proof holds with any choice
/// but `None`, and a counterexample only with that.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Suspects {
    /// Those that the reference of a source marks, or that the code of an ELF file hints at.
    #[default]
    Likely,
    /// Also those that the optimised build of that source hints at.
    Hinted,
    /// Every access to memory that others can change. Two builds cannot disagree on that.
    All,
    None,
}

/// Where the two builds do not simply share an object.
#[derive(Clone, Default)]
pub struct UnsharedObjects {
    /// All but the variables that other files can name.
    pub private: RangeSet,
    /// Variables that only the reference has, and writes. What they hold must not matter.
    pub removed: RangeSet,
    /// Variables that the optimiser has split, shrunk or made up.
    pub unclear: RangeSet,
    /// Static variables that are only ever accessed by name.
    pub unaddressed: RangeSet,
}

impl Program {
    /// Loads the `bytes` of an ELF file, which messages call `file`.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::of(Binary::parse(file, bytes)?))
    }

    /// Loads raw bytes or Intel HEX, for the ISA string `isa`.
    pub fn parse_raw(file: &str, bytes: &[u8], chip: &Chip, isa: &str) -> Result<Self, Error> {
        Ok(Self::of(Binary::parse_raw(file, bytes, chip.load_address, isa)?))
    }

    fn of(binary: Binary) -> Self {
        let (runtime, unshared, holes, judge, has_folded_address, suspects) = Default::default();
        let (calls, types, replaceable, entered) = Default::default();
        Self {
            calls,
            types,
            replaceable,
            entered,
            binary: binary.into(),
            runtime,
            unshared,
            holes,
            judge,
            has_folded_address,
            suspects,
        }
    }

    /// The program with its runtime. A run starts at `function`. Without one, an image starts from
    /// reset, and another program at `main` or else at its entry.
    pub fn into_process(mut self, function: Option<&str>, chip: &Chip) -> Result<Self, Error> {
        self.runtime = Some(Runtime::install(&mut self, function, chip)?.into());
        let judge =
            self.judge.take().map(|it| Arc::unwrap_or_clone(it).into_process(function, chip));
        Ok(Self { judge: judge.transpose()?.map(Arc::new), ..self })
    }

    /// The instructions of a function, given by name or by address.
    pub fn disassemble(&self, function: &str) -> Result<Vec<ListedInstruction>, Error> {
        Ok(self.binary.disassemble(function)?)
    }

    /// The same with code for the functions of `<string.h>` that it imports.
    pub(crate) fn with_string_functions(&self) -> Self {
        let mut program = self.clone();
        string_functions(&self.image).into_iter().for_each(|(at, it)| program.image.patch(at, it));
        program
    }

    /// Whether `function` has got its code that way.
    pub(crate) fn is_supplied(&self, function: &Symbol) -> bool {
        self.runtime.is_none()
            && function.kind == SymbolKind::Import
            && self.image.patches.contains_key(&function.address)
    }

    /// Whether the code that a call of `function` runs may not be in this file.
    pub(crate) fn is_outside(&self, function: &Symbol) -> bool {
        function.kind == SymbolKind::Import && !self.is_supplied(function)
            || self.replaceable.contains(&function.name)
    }

    pub(crate) fn error(&self, cause: impl Into<String>) -> Error {
        self.binary.error(cause).into()
    }
}

impl Deref for Program {
    type Target = Binary;

    fn deref(&self) -> &Binary {
        &self.binary
    }
}

impl DerefMut for Program {
    fn deref_mut(&mut self) -> &mut Binary {
        Arc::make_mut(&mut self.binary)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Program").field(&self.file()).finish()
    }
}
