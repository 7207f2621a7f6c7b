//! What is asked of a whole binary.

use std::ops::Range;
use std::sync::Arc;

use binary::abi::{Parameter, Signature};
use binary::dwarf::{Shape, Type};
use binary::ranges::{RangeSet, extent};
use binary::{Binary, InputError};

use super::{Check, FaultSite, Map, Runtime};

/// How far a field or an element may lie from a null pointer, unless the file lies there.
const NULL_PAGE: u64 = 1 << 20;
/// The room below `tp`, where glibc keeps its record of the thread.
const THREAD_RECORD: u64 = 4096;
/// The mark table has room for no more.
const STACK_SIZES: Range<u64> = 4 << 10..(16 << 20) + 1;
const MAX_STDIN: u64 = 1 << 20;
const MAX_POINTEE_SIZE: u64 = 1 << 16;

/// The checks, and the world that a program runs in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// The checks that are in force; by default, all.
    pub checks: Vec<Check>,
    /// How many bytes standard input has; by default, any number.
    pub stdin: Option<u64>,
    /// How many elements each pointer parameter of the function points to; by default, one.
    pub elements: u64,
    /// The room for the stack in bytes; by default, 1 MiB.
    pub stack_size: u64,
    /// Whether any call of `malloc` may give a null pointer.
    pub malloc_may_fail: bool,
    pub(crate) filter: RunFilter,
    pub(crate) variation: Variation,
}

/// The runs that are looked for.
#[derive(Clone, Debug)]
pub enum RunFilter {
    /// Those that fail, but not like these.
    Failure(Vec<FaultSite>),
    /// Those that end in any way but this.
    Escape(FaultSite),
    /// Those that end without a failure.
    Success,
}

/// How far the input may be from a given one.
#[derive(Clone, Debug, Default)]
pub struct Variation {
    /// Each byte, with whether it may change.
    pub bytes: Vec<(u8, bool)>,
    pub most_bytes: Option<u64>,
    pub most_bits: Option<u64>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            checks: Check::ALL.into(),
            stdin: None,
            elements: 1,
            stack_size: 1 << 20,
            malloc_may_fail: false,
            filter: RunFilter::Failure(Vec::new()),
            variation: Variation::default(),
        }
    }
}

impl Scenario {
    pub(crate) fn validate(&self, binary: &Binary) -> Result<(), InputError> {
        if !STACK_SIZES.contains(&self.stack_size) || !self.stack_size.is_multiple_of(16) {
            return Err(
                binary.error("the stack takes a multiple of 16 bytes, from 4 KiB to 16 MiB")
            );
        } else if self.stdin > Some(MAX_STDIN) {
            return Err(binary.error(format!("standard input has at most {MAX_STDIN} bytes")));
        }
        Ok(())
    }
}

/// A scenario in its address space.
pub struct Process {
    pub scenario: Scenario,
    pub runtime: Arc<Runtime>,
    pub map: Map,
    /// The memory that is valid all along.
    pub statics: RangeSet,
    /// It is empty for a program that lies at address 0.
    pub null_page: RangeSet,
    pub thread_area: Range<u64>,
    /// Whether an index is held to its array. That needs the constants that layer 0 does not fold.
    pub follows_indices: bool,
}

impl Process {
    pub fn new(
        binary: &Binary,
        runtime: Option<Arc<Runtime>>,
        scenario: &Scenario,
        thread_pointer: u64,
        map: Map,
    ) -> Result<Self, InputError> {
        let image = &binary.image;

        let runtime =
            runtime.ok_or_else(|| binary.error("it was not loaded as a whole program"))?;
        // A position-independent file is loaded at 0, but has only its headers before its code.
        let first_used = match image.linking {
            binary::elf::Linking::PositionIndependent => image.code.span().start,
            _ => image.mapped.span().start,
        };
        let thread_size = THREAD_RECORD + image.thread_data.size;
        let thread_area = extent(thread_pointer - THREAD_RECORD, thread_size);
        let mut statics = image.mapped.clone();
        statics.insert(thread_area.clone());
        let null_page = std::iter::once(0..NULL_PAGE.min(first_used)).collect();
        Ok(Self {
            scenario: scenario.clone(),
            runtime,
            map,
            statics,
            null_page,
            thread_area,
            follows_indices: true,
        })
    }

    /// The size of the object that a parameter of this type gets, if it points to data.
    pub fn pointee_size(&self, parameter: &Type) -> Option<u64> {
        let Shape::Pointer(element) = &parameter.shape else { return None };
        let count = if parameter.is_reference { 1 } else { self.scenario.elements };
        (element.shape != Shape::Other).then(|| element.size.max(1).saturating_mul(count))
    }

    /// Refuses a function whose arguments would take too much input.
    pub fn validate(
        &self,
        binary: &Binary,
        signature: Option<&Signature>,
    ) -> Result<(), InputError> {
        let parameters = signature.iter().flat_map(|signature| &signature.parameters);
        for Parameter { name, of, .. } in parameters.filter(|_| !self.runtime.is_whole) {
            if self.pointee_size(of).unwrap_or(of.size) > MAX_POINTEE_SIZE {
                return Err(binary
                    .error(format!("`{name}` takes more than {MAX_POINTEE_SIZE} bytes of input")));
            }
        }
        Ok(())
    }
}
