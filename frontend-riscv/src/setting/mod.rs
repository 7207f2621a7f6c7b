//! A question with every name resolved, and the address space in which it is asked.

mod assumptions;
mod comparison;
mod layout;
mod target;
mod translation;

use crate::abi::{Signature, Slot};
use crate::dwarf::Shape;
use crate::elf::{Symbol, SymbolKind, demangle};
use crate::expression::{Compiler, Expression, negation, parse_register};
use crate::isa::Register;
use crate::process::{Map, Process};
use crate::question::{Aim, Layer, Question, Separation};
use crate::ranges::{RangeSet, extent};
use crate::words::mask;
use crate::{Error, Program};
pub use layout::Layout;
use layout::{PART_SIZE, reserve};
pub use translation::Translation;
use translation::unclear_objects;

pub struct Setting<'a> {
    pub xlen: u32,
    /// The function, or the two that are compared.
    pub sides: Vec<Side<'a>>,
    pub goal: Goal<'a>,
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
    /// In a comparison: where the caller's pointers do not lead, and what is not compared.
    pub barred: RangeSet,
    pub hidden: RangeSet,
    /// Only a proof in lockstep makes use of it.
    pub separation: Separation,
    /// If set, only calls whose pointers lead into this memory are looked at.
    pub usable: Option<RangeSet>,
    pub warnings: Vec<String>,
}

/// One function that runs.
pub struct Side<'a> {
    pub program: &'a Program,
    /// The first instruction, and that of the function. A whole program has a start before it.
    pub entry: u64,
    function: u64,
    pub signature: Option<Signature>,
    pub translation: Translation,
    /// Its own addresses whose first value cannot be shared with the other side.
    pub unclear: RangeSet,
    /// Whether it is the source of a refinement, whose traps excuse a call.
    pub is_source: bool,
}

pub enum Goal<'a> {
    At(RangeSet),
    AtReturn(Expression),
    AtAnyStep(Expression),
    Difference(Compared),
    Failure(Box<Process<'a>>),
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

impl<'a> Setting<'a> {
    pub fn new(question: &Question<'a>) -> Result<Self, Error> {
        let program = question.program;
        let (mut taken, mut stack_size) = (program.image.mapped.clone(), PART_SIZE);
        let mut sides = vec![match (question.aim, &program.runtime) {
            (Aim::Fail(scenario), Some(runtime)) => {
                scenario.validate(program)?;
                stack_size = scenario.stack_size;
                taken.insert(runtime.library.clone());
                Side {
                    entry: runtime.start,
                    ..Side::at(program, runtime.function.unwrap_or(runtime.start))
                }
            }
            _ => Side::new(program, question.function)?,
        }];
        if let Aim::Differ { program: other, function, .. } = question.aim {
            if other.image.xlen != program.image.xlen {
                return Err(other.error(format!(
                    "its registers are not as wide as those of {}",
                    program.file()
                )));
            }
            let translation = Translation::new(program, other, &mut taken)?;
            let [first, unclear] = unclear_objects(program, other, question.initial_data);
            sides[0].unclear = first;
            sides.push(Side { translation, unclear, ..Side::new(other, function)? });
        }
        if let Aim::Refine(target) = question.aim {
            sides[0].is_source = true;
            sides.push(Side::new(program, target)?);
        }
        let first = &sides[0];
        let mut compiler = Compiler::new(program, first.function, first.signature.as_ref());
        let mut layout = Layout::new(first, stack_size, &mut taken)?;
        let assumptions = (question.assumptions.iter())
            .map(|text| compiler.assumption(text))
            .collect::<Result<_, _>>()?;
        let goal = match question.aim {
            Aim::Reach(target) => Goal::At(program.target_addresses(target)?),
            Aim::Violate(condition) => {
                Goal::AtReturn(negation(compiler.condition(condition, true)?))
            }
            Aim::Satisfy(condition) => Goal::AtReturn(compiler.condition(condition, true)?),
            Aim::Break(condition) => {
                Goal::AtAnyStep(negation(compiler.condition(condition, false)?))
            }
            Aim::Differ { register, .. } => {
                Goal::Difference(Compared::new(&sides, register.as_deref())?)
            }
            Aim::Refine(_) => Goal::Difference(Compared::new(&sides, None)?),
            Aim::Fail(scenario) => {
                let (wish, size) = Map::room(program.image.xlen);
                let map = Map::new(program.image.xlen, reserve(&mut taken, program, wish, size)?);
                layout.cleared = map.cleared.clone();
                let mut process = Process::new(program, scenario, &layout, map)?;
                process.follows_indices = question.layer != Layer::Machine;
                process.validate(first)?;
                Goal::Failure(process.into())
            }
        };
        let mut setting = Self {
            xlen: program.image.xlen,
            goal,
            assumptions,
            is_rounding_free: compiler.assumes_rounding,
            captured: compiler.captured.into_inner(),
            layout,
            constant: RangeSet::default(),
            fixed: RangeSet::default(),
            protected: RangeSet::default(),
            barred: RangeSet::default(),
            hidden: RangeSet::default(),
            separation: Separation::None,
            usable: None,
            warnings: warnings(&sides),
            sides,
        };
        setting.mark_memory(question.initial_data);
        setting.mark_comparison();
        setting.warnings.extend(setting.target_warning(question));
        Ok(setting)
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
        if let Goal::Failure(process) = &self.goal {
            self.fixed.extend([process.thread_area.clone(), self.layout.cleared.clone()]);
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

    /// The byte at an address of [`Setting::fixed`].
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

    pub fn process(&self) -> Option<&Process<'a>> {
        if let Goal::Failure(process) = &self.goal { Some(process) } else { None }
    }

    /// Whether the question is about two functions.
    pub fn is_comparison(&self) -> bool {
        self.sides.len() > 1
    }

    pub fn word_size(&self) -> u32 {
        self.xlen / 8
    }
}

impl<'a> Side<'a> {
    fn new(program: &'a Program, function: &str) -> Result<Self, Error> {
        Ok(Self::at(program, program.function_address(function)?))
    }

    fn at(program: &'a Program, entry: u64) -> Self {
        let (translation, unclear) = Default::default();
        let signature = Signature::of(program, entry);
        Self { program, entry, function: entry, signature, translation, unclear, is_source: false }
    }

    /// Whether DWARF gives it a result that may go on in `a1`.
    fn has_wide_result(&self) -> bool {
        let (debug, image) = (&self.program.debug, &self.program.image);
        let by_name = || {
            let mut symbols = image.symbols.starting_at(self.function);
            symbols.find_map(|symbol| debug.unplaced_function(&symbol.name))
        };
        debug.function_at(self.function).or_else(by_name).is_some_and(|function| {
            let result = function.declared_type();
            // A record that is only declared has no size.
            result.size > u64::from(image.xlen / 8) || result.size == 0 && result.may_hold_address()
        })
    }

    pub fn name(&self) -> String {
        let symbol = self.program.image.symbols.starting_at(self.function).next();
        symbol.map_or(format!("{:#x}", self.function), |symbol| demangle(&symbol.name, false))
    }
}

fn warnings(sides: &[Side]) -> Vec<String> {
    let mut warnings = Vec::new();
    for side in sides {
        warnings.extend_from_slice(side.program.warnings());
        let is_whole = side.program.runtime.as_ref().is_some_and(|runtime| runtime.is_whole);
        if side.signature.is_none() && !is_whole && side.program.warnings().is_empty() {
            let (file, name) = (side.program.file(), side.name());
            warnings.push(format!(
                "{file}: DWARF does not say how {name} is called, \
                 so its arguments are whole registers"
            ));
        }
    }
    if let [Side { signature: Some(first), .. }, Side { signature: Some(second), .. }] = sides
        && !first.is_called_like(second)
    {
        warnings.push("the functions take different arguments; both get those of the first".into());
    }
    warnings.dedup();
    warnings
}

impl Compared {
    fn new(sides: &[Side], register: Option<&str>) -> Result<Self, Error> {
        let program = sides[0].program;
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
