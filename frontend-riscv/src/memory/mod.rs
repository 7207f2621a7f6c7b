//! Which addresses a run may use. There are two models, and the instructions see only
//! [`MemoryModel`].
//!
//! | Question | Model | An access |
//! | --- | --- | --- |
//! | About a function | `caller` | is assumed to be one that a sane caller allows |
//! | About a whole program | `bounds` | is checked against red zones, heap slots and symbols |

pub mod bounds;
pub mod caller;
pub mod imports;
pub mod tags;

use binary::isa::Register;

use crate::machine::{Cpu, Value};
use crate::query::Query;

/// What memory makes of an instruction. Each method may stop the run.
pub trait MemoryModel {
    fn load(&self, cpu: &mut Cpu, address: Value, size: u32) -> Value;

    fn store(&self, cpu: &mut Cpu, address: Value, value: Value);

    /// Comes before the load or the store of an instruction, but not of an expression.
    fn prepare_access(&self, _cpu: &mut Cpu, _address: Value, _size: u32) {}

    /// The value that `sp` takes when it is set to this one.
    fn move_stack(&self, cpu: &mut Cpu, sp: Value) -> Value;

    /// Looks at an indirect jump.
    fn check_jump(&self, cpu: &mut Cpu, target: Value);

    /// Looks at an `add`, which may index an array. The instruction at `next` follows it.
    fn check_sum(&self, _cpu: &mut Cpu, _sum: Register, _operands: [Register; 2], _next: u64) {}
}

pub fn model(query: &Query) -> &'static dyn MemoryModel {
    if query.process().is_some() { &bounds::ObjectBounds } else { &caller::CallerPointers }
}
