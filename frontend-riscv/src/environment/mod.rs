//! A whole program, with the library and the system around it.
//!
//! A [`Runtime`] adds code to the image: a start, and a small library that takes the place of the
//! harness interface, the allocator, the string functions and the sanitizer. That code is RISC-V
//! with a few [`Intrinsic`]s, and all it remembers lies in memory. So every layer runs it as it is.

mod annotation;
mod assemble;
mod assumptions;
mod board;
mod check;
mod chip;
mod inner_pointers;
mod intrinsic;
mod map;
mod pointers;
mod reset;
mod runtime;
mod scenario;
mod start;
mod supplied;

pub use annotation::{
    ALIGNMENT_SHIFT, Annotation, CONSTANT_BIT, Class, Owner, Violation, WIDEST_ACCESS,
    is_signature_word, signature_word,
};
pub use board::Board;
pub use check::{Check, Fault, FaultSite, Unchecked};
pub use chip::{Chip, with_svd};
pub use inner_pointers::{Holder, InnerPointer, InnerPointers};
pub use intrinsic::{Allocation, Family, Intrinsic};
pub use map::{Counter, MAX_LOCAL_IN_PLACE, MAX_STACK_SIZE, Map, ROW_WORDS, TEXT_SLOT};
pub use pointers::{DEVICE_ALIGNMENT, FIRST_DEVICE};
pub use reset::completes_stack_address;
pub use runtime::{
    FUZZ_TARGET, MISSING, OPTIMISED_IR, OWN_CODE, OWN_STREAMS, Runtime, library_names,
};
pub use scenario::{Footprint, Process, RunFilter, Scenario, Variation};
pub use supplied::{string_functions, supplied_prototype};
