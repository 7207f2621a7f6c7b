//! Where a variable is at an address: location lists and the expressions in them.

use std::ops::Range;

use gimli::{EvaluationResult, Expression, Location, Operation, Piece, Reader as _, Value};

use super::{Entry, Reader};
use crate::elf::Home;
use crate::isa::Register;
use crate::ranges::extent;

/// How many operations an expression may run. It ends loops in damaged files.
const MAX_OPERATIONS: u32 = 1000;

/// The state of one call.
pub struct Frame<'a> {
    /// The function that was called, not one that is inlined into it.
    pub function: &'a Entry<'a>,
    pub pc: u64,
    pub registers: &'a [u64; Register::COUNT],
    /// The registers when the function was entered.
    pub at_entry: &'a [u64; Register::COUNT],
    pub memory: &'a dyn Fn(u64) -> Option<u8>,
}

impl Entry<'_> {
    /// The expression that an attribute has at `pc`.
    fn expression(&self, name: gimli::DwAt, pc: u64) -> Option<Expression<Reader>> {
        let attribute = self.own(name)?;
        attribute.exprloc_value().or_else(|| {
            let mut list = self.unit().attr_locations(attribute).ok()??;
            let mut entries = std::iter::from_fn(|| list.next().ok()?);
            Some(entries.find(|entry| (entry.range.begin..entry.range.end).contains(&pc))?.data)
        })
    }

    /// The first few operations of an expression.
    fn operations(&self, expression: Expression<Reader>) -> Vec<Operation<Reader>> {
        let mut operations = expression.operations(self.unit().encoding());
        std::iter::from_fn(|| operations.next().ok()?).take(3).collect()
    }

    pub(super) fn home(&self) -> Option<Home> {
        match self.operations(self.own(gimli::DW_AT_location)?.exprloc_value()?)[..] {
            [Operation::Address { address }] => Some(Home::Address(address)),
            [Operation::AddressIndex { index }] => {
                self.unit().address(index).ok().map(Home::Address)
            }
            [Operation::UnsignedConstant { value }, Operation::TLS] => Some(Home::Thread(value)),
            _ => None,
        }
    }

    /// The address of each part of a static variable that the optimiser has split, with its bytes.
    pub fn parts(&self) -> Vec<(u64, Range<u64>)> {
        let Some(expression) = self.own(gimli::DW_AT_location).and_then(|it| it.exprloc_value())
        else {
            return Vec::new();
        };
        let mut operations = expression.operations(self.unit().encoding());
        let (mut parts, mut start, mut place) = (Vec::new(), 0_u64, Vec::new());
        while let Ok(Some(operation)) = operations.next() {
            let Operation::Piece { size_in_bits, .. } = operation else {
                place.push(operation);
                continue;
            };
            let bytes = extent(start, size_in_bits / 8);
            start = bytes.end;
            if let [Operation::Address { address }] = std::mem::take(&mut place)[..] {
                parts.push((address, bytes));
            }
        }
        parts
    }

    /// The register that holds all of a variable at `pc`.
    pub fn register_at(&self, pc: u64) -> Option<Register> {
        match self.operations(self.expression(gimli::DW_AT_location, pc)?)[..] {
            [Operation::Register { register }] => known_register(register),
            _ => None,
        }
    }

    /// The registers that hold a variable or pieces of it at `pc`.
    pub fn registers(&self, pc: u64) -> Vec<Register> {
        let operations = self.expression(gimli::DW_AT_location, pc).map(|it| self.operations(it));
        let register = |operation| match operation {
            Operation::Register { register } => known_register(register),
            _ => None,
        };
        operations.into_iter().flatten().filter_map(register).collect()
    }

    /// The address of a variable in a stack frame of `function` that lies from `sp` up to `top`.
    pub fn stack_address(&self, function: &Entry, pc: u64, sp: u64, top: u64) -> Option<u64> {
        let [Operation::FrameOffset { offset }] =
            self.operations(self.expression(gimli::DW_AT_location, pc)?)[..]
        else {
            return None;
        };
        let base = function.operations(function.expression(gimli::DW_AT_frame_base, pc)?);
        let is_sp =
            matches!(base[..], [Operation::Register { register }] if register == gimli::RiscV::SP);
        Some(if is_sp { sp } else { top }.wrapping_add_signed(offset))
    }

    /// The same if it is given by `sp` itself, as LLVM does for a scalar whose address is taken.
    pub fn address_by_sp(&self, pc: u64, sp: u64) -> Option<u64> {
        match self.operations(self.expression(gimli::DW_AT_location, pc)?)[..] {
            [Operation::RegisterOffset { register: gimli::RiscV::SP, offset, .. }] => {
                Some(sp.wrapping_add_signed(offset))
            }
            _ => None,
        }
    }

    /// The address of a variable that lies in memory.
    pub fn address(&self, frame: &Frame) -> Option<u64> {
        let expression = self.expression(gimli::DW_AT_location, frame.pc)?;
        let Location::Address { address } =
            self.evaluate(expression, frame, true)?.first()?.location
        else {
            return None;
        };
        Some(address)
    }

    /// The first `size` bytes of a variable. A byte that the compiler has dropped is `None`.
    pub fn bytes(&self, frame: &Frame, size: usize) -> Option<Vec<Option<u8>>> {
        let spread = |number: u64| number.to_le_bytes().map(Some).to_vec();
        let Some(expression) = self.expression(gimli::DW_AT_location, frame.pc) else {
            return Some(spread(self.constant()?).get(..size)?.to_vec());
        };
        let mut bytes = Vec::new();
        for piece in self.evaluate(expression, frame, true)? {
            let length = piece.size_in_bits.map_or(size, |bits| size.min(bits as usize / 8));
            let mut part = match piece.location {
                _ if piece.size_in_bits.is_some_and(|bits| !bits.is_multiple_of(8)) => break,
                Location::Register { register } => {
                    read_register(frame.registers, register).map(spread).unwrap_or_default()
                }
                Location::Address { address } => {
                    (0..length as u64).map(|at| (frame.memory)(address.wrapping_add(at))).collect()
                }
                Location::Value { value } => value.to_u64(u64::MAX).map(spread).unwrap_or_default(),
                Location::Bytes { value } => {
                    value.to_slice().ok()?.iter().copied().map(Some).collect()
                }
                _ => Vec::new(),
            };
            part.resize(length, None);
            bytes.extend(part);
        }
        bytes.resize(size, None);
        bytes.iter().any(Option::is_some).then_some(bytes)
    }

    /// With `may_nest`, the expression may refer to the frame base or to values at entry.
    fn evaluate(
        &self,
        expression: Expression<Reader>,
        frame: &Frame,
        may_nest: bool,
    ) -> Option<Vec<Piece<Reader>>> {
        let encoding = self.unit().encoding();
        let mut evaluation = expression.evaluation(encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        let mut state = evaluation.evaluate().ok()?;
        loop {
            state = match state {
                EvaluationResult::Complete => return Some(evaluation.result()),
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let mut bytes =
                        (0..size.into()).rev().map(|at| (frame.memory)(address.wrapping_add(at)));
                    let number =
                        bytes.try_fold(0, |number, byte| Some(number << 8 | u64::from(byte?)))?;
                    evaluation.resume_with_memory(Value::Generic(number))
                }
                EvaluationResult::RequiresRegister { register, base_type } if base_type.0 == 0 => {
                    evaluation.resume_with_register(Value::Generic(read_register(
                        frame.registers,
                        register,
                    )?))
                }
                EvaluationResult::RequiresFrameBase if may_nest => {
                    let base = frame.function.expression(gimli::DW_AT_frame_base, frame.pc)?;
                    evaluation.resume_with_frame_base(self.evaluate_number(base, frame)?)
                }
                EvaluationResult::RequiresEntryValue(inner) if may_nest => {
                    let number = self
                        .evaluate_number(inner, &Frame { registers: frame.at_entry, ..*frame })?;
                    evaluation.resume_with_entry_value(Value::Generic(number))
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(frame.at_entry[Register::SP.index()])
                }
                EvaluationResult::RequiresTls(offset) => evaluation
                    .resume_with_tls(frame.registers[Register::TP.index()].wrapping_add(offset)),
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address)
                }
                EvaluationResult::RequiresIndexedAddress { index, .. } => {
                    evaluation.resume_with_indexed_address(self.unit().address(index).ok()?)
                }
                _ => return None,
            }
            .ok()?;
        }
    }

    fn evaluate_number(&self, expression: Expression<Reader>, frame: &Frame) -> Option<u64> {
        match self.evaluate(expression, frame, false)?.first()?.location {
            Location::Register { register } => read_register(frame.registers, register),
            Location::Address { address } => Some(address),
            Location::Value { value } => value.to_u64(u64::MAX).ok(),
            _ => None,
        }
    }
}

fn read_register(registers: &[u64; Register::COUNT], register: gimli::Register) -> Option<u64> {
    Some(registers[known_register(register)?.index()])
}

/// DWARF numbers the floating-point registers on from the integer ones.
fn known_register(gimli::Register(number): gimli::Register) -> Option<Register> {
    let float = || Register::numbered((number - gimli::RiscV::F0.0).into()).map(Register::float);
    Register::numbered(number.into()).or_else(float)
}
