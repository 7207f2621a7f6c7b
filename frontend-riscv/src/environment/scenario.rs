//! What is asked of a whole binary.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use binary::abi::{Parameter, Signature};
use binary::dwarf::{Shape, Type};
use binary::elf::SymbolKind;
use binary::ranges::{RangeSet, extent};
use binary::{Binary, InputError};

use super::map::MAX_STACK_SIZE;
use super::pointers::Pointer;
use super::{Check, Counter, FaultSite, InnerPointers, Map, Runtime};

/// How far a field or an element may lie from a null pointer, unless the file lies there.
const NULL_PAGE: u64 = 1 << 20;
/// The room below `tp`, where glibc keeps its record of the thread.
const THREAD_RECORD: u64 = 4096;
const STACK_SIZES: Range<u64> = 4 << 10..MAX_STACK_SIZE + 1;
const MAX_STDIN: u64 = 1 << 20;
const MAX_POINTEE_SIZE: u64 = 1 << 16;

/// The checks, and the world that a program runs in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// The checks that are in force; by default, [most](Check::is_default).
    pub checks: Vec<Check>,
    /// How many bytes standard input has; by default, any number.
    pub stdin: Option<u64>,
    /// The most bytes that a fuzz target gets, unless `stdin` says how many; by default, 4096.
    pub max_length: u64,
    /// How many elements each pointer parameter of the function points to; by default, one.
    pub elements: u64,
    /// The room for the stack in bytes; by default, 1 MiB.
    pub stack_size: u64,
    /// Whether any call of `malloc` may give a null pointer.
    pub malloc_may_fail: bool,
    /// Whether a `volatile` variable changes only when the program writes it, as without DMA.
    pub volatile_is_memory: bool,
    /// What the handlers of interrupts are known to touch.
    pub(crate) handlers: Footprint,
    /// How often code has been taken from memory that the program writes.
    pub(crate) rewrites: u32,
    pub(crate) filter: RunFilter,
    pub(crate) variation: Variation,
    /// Whether a block may lie anywhere, and not only in its slot.
    pub(crate) places_freely: bool,
    /// Whether to leave out failing calls, changing variables and long command lines.
    pub(crate) is_tame: bool,
    /// Whether to leave out the checks of pointers that are not accessed.
    pub(crate) allows_stray_pointers: bool,
    /// Whether an annotated build of the same source has passed the checks.
    pub(crate) is_judged: bool,
}

/// All by which a handler and the code that it interrupts can affect each other.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub reads: RangeSet,
    pub writes: RangeSet,
    /// The bytes of stack that handlers take.
    pub stack: u64,
    /// Whether they do more than that can tell, so that every instruction counts.
    pub is_unbounded: bool,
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
    /// The same, whatever the assumptions say.
    Ending,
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
            checks: Check::ALL.iter().copied().filter(|check| check.is_default()).collect(),
            stdin: None,
            max_length: 4096,
            elements: 1,
            stack_size: 1 << 20,
            malloc_may_fail: false,
            volatile_is_memory: false,
            handlers: Footprint::default(),
            rewrites: 0,
            filter: RunFilter::Failure(Vec::new()),
            variation: Variation::default(),
            places_freely: false,
            is_tame: false,
            allows_stray_pointers: false,
            is_judged: false,
        }
    }
}

impl Scenario {
    /// The size of the object that a pointer of this type gets, if it points to data.
    pub(crate) fn pointee_size(&self, pointer: &Type) -> Option<u64> {
        let Shape::Pointer(element) = &pointer.shape else { return None };
        let count = if pointer.is_reference { 1 } else { self.elements };
        (!matches!(element.shape, Shape::Function(_) | Shape::Other))
            .then(|| element.size.max(1).saturating_mul(count))
    }

    pub(crate) fn validate(&self, binary: &Binary) -> Result<(), InputError> {
        if !STACK_SIZES.contains(&self.stack_size) || !self.stack_size.is_multiple_of(16) {
            return Err(
                binary.error("the stack takes a multiple of 16 bytes, from 4 KiB to 16 MiB")
            );
        } else if self.stdin > Some(MAX_STDIN) {
            return Err(binary.error(format!("standard input has at most {MAX_STDIN} bytes")));
        } else if self.max_length > MAX_STDIN {
            return Err(binary.error(format!("a fuzz target gets at most {MAX_STDIN} bytes")));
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
    /// Where no device lies.
    pub deviceless: RangeSet,
    pub thread_area: Range<u64>,
    /// Where a run from the file's entry finds `argc` and what follows it.
    pub command_line: RangeSet,
    /// How far apart the stacks for large variables lie.
    pub ring_stride: u64,
    pub errno: u64,
    /// The pointers in the file's data, by where they lie.
    pub pointers: BTreeMap<u64, Pointer>,
    /// Whether values say which of their bits were never set, and the memory that starts so.
    pub tracks_unset: bool,
    pub starts_unset: RangeSet,
    /// The pointers inside the arguments of the function.
    pub inner_pointers: InnerPointers,
}

impl Process {
    pub fn new(
        binary: &Binary,
        runtime: Option<Arc<Runtime>>,
        scenario: &Scenario,
        stack: Range<u64>,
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
        let null_page: RangeSet = std::iter::once(0..NULL_PAGE.min(first_used)).collect();
        let errno = image.symbols.named("errno").filter(|it| it.kind != SymbolKind::Import);
        let errno = match (errno, image.address_of("_impure_ptr")) {
            (Some(errno), _) if errno.kind == SymbolKind::ThreadLocal => {
                thread_pointer.wrapping_add(errno.address)
            }
            (Some(errno), _) => errno.address,
            // newlib has it first in its record of the thread.
            (None, Some(pointer)) => image.word(pointer),
            (None, None) => map.counter(Counter::Errno),
        };
        statics.insert(extent(map.counter(Counter::Errno), 4));
        // An image has devices wherever it has no memory. Its pointers to blocks have objects.
        let unsure = runtime.board.as_ref().map(|it| it.unsure.ranges().collect());
        let own =
            unsure.unwrap_or_else(|| map.without_devices()).into_iter().chain([stack.clone()]);
        let deviceless = null_page.ranges().chain(statics.ranges()).chain(own).collect();
        let top =
            if runtime.board.is_some() { stack.end } else { stack.start + scenario.stack_size };
        let pointers = runtime.pointers.iter().map(|(at, &it)| (at.address(thread_pointer), it));
        Ok(Self {
            scenario: scenario.clone(),
            command_line: runtime
                .function
                .is_none()
                .then_some(top..stack.end)
                .into_iter()
                .collect(),
            ring_stride: scenario.stack_size.next_power_of_two(),
            errno,
            pointers: pointers.collect(),
            tracks_unset: scenario.checks.contains(&Check::UninitialisedUse),
            starts_unset: [stack.start..top, map.large_locals.start..map.cleared.start]
                .into_iter()
                .collect(),
            inner_pointers: InnerPointers::default(),
            runtime,
            map,
            statics,
            null_page,
            deviceless,
            thread_area,
        })
    }

    /// Refuses a function whose arguments would take too much input.
    pub fn validate(
        &self,
        binary: &Binary,
        signature: Option<&Signature>,
    ) -> Result<(), InputError> {
        let parameters = signature.iter().flat_map(|signature| &signature.parameters);
        for Parameter { name, of, .. } in parameters.filter(|_| !self.runtime.is_whole) {
            let pointer = binary.debug.slice_pointer(of);
            if self.scenario.pointee_size(pointer.as_ref().unwrap_or(of)).unwrap_or(of.size)
                > MAX_POINTEE_SIZE
            {
                return Err(binary
                    .error(format!("`{name}` takes more than {MAX_POINTEE_SIZE} bytes of input")));
            }
        }
        Ok(())
    }
}
