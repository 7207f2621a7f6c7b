//! A question with every name resolved, and the address space in which it is asked.

mod assumptions;
mod comparison;
mod layout;
mod outside;
mod property;
mod side;
mod target;
mod translation;

use std::sync::OnceLock;

use binary::abi::Slot;
use binary::dwarf::{Handles, Lead};
use binary::elf::{Home, Symbol, SymbolKind};
use binary::isa::Instruction;
use binary::ranges::{RangeSet, extent};

use crate::environment::{Annotation, Process};
use crate::expression::{Compiler, Expression};
use crate::prototype::Prototype;
use crate::question::{Goal, Question, Separation};
use crate::{Error, Program};
pub use layout::Layout;
use layout::{PART_SIZE, reserve};
pub use outside::is_pure_by_name;
pub use property::{Compared, Property};
pub use side::Side;

pub struct Query {
    pub xlen: u32,
    /// The function, or the two that are compared.
    pub sides: Vec<Side>,
    pub property: Property,
    pub assumptions: Vec<Expression>,
    /// What the expressions need to remember of the entry.
    pub captured: Vec<Expression>,
    /// Whether `frm` starts as anything that the assumptions allow, and not as round to nearest.
    pub is_rounding_free: bool,
    pub layout: Layout,
    /// Memory that holds the file's bytes and never changes.
    pub constant: RangeSet,
    /// That, and the variables that start with the file's bytes.
    pub fixed: RangeSet,
    /// Constants and code: memory that must not be written.
    pub protected: RangeSet,
    /// What reads as any value: always, or only where an annotation says that the access is `volatile`.
    pub volatile: RangeSet,
    pub volatile_by_access: RangeSet,
    /// The bytes of `volatile` that are a `bool` to every side.
    pub volatile_flags: RangeSet,
    /// In a question on a function: where pointers to devices are kept, and the parameters that lead
    /// to one.
    pub handles: Handles,
    pub leading_parameters: Vec<(Slot, Lead)>,
    /// In a comparison: where the caller's pointers do not lead, and what is not compared.
    pub barred: RangeSet,
    pub hidden: RangeSet,
    /// The part of `barred` that no pointer leads to, wherever it comes from.
    pub unaddressed: RangeSet,
    /// What a function of another file is not seen to read or write.
    pub out_of_reach: RangeSet,
    /// The ways in which functions are called through pointers. A source has one for all.
    pub pointer_prototypes: Vec<Prototype>,
    /// Only a proof on the product program makes use of it.
    pub separation: Separation,
    /// If set, only calls whose pointers lead into this memory are looked at.
    pub usable: Option<RangeSet>,
    pub warnings: Vec<String>,
    pub is_plain_source: OnceLock<bool>,
    pub indexes_devices: OnceLock<bool>,
}

impl Query {
    pub fn new(question: &Question) -> Result<Self, Error> {
        let program = question.program;
        let mut taken = program.image.mapped.clone();
        let sides = Side::all(question, &mut taken)?;
        let stack_size = match (question.goal, &program.runtime) {
            (Goal::Fail(scenario), Some(_)) => scenario.stack_size,
            _ => PART_SIZE,
        };
        let first = &sides[0];
        let mut compiler = Compiler::new(program, first.function, first.signature.as_ref());
        let mut layout = Layout::new(program, first.signature.as_ref(), stack_size, &mut taken)?;
        let assumptions = (question.assumptions.iter())
            .map(|text| compiler.assumption(text))
            .collect::<Result<_, _>>()?;
        let is_rounding_free = compiler.names_rounding;
        let property = Property::new(question, &sides, &mut compiler, &mut layout, &mut taken)?;
        let mut query = Self {
            xlen: program.image.xlen,
            property,
            assumptions,
            is_rounding_free,
            captured: compiler.captured.into_inner(),
            layout,
            constant: RangeSet::default(),
            fixed: RangeSet::default(),
            protected: RangeSet::default(),
            volatile: RangeSet::default(),
            volatile_by_access: RangeSet::default(),
            volatile_flags: RangeSet::default(),
            handles: Handles::default(),
            leading_parameters: Vec::new(),
            barred: RangeSet::default(),
            hidden: RangeSet::default(),
            unaddressed: RangeSet::default(),
            out_of_reach: RangeSet::default(),
            separation: Separation::None,
            usable: None,
            is_plain_source: OnceLock::new(),
            indexes_devices: OnceLock::new(),
            pointer_prototypes: Vec::new(),
            warnings: side::warnings(&sides),
            sides,
        };
        query.mark_memory(question.initial_data);
        query.mark_volatile();
        query.mark_handles();
        query.mark_comparison();
        query.warnings.extend(query.target_warning(question));
        Ok(query)
    }

    /// The same question, of calls whose pointers lead to the heap, or maybe to named objects.
    pub fn with_usable_pointers(self, with_objects: bool) -> Self {
        let symbols = self.sides[0].program.image.symbols.iter().filter(|_| with_objects);
        let objects = symbols.filter(|symbol| symbol.kind == SymbolKind::Object).map(Symbol::range);
        Self { usable: Some(objects.chain([self.layout.heap.clone()]).collect()), ..self }
    }

    fn mark_memory(&mut self, initial_data: bool) {
        for Side { program, translation, .. } in &self.sides {
            let image = &program.image;
            self.constant.extend(translation.images(&image.constant));
            self.protected
                .extend(translation.images(&image.constant).chain(translation.images(&image.code)));
            self.fixed.extend(translation.images(if initial_data {
                &image.initialised
            } else {
                &image.constant
            }));
        }
        if let Property::Failure(process) = &self.property {
            self.fixed.extend([process.thread_area.clone(), self.layout.cleared.clone()]);
            process.runtime.rewritable.ranges().for_each(|it| self.protected.remove(it));
        }
        if initial_data {
            let size = self.sides[0].program.image.thread_data.size;
            self.fixed.insert(extent(self.layout.thread_pointer, size.min(PART_SIZE)));
            let [first, last] =
                [0, self.sides.len() - 1].map(|side| &self.sides[side].program.image.thread_data);
            if (first.size, &first.bytes) != (last.size, &last.bytes) {
                let both = extent(self.layout.thread_pointer, size.max(last.size).min(PART_SIZE));
                self.sides.iter_mut().for_each(|side| side.unclear.insert(both.clone()));
            }
        }
    }

    pub(super) fn mark_handles(&mut self) {
        let Side { program, signature, .. } = &self.sides[0];
        if self.process().is_some() {
            return;
        } else if program.image.annotated.is_empty() {
            self.handles = program.handles().clone();
        }
        for parameter in signature.iter().flat_map(|it| &it.parameters) {
            // Annotated code says itself which accesses are volatile, and has other uses for objects.
            let lead = self.handles.admit(&program.debug, &parameter.of);
            let lead =
                lead.filter(|it| matches!(it, Lead::Device) || program.image.annotated.is_empty());
            self.leading_parameters
                .extend(parameter.pieces.iter().filter_map(|it| Some((it.slot, lead?))));
        }
    }

    fn mark_volatile(&mut self) {
        let (thread_pointer, mut others) = (self.layout.thread_pointer, RangeSet::default());
        for Side { program, translation, .. } in &self.sides {
            let parts = program.volatile_parts().iter();
            let parts = parts.map(|it| extent(it.home.address(thread_pointer), it.size));
            let own = parts.collect::<RangeSet>().without(program.holes.ranges());
            self.volatile
                .extend(translation.images(&own).chain(own.within(self.layout.block.clone())));
            let flags = flags(program, &own);
            self.volatile_flags.extend(translation.images(&flags));
            others.extend(translation.images(&own.without(flags.ranges())));
            if !program.image.annotated.is_empty() {
                let elsewhere = program.runtime.iter().flat_map(|it| it.elsewhere.ranges());
                let variables =
                    program.image.mapped.clone().without(program.image.constant.ranges());
                self.volatile_by_access
                    .extend(variables.without(program.holes.ranges()).ranges().chain(elsewhere));
            }
        }
        self.volatile_flags = std::mem::take(&mut self.volatile_flags).without(others.ranges());
    }

    /// The byte at an address of [`Query::fixed`].
    pub fn fixed_byte(&self, address: u64) -> u8 {
        let first = &self.sides[0].program.image;
        if self.layout.block.contains(&address) {
            let offset = address.wrapping_sub(self.layout.thread_pointer);
            return first.thread_data.bytes.get(offset as usize).copied().unwrap_or(0);
        }
        match self.sides.get(1).filter(|_| !first.initialised.contains(address)) {
            Some(second) => second.program.image.byte(second.translation.source(address)),
            None => first.byte(address),
        }
    }

    /// Whether it compares builds of a source that makes no `volatile` access.
    pub fn is_about_plain_source(&self) -> bool {
        let Side { program, is_source, .. } = &self.sides[0];
        let is_mark = |at| {
            matches!(program.image.instruction_at(at),
                Some(Instruction::Annotation { number, .. }) if number == Annotation::Volatile as u8)
        };
        let code = || program.image.code.within(program.image.annotated.clone()).flatten();
        *self.is_plain_source.get_or_init(|| *is_source && !code().any(is_mark))
    }

    /// Whether variables start with the file's bytes.
    pub fn has_initial_data(&self) -> bool {
        self.fixed.ranges().any(|range| !self.hidden.covers(range.start, range.end - 1))
    }

    pub fn process(&self) -> Option<&Process> {
        if let Property::Failure(process) = &self.property { Some(process) } else { None }
    }

    /// Whether it is about a run of an image from reset.
    pub fn is_about_image(&self) -> bool {
        self.process().is_some_and(|it| it.runtime.board.is_some())
    }

    /// Whether the question is about two functions.
    pub fn is_comparison(&self) -> bool {
        self.sides.len() > 1
    }

    /// Whether both functions trap on undefined behaviour, as in `refine`.
    pub fn is_refinement(&self) -> bool {
        self.sides[0].is_source && self.sides[0].program.unshared.is_none()
    }

    /// Whether both have to make the same accesses to devices and `volatile` objects.
    pub fn compares_events(&self) -> bool {
        matches!(&self.property, Property::Difference(compared) if compared.memory)
    }

    pub fn word_size(&self) -> u32 {
        self.xlen / 8
    }
}

/// The bytes that are a `bool`, in the variables that have a part `among` these.
fn flags(program: &Program, among: &RangeSet) -> RangeSet {
    let mut flags = RangeSet::default();
    for (home, variable) in program.debug.statics().filter(|_| !among.is_empty()) {
        let (Home::Address(start), of) = (home, variable.declared_type()) else { continue };
        if of.size <= PART_SIZE && among.within(extent(start, of.size)).next().is_some() {
            let masks = extent(start, of.size).zip(program.debug.value_masks(&of, of.size));
            flags.extend(masks.filter(|&(_, mask)| mask == 1).map(|(at, _)| extent(at, 1)));
        }
    }
    flags
}
