//! The calling convention: where a function finds its arguments and leaves its result.

use crate::Program;
use crate::dwarf::{DebugInfo, Entry, Shape, Type};
use crate::isa::Register;

/// A copy such as `f.constprop.0` takes whatever arguments the optimiser has left it.
const CLONE_MARKS: [&str; 6] =
    [".constprop", ".isra", ".part", ".cold", ".specialized", ".argprom"];
const STACK_ALIGNMENT: u64 = 16;
const FLOAT_REGISTERS: u64 = 8;
/// No larger record travels in registers: two of the widest floating-point numbers.
const MAX_REGISTER_RECORD: u64 = 32;
/// A larger argument or result is taken to be anywhere that the caller's pointers may lead.
const MAX_COPY_SIZE: u64 = 1024;
/// How many fields, at any depth, a record is searched for.
const MAX_FIELDS: usize = 4096;

/// The arguments and the result of a function.
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// For each byte of the result, the bits that are not padding. Empty if there is no result,
    /// if it is in a floating-point register, or if it is too large to be among the copies.
    pub result_mask: Vec<u8>,
    /// Whether the caller passes, in `a0`, the address for the result.
    pub returns_in_memory: bool,
    /// How many words above `sp` hold arguments.
    pub stack_words: u64,
    /// The slots that point to a large argument or to the room for a large result, each with the
    /// distance of that from `sp`. Such a copy is the callee's own, and nothing aliases it.
    pub copies: Vec<(Slot, u64)>,
    /// How many bytes above `sp` the arguments and the copies take.
    pub frame_size: u64,
}

pub struct Parameter {
    pub name: String,
    pub of: Type,
    /// One for each word, the lowest first. None if it is in no integer register or stack slot
    /// that rotor can tell.
    pub slots: Vec<Slot>,
    /// Whether its slot holds the address of a copy.
    pub is_by_reference: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Register(Register),
    /// So many words above `sp`.
    Stack(u64),
}

/// The scalars in a value.
#[derive(Default)]
struct Contents {
    /// For each byte, the bits that are not padding.
    mask: Vec<u8>,
    has_float: bool,
    alignment: u64,
}

impl Signature {
    /// The signature of the function at `address`, if DWARF gives one that the ABI applies to.
    pub fn of(program: &Program, address: u64) -> Option<Self> {
        let (debug, image) = (&program.debug, &program.image);
        let symbol = image.symbols.starting_at(address).next().map(|symbol| &symbol.name[..]);
        let placed = debug.function_at(address).filter(|function| {
            function.ranges().first().is_some_and(|range| range.start == address)
        });
        let function = placed.or_else(|| debug.unplaced_function(symbol?))?;
        if symbol.is_some_and(|name| CLONE_MARKS.iter().any(|mark| name.contains(mark)))
            || !function.lists_arguments()
        {
            return None;
        }
        let mut caller = Caller {
            program,
            registers: 0,
            floats: 0,
            stack_words: 0,
            is_lost: false,
            is_rust: function.is_rust(),
        };
        let result = function.declared_type();
        let returned = caller.contents(&result)?;
        let returns_in_memory =
            result.size > 2 * caller.word_size() && !caller.is_float_scalar(&result);
        caller.registers += u64::from(returns_in_memory);
        let parameters: Vec<Parameter> = (function.parameters().iter().enumerate())
            .map(|(position, entry)| caller.pass(entry, position, address))
            .collect::<Option<_>>()?;

        let passed = parameters.iter().filter(|parameter| parameter.is_by_reference);
        let passed =
            passed.filter_map(|parameter| Some((*parameter.slots.first()?, &parameter.of)));
        let large =
            passed.chain(returns_in_memory.then_some((Slot::Register(Register::A0), &result)));
        let (mut copies, mut frame_size) = (Vec::new(), caller.stack_words * caller.word_size());
        for (slot, of) in large.filter(|(_, of)| of.size <= MAX_COPY_SIZE) {
            copies.push((slot, frame_size.next_multiple_of(STACK_ALIGNMENT)));
            frame_size = frame_size.next_multiple_of(STACK_ALIGNMENT) + of.size;
        }
        let result_mask = if caller.is_float_scalar(&result) { Vec::new() } else { returned.mask };
        let stack_words = caller.stack_words;
        Some(Self {
            parameters,
            result,
            result_mask,
            returns_in_memory,
            stack_words,
            copies,
            frame_size,
        })
    }

    /// The distance from `sp` of the copy that `slot` points to.
    pub fn copy(&self, slot: Slot) -> Option<u64> {
        self.copies.iter().find(|(known, _)| *known == slot).map(|&(_, distance)| distance)
    }

    /// Whether a caller of this function can call the other in the same way.
    pub fn is_called_like(&self, other: &Self) -> bool {
        let passing = |signature: &Self| -> Vec<_> {
            signature
                .parameters
                .iter()
                .map(|p| (p.slots.clone(), p.of.size, p.of.is_signed()))
                .collect()
        };
        passing(self) == passing(other)
    }
}

/// What the arguments so far have taken up.
struct Caller<'a> {
    program: &'a Program,
    registers: u64,
    floats: u64,
    stack_words: u64,
    /// Set after an argument whose place cannot be told, as later places depend on it.
    is_lost: bool,
    is_rust: bool,
}

impl Caller<'_> {
    fn word_size(&self) -> u64 {
        (self.program.image.xlen / 8).into()
    }

    fn is_float_scalar(&self, of: &Type) -> bool {
        of.shape == Shape::Float && of.size <= self.program.image.float_argument_size
    }

    /// `None` for a type that the integer convention may not apply to.
    fn contents(&self, of: &Type) -> Option<Contents> {
        let is_record = matches!(of.shape, Shape::Record(_));
        if self.is_rust && (is_record || of.size > self.word_size()) {
            return None;
        } else if of.size > MAX_COPY_SIZE {
            return Some(Contents::default());
        } else if of.size > MAX_REGISTER_RECORD {
            let whole =
                || Contents { mask: vec![u8::MAX; of.size as usize], ..Contents::default() };
            return Some(contents(&self.program.debug, of).unwrap_or_else(whole));
        }
        let contents = contents(&self.program.debug, of)?;
        let may_split =
            is_record && contents.has_float && self.program.image.float_argument_size > 0;
        (!may_split).then_some(contents)
    }

    /// `None` if the function itself looks for the argument elsewhere.
    fn pass(&mut self, entry: &Entry, position: usize, address: u64) -> Option<Parameter> {
        let of = entry.declared_type();
        let is_by_reference = of.size > 2 * self.word_size();
        let contents = self.contents(&of);
        self.is_lost |= contents.is_none();
        let slots = match contents {
            _ if self.is_lost => Vec::new(),
            _ if self.is_float_scalar(&of) && self.floats < FLOAT_REGISTERS => {
                self.floats += 1;
                Vec::new()
            }
            Some(Contents { mask, alignment, .. }) if !is_by_reference => self.take(
                if mask.iter().all(|&bits| bits == 0) {
                    0
                } else {
                    of.size.div_ceil(self.word_size())
                },
                alignment,
            ),
            _ => self.take(1, 1),
        };
        let is_elsewhere = |register| !slots.is_empty() && slots[0] != Slot::Register(register);
        let name = entry.name().unwrap_or_else(|| format!("argument{position}"));
        (!entry.register_at(address).is_some_and(is_elsewhere)).then_some(Parameter {
            name,
            of,
            slots,
            is_by_reference,
        })
    }

    fn take(&mut self, words: u64, alignment: u64) -> Vec<Slot> {
        let is_embedded = self.program.image.is_embedded;
        let available = if is_embedded { 6 } else { 8 };
        if self.registers == available && alignment > self.word_size() && !is_embedded {
            self.stack_words = self.stack_words.next_multiple_of(2);
        }
        let next = |_| {
            if self.registers < available {
                self.registers += 1;
                Slot::Register(Register::argument(self.registers - 1))
            } else {
                self.stack_words += 1;
                Slot::Stack(self.stack_words - 1)
            }
        };
        (0..words).map(next).collect()
    }
}

fn contents(debug: &DebugInfo, of: &Type) -> Option<Contents> {
    let mut found = Contents { mask: vec![0; of.size as usize], ..Contents::default() };
    let mut pending = vec![(of.clone(), 0_u64, None)];
    for _ in 0..MAX_FIELDS {
        let Some((of, first, width)) = pending.pop() else { return Some(found) };
        match &of.shape {
            Shape::Void => {}
            Shape::Record(record) if debug.is_plain_data(*record) => {
                let members = debug.members(*record).into_iter();
                pending.extend(members.map(|m| (m.of, first.saturating_add(m.first_bit), m.bits)));
            }
            Shape::Record(_) | Shape::Other => return None,
            Shape::Array(element) => {
                let offsets = (0..of.size.min(MAX_COPY_SIZE)).step_by(element.size.max(1) as usize);
                pending.extend(
                    offsets.map(|at| (Type::clone(element), first.saturating_add(8 * at), None)),
                );
            }
            _ => {
                let end = first.saturating_add(width.unwrap_or(of.size.saturating_mul(8)));
                for bit in first..end.min(8 * found.mask.len() as u64) {
                    found.mask[bit as usize / 8] |= 1 << (bit % 8);
                }
                found.has_float |= of.shape == Shape::Float;
                found.alignment = found.alignment.max(of.size);
            }
        }
    }
    None
}
