//! What a call passes and gets back, in terms of registers and the stack.

use std::collections::BTreeMap;

use binary::abi::{Signature, Slot};
use binary::dwarf::{Shape, Type};
use binary::isa::Register;
use btor2::word::{little_endian, mask};

pub const RESULT_REGISTERS: [Register; 4] =
    [Register::A0, Register::A1, Register::FA0, Register::FA1];

/// No prototype describes a call of these. Compilers know them by name too.
pub const RETURNING_TWICE: [&str; 8] =
    ["setjmp", "_setjmp", "__setjmp", "sigsetjmp", "__sigsetjmp", "savectx", "vfork", "getcontext"];

/// How many bytes of a local a function without code is seen to read and write.
pub const MAX_POINTEE: u64 = 32;

#[derive(Clone, PartialEq, Eq)]
pub struct Prototype {
    pub arguments: Vec<Argument>,
    pub result: Returned,
    pub never_returns: bool,
    pub promise: Promise,
}

/// An argument, or the part of one that a slot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Argument {
    pub slot: Slot,
    /// The bits that the callee may look at.
    pub bits: u64,
    /// Whether none of those is padding.
    pub is_defined: bool,
    pub may_be_address: bool,
    /// Present if it is the address of a local variable or, by DWARF, may be one.
    pub local: Option<Pointee>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointee {
    pub size: u64,
    pub is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returned {
    Nothing,
    /// It is extended to all of `a0`. A `bool` has one bit.
    Integer {
        bits: u32,
        is_signed: bool,
    },
    /// It is boxed in `fa0`.
    Float {
        bits: u32,
    },
    /// These bits of each of the [`RESULT_REGISTERS`].
    Bits([u64; RESULT_REGISTERS.len()]),
}

/// What a declaration tells the optimiser, from the weakest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    None,
    /// The result is null or a new object.
    Fresh,
    /// Such as that the result is not null.
    Other,
    /// It writes no memory.
    Pure,
}

/// A function of another file.
#[derive(Clone)]
pub struct Outside {
    /// Absent for a call through a pointer.
    pub name: Option<String>,
    pub prototype: Prototype,
}

/// The calls in a source: by their callee, which an indirect one lacks, and each with its line.
#[derive(Default)]
pub struct CallSites(pub BTreeMap<Option<String>, Vec<(u64, Prototype)>>);

impl CallSites {
    pub fn of(&self, callee: Option<&str>) -> impl Iterator<Item = &(u64, Prototype)> + Clone {
        self.0.get(&callee.map(String::from)).into_iter().flatten()
    }

    /// One that covers each call of `callee`.
    pub fn widest(&self, callee: Option<&str>) -> Option<Prototype> {
        self.of(callee).map(|(_, it)| it.clone()).reduce(Prototype::union)
    }

    /// The same for the calls in one `line`.
    pub fn at(&self, callee: Option<&str>, line: u64) -> Option<Prototype> {
        let sites = self.of(callee).filter(|(other, _)| *other == line);
        sites.map(|(_, it)| it.clone()).reduce(Prototype::union)
    }

    /// What all calls of `callee` have in common.
    pub fn narrowest(&self, callee: Option<&str>) -> Option<Prototype> {
        self.of(callee).map(|(_, it)| it.clone()).reduce(Prototype::intersection)
    }
}

impl Pointee {
    fn of(pointer: &Type) -> Option<Self> {
        let Shape::Pointer(target) = &pointer.shape else { return None };
        let size = match target.shape {
            Shape::Function(_) => return None,
            Shape::Record(_) if target.size > 0 => target.size,
            // It may be the first of several.
            _ => MAX_POINTEE,
        };
        Some(Self { size, is_writable: !target.is_constant })
    }
}

impl Returned {
    pub const ANY: Self = Self::Bits([u64::MAX; _]);

    /// A caller that expects nothing can do with anything.
    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            _ if self == other => self,
            _ => Self::ANY,
        }
    }
}

impl Prototype {
    /// `None` unless the `signature` has all its arguments and its result in slots.
    pub fn of(signature: &Signature, never_returns: bool, xlen: u32) -> Option<Self> {
        let Signature { parameters, result, copies, returns_in_memory, .. } = signature;
        if parameters.iter().any(|it| it.pieces.is_empty())
            || !copies.is_empty()
            || *returns_in_memory
        {
            return None;
        }
        let arguments = parameters.iter().flat_map(|parameter| {
            parameter.pieces.iter().map(|piece| {
                let is_extended = parameter.of.is_scalar()
                    && parameter.of.shape != Shape::Float
                    && matches!(piece.slot, Slot::Register(_));
                Argument {
                    slot: piece.slot,
                    bits: if is_extended {
                        mask(xlen)
                    } else {
                        little_endian(piece.bytes.clone().map(|_| u8::MAX))
                    },
                    is_defined: parameter.of.is_scalar() || parameter.of.format().is_some(),
                    may_be_address: parameter.of.may_hold_address(),
                    local: Pointee::of(&parameter.of),
                }
            })
        });
        let bits = RESULT_REGISTERS.map(|register| signature.result_bits(register));
        let result = match result.shape {
            _ if bits == [0; _] => Returned::Nothing,
            Shape::Float if signature.result_bits(Register::FA0) != 0 => {
                Returned::Float { bits: result.bits() }
            }
            Shape::Boolean => Returned::Integer { bits: 1, is_signed: false },
            Shape::Integer { .. } if result.bits() <= xlen => {
                Returned::Integer { bits: result.bits(), is_signed: result.is_signed() }
            }
            _ => Returned::Bits(bits),
        };
        Some(Self { arguments: arguments.collect(), result, never_returns, promise: Promise::None })
    }

    pub fn argument(&self, slot: Slot) -> Option<&Argument> {
        self.arguments.iter().find(|it| it.slot == slot)
    }

    fn union(mut self, other: Self) -> Self {
        for argument in other.arguments {
            match self.arguments.iter_mut().find(|it| it.slot == argument.slot) {
                Some(own) => {
                    own.bits |= argument.bits;
                    own.may_be_address |= argument.may_be_address;
                }
                None => self.arguments.push(argument),
            }
        }
        Self {
            result: self.result.union(other.result),
            never_returns: self.never_returns && other.never_returns,
            promise: self.promise.min(other.promise),
            ..self
        }
    }

    fn intersection(self, other: Self) -> Self {
        let shared = |own: &Argument| {
            let theirs = other.argument(own.slot)?;
            let local = match (own.local, theirs.local) {
                (Some(a), Some(b)) => Some(Pointee {
                    size: a.size.min(b.size),
                    is_writable: a.is_writable && b.is_writable,
                }),
                (a, b) => a.or(b).map(|it| Pointee { is_writable: false, ..it }),
            };
            Some(Argument {
                bits: own.bits & theirs.bits,
                is_defined: own.is_defined && theirs.is_defined,
                may_be_address: own.may_be_address || theirs.may_be_address,
                local,
                ..*own
            })
        };
        Self {
            arguments: self.arguments.iter().filter_map(shared).collect(),
            result: self.result.union(other.result),
            never_returns: self.never_returns && other.never_returns,
            promise: self.promise.max(other.promise),
        }
    }
}
