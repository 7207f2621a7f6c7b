//! Which addresses a run may use, and what it finds there.
//!
//! Every question has the same values: `tags` gives each its provenance and its object, `origins`
//! says where objects start, and `devices` what reads as anything. Questions differ in what they
//! make of an access, which the instructions see as a [`MemoryModel`].
//!
//! | Question | Model | An access |
//! | --- | --- | --- |
//! | About a function | `caller` | is assumed to be one that a sane caller allows |
//! | About a whole program | `objects` | has to stay in the live object of its pointer |

pub mod caller;
pub mod devices;
pub mod exposure;
pub mod frames;
pub mod imports;
pub mod objects;
pub mod origins;
pub mod tags;
pub mod unset;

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
}

pub fn model(query: &Query) -> &'static dyn MemoryModel {
    if query.process().is_some() { &objects::LiveObjects } else { &caller::CallerPointers }
}
