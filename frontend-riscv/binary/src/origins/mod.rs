//! Which objects the addresses in a function are meant for, by symbols and DWARF.
//!
//! In machine code `sp + k` names no object, and an optimiser reaches several variables from one
//! base, or moves a base off its array. So an address is given to an object only where the source
//! must have meant that one:
//!
//! - A constant that is passed, returned or stored is a pointer of the source.
//! - An access by an index or in a loop belongs to the array at which its constant part starts.

mod constants;
mod pointers;
mod types;
mod volatility;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Binary;
use crate::cfg::start_up_code;
use crate::dwarf::{Shape, Type};
use crate::elf::{Symbol, SymbolKind};
use crate::isa::{Instruction, Register};
use crate::ranges::extent;
pub use constants::Base;
use constants::{Content, Registers};
pub use pointers::{FarSum, far_sums, pointer_calls};
pub use volatility::{Volatility, volatile_accesses};

/// Where the top of a frame is taken to be while its objects are looked up.
const TOP: u64 = 1 << 40;
/// Parts of the names of labels that only start-up code walks between.
const START_UP_LABELS: [&str; 4] = ["data", "bss", "tls", "global_pointer"];

/// What one function does with addresses.
#[derive(Default)]
pub struct Origins {
    sites: FxHashMap<u64, Vec<Origin>>,
    /// The instructions that leave a frame whose objects were given out.
    pub exits: FxHashMap<u64, Top>,
}

/// The top of the frame lies so far above a register.
#[derive(Clone, Copy)]
pub struct Top(pub Register, pub i64);

pub struct Origin {
    pub role: Role,
    /// `None` if the address is the function's own, but of no object that is known.
    pub object: Option<Extent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The address of a load or a store.
    Address,
    Stored,
    /// An argument or a result.
    Passed(Register),
}

pub struct Extent {
    pub base: Base,
    pub top: Option<Top>,
    /// From the base.
    pub start: i64,
    pub size: u64,
    /// The same for the register, if it is constant.
    pub pointer: Option<i64>,
}

/// A variable, by its addresses or its offsets.
struct Variable {
    range: Range<u64>,
    of: Option<Type>,
}

/// One instruction, with what the registers hold before it.
struct Site<'a> {
    binary: &'a Binary,
    pc: u64,
    registers: &'a Registers,
    runs_start_up: bool,
    /// LLVM folds the constant of `a[i - 6]` into the base, which may then be the start of another array.
    moves_bases: bool,
}

impl Origins {
    /// With `runs_start_up`, the code may be that which fills `.data` and clears `.bss`.
    pub fn of(binary: &Binary, function: &Symbol, runs_start_up: bool) -> Self {
        let mut found = Self::default();
        let described = binary.debug.function_at(function.address);
        let moves_bases = described.is_some_and(|it| it.is_optimised_by_llvm());
        let code = constants::propagate(binary, function);
        let runs_start_up = runs_start_up
            && knows_two_labels(binary, code.iter().map(|it| &it.2))
            && start_up_code(&binary.image).is_none_or(|it| it.contains(&function.address));
        for (pc, instruction, registers) in &code {
            let site = Site { binary, pc: *pc, registers, runs_start_up, moves_bases };
            let leaves = match *instruction {
                Instruction::Jal { rd: Register::ZERO, offset } => {
                    !function.range().contains(&binary.image.beside(*pc, offset))
                }
                Instruction::Jalr { rd: Register::ZERO, .. } => {
                    registers[Register::SP.index()] == Content::Exact(Base::Frame, 0)
                }
                other => other.is_return() || other == Instruction::Mret,
            };
            let origins = match *instruction {
                Instruction::Load { base, offset, .. } => Vec::from_iter(site.access(base, offset)),
                Instruction::Store { source, base, offset, .. } => site
                    .access(base, offset)
                    .into_iter()
                    .chain(site.stored(source, base, offset))
                    .collect(),
                _ if leaves || instruction.is_call() => (0..8)
                    .map(Register::argument)
                    .filter_map(|register| site.pointer(Role::Passed(register), register))
                    .collect(),
                _ => Vec::new(),
            };
            found.sites.extend((!origins.is_empty()).then_some((*pc, origins)));
            found.exits.extend(site.top().filter(|_| leaves).map(|top| (*pc, top)));
        }
        let mut objects = found.sites.values().flatten().filter_map(|it| it.object.as_ref());
        if !objects.any(|object| object.base == Base::Frame) {
            found.exits.clear();
        }
        found
    }

    pub fn at(&self, pc: u64) -> &[Origin] {
        self.sites.get(&pc).map_or(&[], Vec::as_slice)
    }
}

/// Whether a function with these `states` could walk from one label of the linker's to another.
fn knows_two_labels<'a>(binary: &Binary, states: impl Iterator<Item = &'a Registers>) -> bool {
    let image = &binary.image;
    let constants = states.flatten().filter_map(|content| match *content {
        Content::Exact(Base::Zero, value) if value != 0 => Some(image.beside(0, value)),
        _ => None,
    });
    let is_label = |&address: &u64| {
        binary.global_pointer != Some(address)
            && image.symbols.starting_at(address).any(|it| it.kind == SymbolKind::Label)
    };
    BTreeSet::from_iter(constants).into_iter().filter(is_label).count() >= 2
}

/// The object that a pointer of the source with this `address` belongs to.
pub fn static_object(binary: &Binary, address: u64, runs_start_up: bool) -> Option<Range<u64>> {
    let registers = &[Content::Unknown(0); _];
    Site { binary, pc: 0, registers, runs_start_up, moves_bases: false }.object(Base::Zero, address)
}

impl Site<'_> {
    fn top(&self) -> Option<Top> {
        [Register::SP, Register::FP].into_iter().find_map(|it| match self.registers[it.index()] {
            Content::Exact(Base::Frame, offset) => Some(Top(it, offset.wrapping_neg())),
            _ => None,
        })
    }

    fn access(&self, register: Register, offset: i64) -> Option<Origin> {
        let object = match self.registers[register.index()] {
            Content::Unknown(_) => return None,
            Content::Exact(..) if register == Register::SP => return None,
            Content::Exact(..) => None,
            Content::Varying { is_indexed: true, .. } if self.moves_bases => None,
            Content::Varying { base, offset: constant, is_indexed, .. } => {
                let address = self.address(base, constant.wrapping_add(offset));
                let array = self.variable(base, address).filter(|Variable { range, of }| {
                    of.as_ref().map_or(address == range.start, |of| {
                        self.is_near_array_start(of, address - range.start)
                    })
                });
                // An index counts from the start of an array, but a loop may walk back from an end.
                let first = array.as_ref().filter(|_| is_indexed).map_or(0, |it| it.range.start);
                let object = array.and_then(|_| self.object(base, address));
                object.and_then(|it| self.extent(base, first.max(it.start)..it.end, None))
            }
        };
        Some(Origin { role: Role::Address, object })
    }

    /// What goes to a slot of the frame that is no variable is only spilled.
    fn stored(&self, source: Register, target: Register, offset: i64) -> Option<Origin> {
        let origin = self.pointer(Role::Stored, Some(source).filter(|it| !it.is_float())?)?;
        let Content::Exact(Base::Frame, slot) = self.registers[target.index()] else {
            return Some(origin);
        };
        let slot = self.address(Base::Frame, slot.wrapping_add(offset));
        let object = origin.object.filter(|_| self.variable(Base::Frame, slot).is_some());
        Some(Origin { object, ..origin })
    }

    fn pointer(&self, role: Role, register: Register) -> Option<Origin> {
        let object = match self.registers[register.index()] {
            Content::Unknown(_) => return None,
            Content::Exact(base, at) => self
                .object(base, self.address(base, at))
                .and_then(|it| self.extent(base, it, Some(at))),
            Content::Varying { .. } => self.access(register, 0)?.object,
        };
        Some(Origin { role, object })
    }

    fn address(&self, base: Base, offset: i64) -> u64 {
        match base {
            Base::Frame => TOP.wrapping_add_signed(offset),
            _ => self.binary.image.beside(0, offset),
        }
    }

    fn extent(
        &self,
        base: Base,
        Range { start, end }: Range<u64>,
        pointer: Option<i64>,
    ) -> Option<Extent> {
        let top = if base == Base::Frame { Some(self.top()?) } else { None };
        let offset = start.wrapping_sub(self.address(base, 0)) as i64;
        Some(Extent { base, top, start: offset, size: end - start, pointer })
    }

    /// The start of one variable may as well be the end of that before it, so both count as one.
    fn object(&self, base: Base, address: u64) -> Option<Range<u64>> {
        let Range { start, end } = self.variable(base, address)?.range;
        let before = self.variable(base, address.wrapping_sub(1));
        // A walk from a label of the linker's goes over many objects.
        let is_label = |symbol: &Symbol| {
            let name = symbol.name.to_lowercase();
            symbol.kind == SymbolKind::Label
                && (self.runs_start_up || !START_UP_LABELS.iter().any(|it| name.contains(it)))
        };
        let has_label =
            base == Base::Zero && self.binary.image.symbols.starting_at(address).any(is_label);
        (!has_label).then(|| before.map_or(start, |it| it.range.start.min(start))..end)
    }

    fn variable(&self, base: Base, address: u64) -> Option<Variable> {
        let Binary { image, debug, .. } = self.binary;
        match base {
            Base::Zero => {
                let range = image
                    .symbols
                    .object_at(address)
                    .filter(|it| !it.is_table_of_distances())?
                    .range();
                Some(Variable {
                    of: debug.static_at(range.start).map(|it| it.declared_type()),
                    range,
                })
            }
            Base::Thread => {
                let variables =
                    image.symbols.iter().filter(|it| it.kind == SymbolKind::ThreadLocal);
                let range = variables.map(Symbol::range).find(|it| it.contains(&address))?;
                Some(Variable { range, of: None })
            }
            Base::Frame => self.local(address),
        }
    }

    /// Variables of different blocks may share a place, and code may move between the blocks.
    fn local(&self, address: u64) -> Option<Variable> {
        let (debug, pc) = (&self.binary.debug, self.pc);
        let sp = match self.registers[Register::SP.index()] {
            Content::Exact(Base::Frame, offset) => self.address(Base::Frame, offset),
            _ => 0,
        };
        let function = debug.function_at(pc)?;
        let holder = |entry: crate::dwarf::Entry| {
            let start = entry.stack_address(&function, pc, sp, TOP).filter(|&it| it <= address)?;
            let of = entry.declared_type();
            let range = extent(start, of.size);
            range.contains(&address).then_some(Variable { range, of: Some(of) })
        };
        let in_scope =
            debug.activations(pc).into_iter().flat_map(|it| it.variables).find_map(holder)?;
        Some(function.local_variables().into_iter().filter_map(holder).fold(in_scope, |all, it| {
            let range = all.range.start.min(it.range.start)..all.range.end.max(it.range.end);
            Variable { of: all.of.filter(|_| range == all.range), range }
        }))
    }

    /// Whether `offset` lies in the first element of an array of several, at any depth.
    fn is_near_array_start(&self, of: &Type, offset: u64) -> bool {
        let mut pending = vec![(of.clone(), offset)];
        // The limit ends a record that holds itself, in a damaged file.
        for _ in 0..u8::MAX {
            let Some((of, offset)) = pending.pop() else { break };
            match of.shape {
                Shape::Array(element) if offset < element.size && element.size < of.size => {
                    return true;
                }
                Shape::Record(record) => {
                    pending.extend(self.binary.debug.members(record).into_iter().filter_map(
                        |it| {
                            let offset = offset.checked_sub(it.first_bit / 8)?;
                            (offset < it.of.size).then_some((it.of, offset))
                        },
                    ));
                }
                _ => {}
            }
        }
        offset == 0
    }
}
