//! The calling convention: where a function finds its arguments and leaves its result.

mod contents;
mod evidence;
mod results;

use std::cell::LazyCell;
use std::ops::Range;

use btor2::word::{Word, Words, little_endian};

use crate::Binary;
use crate::dwarf::{Entry, Shape, Type};
use crate::elf::Image;
use crate::isa::Register;
use crate::softfloat::{FLEN, Format};
use contents::{Contents, Field, MAX_COPY_SIZE};
use evidence::Evidence;
pub use results::may_return_pair;

/// A copy such as `f.constprop.0` takes whatever arguments the optimiser has left it.
const CLONE_MARKS: [&str; 6] =
    [".constprop", ".isra", ".part", ".cold", ".specialized", ".argprom"];
pub const STACK_ALIGNMENT: u64 = 16;
const FLOAT_REGISTERS: u64 = 8;
/// No larger record travels in registers: two of the widest floating-point numbers.
const MAX_REGISTER_RECORD: u64 = 32;

/// The arguments and the result of a function.
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// For each byte of the result, the bits that are not padding. Empty if there is no result,
    /// or if it is too large to be among the copies.
    pub result_mask: Vec<u8>,
    /// Where the result is at return. None if it is in memory.
    pub result_pieces: Vec<Piece>,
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
    /// The lowest first. None if rotor cannot tell where it is.
    pub pieces: Vec<Piece>,
    /// Whether its slot holds the address of a copy.
    pub is_by_reference: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Register(Register),
    /// So many words above `sp`.
    Stack(u64),
}

/// Some bytes of a value, which start at the low end of a slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub slot: Slot,
    pub bytes: Range<u64>,
}

impl Piece {
    pub fn bits(&self) -> u32 {
        8 * (self.bytes.end - self.bytes.start) as u32
    }

    fn is_float(&self) -> bool {
        matches!(self.slot, Slot::Register(register) if register.is_float())
    }

    /// The bytes of a value whose slots hold what `read` gives. Padding between pieces is `None`.
    pub fn gather(pieces: &[Self], read: impl Fn(Slot) -> u64) -> Vec<Option<u8>> {
        let mut value = Vec::new();
        for Self { slot, bytes } in pieces {
            value.resize(bytes.start as usize, None);
            value.extend(
                read(*slot).to_le_bytes().into_iter().take(bytes.clone().count()).map(Some),
            );
        }
        value
    }
}

impl Signature {
    /// The signature of the function at `address`, if DWARF gives one that the ABI applies to.
    pub fn of(binary: &Binary, address: u64) -> Option<Self> {
        let (debug, image) = (&binary.debug, &binary.image);
        let symbol = image.symbols.starting_at(address).next().map(|symbol| &symbol.name[..]);
        let placed = debug.function_at(address).filter(|function| {
            function.ranges().first().is_some_and(|range| range.start == address)
        });
        Self::described(binary, &placed.or_else(|| debug.unplaced_function(symbol?))?, address)
    }

    /// The same, given the entry of the function.
    pub fn described(binary: &Binary, function: &Entry, address: u64) -> Option<Self> {
        let symbol =
            binary.image.symbols.starting_at(address).next().map(|symbol| &symbol.name[..]);
        if symbol.is_some_and(|name| CLONE_MARKS.iter().any(|mark| name.contains(mark)))
            || !function.lists_arguments()
        {
            return None;
        }
        let fresh = Caller {
            binary,
            registers: 0,
            floats: 0,
            stack_words: 0,
            is_lost: false,
            is_rust: function.is_rust(),
            promotes: function.promotes_arguments(),
        };
        // A result is where it would be as the first argument.
        let result = function.declared_type();
        let returned = fresh.contents(&result)?;
        let (result_pieces, returns_in_memory) = fresh.clone().place(&result, &returned);
        let mut caller = Caller { registers: returns_in_memory.into(), ..fresh };
        let entries = function.parameters();
        let mut parameters: Vec<Parameter> = (entries.iter().enumerate())
            .map(|(position, entry)| caller.pass(entry, position, address))
            .collect::<Option<_>>()?;

        let evidence = LazyCell::new(|| Evidence::of(&binary.image, address));
        let floats_in_doubt = |of: &Type, pieces: &[Piece]| {
            let is_padded = caller.contents(of).is_some_and(|it| it.has_padding());
            pieces.iter().filter(|piece| is_padded && piece.is_float()).count() as u64
        };
        if floats_in_doubt(&result, &result_pieces) > 0
            && !evidence.leaves_fa0.unwrap_or(caller.floats > 0)
        {
            return None;
        }
        let is_in_doubt = |(Parameter { of, pieces, .. }, entry): (&Parameter, &Entry)| {
            let floats = floats_in_doubt(of, pieces);
            floats > 0
                && evidence.floats_read + floats <= caller.floats
                && !entry.registers(address).iter().any(|it| it.is_float())
        };
        // A wide struct in integer registers would have moved the parameters after it.
        let is_as_expected = |(parameter, entry): (&Parameter, &Entry)| {
            matches!((&parameter.pieces[..], &entry.registers(address)[..]),
                ([piece], &[register]) if piece.slot == Slot::Register(register) && !piece.is_float())
        };
        let pairs = || parameters.iter().zip(&entries);
        let is_confirmed = |at: usize| {
            parameters[at].of.size > u64::from(binary.image.xlen / 8)
                && pairs().skip(at + 1).any(is_as_expected)
        };
        let first_doubt =
            pairs().enumerate().position(|(at, it)| is_in_doubt(it) && !is_confirmed(at));
        let sure = first_doubt.unwrap_or(parameters.len());
        parameters[sure..].iter_mut().for_each(|parameter| parameter.pieces.clear());

        let passed = parameters.iter().filter(|parameter| parameter.is_by_reference);
        let passed =
            passed.filter_map(|parameter| Some((parameter.pieces.first()?.slot, &parameter.of)));
        let large =
            passed.chain(returns_in_memory.then_some((Slot::Register(Register::A0), &result)));
        let (mut copies, mut frame_size) = (Vec::new(), caller.stack_words * caller.word_size());
        for (slot, of) in large.filter(|(_, of)| of.size <= MAX_COPY_SIZE) {
            copies.push((slot, frame_size.next_multiple_of(STACK_ALIGNMENT)));
            frame_size = frame_size.next_multiple_of(STACK_ALIGNMENT) + of.size;
        }
        let stack_words = caller.stack_words;
        Some(Self {
            parameters,
            result,
            result_mask: returned.mask,
            result_pieces: if returns_in_memory { Vec::new() } else { result_pieces },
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

    /// The parameter that `slot` holds a piece of.
    pub fn parameter_in(&self, slot: Slot) -> Option<&Parameter> {
        self.parameters.iter().find(|it| it.pieces.iter().any(|piece| piece.slot == slot))
    }

    /// The bits of `register` that belong to the result.
    pub fn result_bits(&self, register: Register) -> u64 {
        let pieces =
            self.result_pieces.iter().filter(|piece| piece.slot == Slot::Register(register));
        let bytes = pieces.flat_map(|piece| piece.bytes.clone());
        little_endian(bytes.map(|at| self.result_mask[at as usize]))
    }

    /// Whether a caller of this function can call the other in the same way.
    pub fn is_called_like(&self, other: &Self) -> bool {
        let passing = |signature: &Self| -> Vec<_> {
            signature
                .parameters
                .iter()
                .map(|p| (p.pieces.clone(), p.of.size, p.of.is_signed()))
                .collect()
        };
        passing(self) == passing(other)
    }
}

/// Whether a function has to return with the value that the register had at its entry.
pub fn is_preserved(image: &Image, register: Register) -> bool {
    let (name, stem) = (register.to_string(), if register.is_float() { "fs" } else { "s" });
    let is_saved = name.strip_prefix(stem).is_some_and(|number| number.parse::<u8>().is_ok());
    [Register::SP, Register::FRM].contains(&register)
        || is_saved && (!register.is_float() || image.float_argument_size > 0)
}

/// An integer as it lies in a register: widened to 32 bits by the sign of its type, and then by its
/// top bit.
pub fn widened(words: &Words, integer: Word, is_signed: bool, xlen: u32) -> Word {
    words.sign_extend(words.extend(integer, integer.width().max(32), is_signed), xlen)
}

/// What the arguments so far have taken up.
#[derive(Clone)]
struct Caller<'a> {
    binary: &'a Binary,
    registers: u64,
    floats: u64,
    stack_words: u64,
    /// Set after an argument whose place cannot be told, as later places depend on it.
    is_lost: bool,
    is_rust: bool,
    promotes: bool,
}

impl Caller<'_> {
    fn word_size(&self) -> u64 {
        (self.binary.image.xlen / 8).into()
    }

    fn separate_fields<'c>(&self, contents: &'c Contents) -> &'c [Field] {
        contents.separate_fields(self.binary.image.float_argument_size, self.word_size())
    }

    /// `None` for a type that the integer convention may not apply to.
    fn contents(&self, of: &Type) -> Option<Contents> {
        let is_record = matches!(of.shape, Shape::Record(_));
        let is_slice = || self.binary.debug.slice_pointer(of).is_some();
        if self.is_rust && (is_record || of.size > self.word_size()) && !is_slice() {
            return None;
        } else if of.size > MAX_COPY_SIZE {
            return Some(Contents::default());
        }
        let contents = Contents::of(&self.binary.debug, of)
            .or_else(|| (of.size > MAX_REGISTER_RECORD).then(|| Contents::opaque(of.size)))?;
        let separate = self.separate_fields(&contents);
        let fits = separate.iter().all(|field| field.of.size <= u64::from(FLEN / 8));
        (separate.is_empty() || fits && contents.is_regular()).then_some(contents)
    }

    /// `None` if the function itself looks for the argument elsewhere.
    fn pass(&mut self, entry: &Entry, position: usize, address: u64) -> Option<Parameter> {
        let of = entry.declared_type();
        let is_promoted = self.promotes && of.format() == Some(Format::Single);
        let contents = self.contents(&of).filter(|_| !self.is_lost && !is_promoted);
        self.is_lost = contents.is_none();
        let (pieces, is_by_reference) =
            contents.map(|contents| self.place(&of, &contents)).unwrap_or_default();
        let is_elsewhere =
            |register| pieces.first().is_some_and(|first| first.slot != Slot::Register(register));
        let name = entry.name().unwrap_or_else(|| format!("argument{position}"));
        // clang may give the floating-point register that the prologue moves an argument to.
        let is_exported =
            self.binary.image.symbols.starting_at(address).any(|symbol| !symbol.is_local);
        let claimed =
            entry.register_at(address).filter(|register| !(is_exported && register.is_float()));
        (!claimed.is_some_and(is_elsewhere)).then_some(Parameter {
            name,
            of,
            pieces,
            is_by_reference,
        })
    }

    /// Where the next argument goes, and whether that is only its address.
    fn place(&mut self, of: &Type, contents: &Contents) -> (Vec<Piece>, bool) {
        let (size, separate) = (self.word_size(), self.separate_fields(contents));
        let floats = separate.iter().filter(|field| field.is_float()).count() as u64;
        let has_room = self.floats + floats <= FLOAT_REGISTERS
            && self.registers + (separate.len() as u64 - floats) <= self.integer_registers();
        if floats > 0 && has_room {
            let piece = |field: &Field| Piece {
                slot: if field.is_float() { self.take_float() } else { self.take_word() },
                bytes: field.offset..field.offset + field.of.size,
            };
            return (separate.iter().map(piece).collect(), false);
        } else if of.size > 2 * size {
            return (vec![Piece { slot: self.take_word(), bytes: 0..size }], true);
        } else if contents.mask.iter().all(|&bits| bits == 0) {
            return (Vec::new(), false);
        }
        let is_aligned = contents.alignment > size && !self.binary.image.is_embedded;
        if is_aligned && self.registers == self.integer_registers() {
            self.stack_words = self.stack_words.next_multiple_of(2);
        }
        let piece =
            |start| Piece { slot: self.take_word(), bytes: start..of.size.min(start + size) };
        ((0..of.size).step_by(size as usize).map(piece).collect(), false)
    }

    fn integer_registers(&self) -> u64 {
        if self.binary.image.is_embedded { 6 } else { 8 }
    }

    fn take_word(&mut self) -> Slot {
        if self.registers < self.integer_registers() {
            self.registers += 1;
            Slot::Register(Register::argument(self.registers - 1))
        } else {
            self.stack_words += 1;
            Slot::Stack(self.stack_words - 1)
        }
    }

    fn take_float(&mut self) -> Slot {
        self.floats += 1;
        Slot::Register(Register::argument(self.floats - 1).float())
    }
}
