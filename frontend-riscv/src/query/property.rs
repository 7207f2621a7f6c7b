//! What a question looks for, with its names resolved.

use binary::abi::{Signature, Slot};
use binary::dwarf::Shape;
use binary::isa::Register;
use binary::ranges::RangeSet;
use btor2::word::mask;

use super::{Layout, Side, reserve};
use crate::Error;
use crate::environment::{InnerPointers, Map, Process};
use crate::expression::{Compiler, Expression, negation, parse_register};
use crate::question::{Goal, Question};

pub enum Property {
    At(RangeSet),
    AtReturn(Expression),
    AtAnyStep(Expression),
    Difference(Compared),
    Failure(Box<Process>),
}

/// What two functions must agree on, beside whether they return.
pub struct Compared {
    /// Each register with the bits that count.
    pub registers: Vec<(Register, u64)>,
    /// Whether they may hold an address.
    pub may_be_address: bool,
    /// Each byte of a result in memory, by its distance from `sp`, with the bits that count.
    pub result_bytes: Vec<(u64, u8)>,
    pub memory: bool,
    /// One of the `registers` that may as well hold no part of the result.
    pub unsure: Option<Register>,
    /// Whether the proof is to stand for a call. What that leaves counts as the caller's, so it
    /// must leave no address that the caller's pointers cannot have.
    pub is_premise: bool,
}

impl Property {
    /// A whole program also gets room for its runtime, which `layout` and `taken` are told of.
    pub(super) fn new(
        question: &Question,
        sides: &[Side],
        compiler: &mut Compiler,
        layout: &mut Layout,
        taken: &mut RangeSet,
    ) -> Result<Self, Error> {
        let program = question.program;
        Ok(match question.goal {
            Goal::Reach(target) => Self::At(program.target_addresses(target)?),
            Goal::Violate(condition) => {
                Self::AtReturn(negation(compiler.condition(condition, true)?))
            }
            Goal::Satisfy(condition) => Self::AtReturn(compiler.condition(condition, true)?),
            Goal::Break(condition) => {
                Self::AtAnyStep(negation(compiler.condition(condition, false)?))
            }
            Goal::Differ { register, .. } => {
                Self::Difference(Compared::new(sides, register.as_deref())?)
            }
            Goal::Refine(_) => Self::Difference(Compared::new(sides, None)?),
            Goal::Fail(scenario) => {
                let (wish, size) = Map::room(program.image.xlen);
                let map = Map::new(program.image.xlen, reserve(taken, program, wish, size)?);
                layout.cleared = map.cleared.clone();
                let mut process = Process::new(
                    program,
                    program.runtime.clone(),
                    scenario,
                    layout.stack.clone(),
                    layout.thread_pointer,
                    map,
                )?;
                process.validate(program, sides[0].signature.as_ref())?;
                if let Some(signature) =
                    sides[0].signature.as_ref().filter(|_| !process.runtime.is_whole)
                {
                    process.inner_pointers = InnerPointers::new(&program.debug, signature, |it| {
                        scenario.pointee_size(it)
                    });
                }
                Self::Failure(process.into())
            }
        })
    }
}

impl Compared {
    pub(super) fn new(sides: &[Side], register: Option<&str>) -> Result<Self, Error> {
        let program = &sides[0].program;
        let signatures = || sides.iter().filter_map(|side| side.signature.as_ref());
        let xlen = program.image.xlen;
        let part = |register| {
            (
                register,
                signatures().fold(0, |bits, signature| bits | signature.result_bits(register)),
            )
        };
        let mut registers = match register {
            Some(name) => {
                let register = parse_register(name).map_err(|cause| program.error(cause))?;
                vec![(register, mask(register.width(xlen)))]
            }
            None if signatures().next().is_none() => vec![(Register::A0, mask(xlen))],
            None => [Register::A0, Register::argument(1), Register::FA0, Register::FA1]
                .map(part)
                .into_iter()
                .filter(|&(_, bits)| bits != 0)
                .collect(),
        };
        let is_undescribed = register.is_none() && signatures().next().is_none();
        let unsure =
            (is_undescribed && sides.iter().any(Side::has_wide_result)).then_some(Register::A1);
        registers.extend(unsure.map(|register| (register, mask(xlen))));
        let in_memory = sides[0]
            .signature
            .iter()
            .filter(|signature| signature.returns_in_memory && register.is_none());
        let result_bytes = in_memory.flat_map(|signature| {
            let distances =
                signature.copy(Slot::Register(Register::A0)).into_iter().flat_map(|start| start..);
            distances.zip(signature.result_mask.iter().copied())
        });
        let is_number = |signature: &Signature| {
            matches!(signature.result.shape, Shape::Integer { .. } | Shape::Float)
        };
        let may_be_address = !signatures().any(is_number);
        Ok(Self {
            registers,
            result_bytes: result_bytes.collect(),
            may_be_address,
            memory: register.is_none(),
            unsure,
            is_premise: false,
        })
    }
}
