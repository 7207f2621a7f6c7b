//! A loaded file: its image together with what the compiler says about it.

mod frames;
mod listing;
mod lookup;

use std::sync::{Arc, OnceLock};

use crate::InputError;
use crate::dwarf::{DebugInfo, Entry, Handles, Home, SourceLine};
use crate::elf::{self, Image, Referent, SymbolKind};
use crate::isa::{Alu, Instruction, Operand, Register};
use crate::ranges::{RangeSet, extent};
pub use frames::{FrameExtent, FrameVariable};
pub use listing::{Function, ListedInstruction, Summary};
pub use lookup::parse_number;

/// Labels that linkers put in `.sdata`, and that name no object.
const LINKER_LABELS: [&str; 7] = [
    "__SDATA_BEGIN__",
    "__DATA_BEGIN__",
    "__global_pointer$",
    "__TMC_END__",
    "_edata",
    "__bss_start",
    "_gp",
];

/// A RISC-V ELF file, loaded.
#[derive(Clone)]
pub struct Binary {
    file: String,
    pub image: Image,
    pub debug: Arc<DebugInfo>,
    pub global_pointer: Option<u64>,
    volatile: OnceLock<Vec<Referent>>,
    handles: OnceLock<Handles>,
    warnings: Vec<String>,
}

/// An address in source terms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The address of an instruction.
    pub address: u64,
    /// The function, if a symbol or DWARF names it.
    pub function: Option<String>,
    /// The line, if DWARF gives it.
    pub source: Option<SourceLine>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:#x}", self.address)?;
        self.function.iter().try_for_each(|function| write!(out, " in {function}"))?;
        self.source.iter().try_for_each(|source| write!(out, " ({source})"))
    }
}

impl Binary {
    /// Loads the `bytes` of an ELF file, which messages call `file`.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, InputError> {
        let (image, sections) =
            elf::load(bytes).map_err(|cause| InputError { file: file.into(), cause })?;
        Ok(Self::new(file, image, sections))
    }

    /// Loads raw bytes or Intel HEX, as [`Image::raw`] does.
    pub fn parse_raw(
        file: &str,
        bytes: &[u8],
        address: Option<u64>,
        isa: &str,
    ) -> Result<Self, InputError> {
        let image = Image::raw(bytes, address, isa)
            .map_err(|cause| InputError { file: file.into(), cause })?;
        Ok(Self::new(file, image, Ok(Default::default())))
    }

    fn new(file: &str, image: Image, sections: elf::DebugSections) -> Self {
        let debug = sections.and_then(|sections| {
            DebugInfo::read(sections, &image).map_err(|error| error.to_string())
        });
        let lack = match &debug {
            Err(cause) => Some(format!("the DWARF is damaged ({cause})")),
            Ok(debug) => debug.is_empty().then(|| "no DWARF describes the code".into()),
        };
        let warning = lack.map(|lack| format!("{file}: {lack}, so answers are in machine terms"));
        let mut binary = Self {
            file: file.into(),
            global_pointer: global_pointer(&image),
            debug: debug.unwrap_or_else(|_| DebugInfo::none(&image)).into(),
            image,
            volatile: OnceLock::new(),
            handles: OnceLock::new(),
            warnings: warning.into_iter().collect(),
        };
        binary.find_small_constants();
        binary
    }

    /// The name that messages use.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What the user should know about the file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn error(&self, cause: impl Into<String>) -> InputError {
        InputError { file: self.file.clone(), cause: cause.into() }
    }

    pub fn place(&self, address: u64) -> Place {
        let by_symbol =
            self.image.symbols.at(address).map(|symbol| elf::demangle(&symbol.name, false));
        let function = by_symbol.or_else(|| self.debug.function_at(address)?.name());
        Place { address, function, source: self.debug.lines.at(address).cloned() }
    }

    /// Where the variables keep pointers to devices.
    pub fn handles(&self) -> &Handles {
        self.handles.get_or_init(|| Handles::of_statics(&self.debug))
    }

    /// The `volatile` parts of the variables with static storage, those of other files included.
    pub fn volatile_parts(&self) -> &[Referent] {
        self.volatile.get_or_init(|| {
            let by_symbol = |variable: &Entry| {
                let symbol = self.image.symbols.named(&variable.symbol_name()?)?;
                let is_thread_local = symbol.kind == SymbolKind::ThreadLocal;
                Some(if is_thread_local { Home::Thread } else { Home::Address }(symbol.address))
            };
            let placed = self.debug.statics().map(|(home, variable)| (Some(home), variable));
            let mut found = Vec::new();
            for (home, variable) in
                placed.chain(self.debug.unplaced_variables().map(|it| (None, it)))
            {
                for part in self.debug.volatile_parts(&variable.declared_type()) {
                    let home = match home.or_else(|| by_symbol(&variable)) {
                        Some(Home::Address(at)) => Home::Address(at.wrapping_add(part.start)),
                        Some(Home::Thread(at)) => Home::Thread(at.wrapping_add(part.start)),
                        None => break,
                    };
                    // An array of another file may have no length here.
                    let size =
                        if part.is_empty() { elf::IMPORT_SIZE } else { part.end - part.start };
                    let is_flexible = part.is_empty() && part.start > 0;
                    found.extend((!is_flexible).then_some(Referent { home, size }));
                }
            }
            found
        })
    }

    /// Whether DWARF knows every variable: all units list theirs, and no code is from elsewhere.
    fn is_fully_described(&self) -> bool {
        /// The bytes of `nop`, `c.nop` and zeros, with which functions are aligned.
        const PADDING: [u8; 3] = [0x13, 0x01, 0];
        let rest = self.image.code.clone().without(self.debug.function_ranges());
        let mut undescribed = rest.ranges().flatten();
        self.image.symbols.functions().next().is_some()
            && self.debug.lists_variables()
            && undescribed.all(|address| PADDING.contains(&self.image.byte(address)))
    }

    /// Small constants lie among the variables in the writable `.sdata`. Literals have no symbol,
    /// which tells them from variables as long as local symbols were kept.
    fn find_small_constants(&mut self) {
        let knows_variables = self.image.keeps_local_symbols || self.is_fully_described();
        let Image { symbols, small_data, constant, .. } = &mut self.image;
        for section in small_data.ranges() {
            let objects = symbols.iter().filter(|symbol| {
                symbol.kind != SymbolKind::ThreadLocal && section.contains(&symbol.address)
            });
            let mut literals: RangeSet =
                knows_variables.then(|| section.clone()).into_iter().collect();
            // A label without a size may be a variable of any size.
            for object in objects
                .filter(|symbol| symbol.size > 0 || !LINKER_LABELS.contains(&&symbol.name[..]))
            {
                literals.remove(if object.size > 0 {
                    object.range()
                } else {
                    object.address..section.end
                });
            }
            constant.extend(literals.ranges());
        }
        for (home, variable) in self.debug.statics().filter(|_| !small_data.is_empty()) {
            if let Home::Address(address) = home
                && small_data.contains(address)
            {
                let range = extent(address, variable.declared_type().size);
                let mark =
                    if variable.is_constant_object() { RangeSet::insert } else { RangeSet::remove };
                mark(constant, range);
            }
        }
    }
}

/// The value of `gp`: by its symbol, or else by the start-up code that sets it.
fn global_pointer(image: &Image) -> Option<u64> {
    /// The opcode and the low bit of the register in the first byte of `auipc gp`.
    const FIRST_BYTE: u8 = 0x97;
    const GP: Register = Register::GP;
    let set_at = |address: u64| {
        let instruction = |offset| image.instruction_at(address + offset);
        match (instruction(0)?, instruction(4)?) {
            (
                Instruction::Auipc { rd: GP, offset },
                Instruction::Compute {
                    alu: Alu::Add,
                    rd: GP,
                    rs1: GP,
                    operand: Operand::Immediate(low),
                    ..
                },
            ) => Some(image.beside(address, offset + low)),
            _ => None,
        }
    };
    let by_symbol = image.symbols.named("__global_pointer$").map(|symbol| symbol.address);
    by_symbol.or_else(|| {
        let stored =
            image.segments.iter().flat_map(|segment| (segment.address..).zip(&segment.bytes));
        stored.filter(|&(_, &byte)| byte == FIRST_BYTE).find_map(|(address, _)| set_at(address))
    })
}
