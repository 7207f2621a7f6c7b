//! Typed operands: where they are, their fields and elements, and how they become values.

use std::ops::Range;

use binary::dwarf::{Shape, Type};
use binary::suggestion;
use btor2::Op;
use btor2::word::Word;

use super::{Compiled, Compiler, Expression, Node};

/// How many base classes and anonymous records are searched for a field.
const MAX_NAMELESS: usize = 256;

pub struct Operand {
    pub of: Type,
    storage: Storage,
    /// Where in its storage it starts.
    first_bit: u64,
    /// The width of a bit-field.
    bits: Option<u64>,
}

/// These bits of a value, at the low end of an expression.
pub type Part = (Range<u64>, Expression);

enum Storage {
    Computed(Expression),
    /// In memory at this address.
    Memory(Expression),
    /// In memory at this address, as it was at entry. The function may change its copy.
    FirstMemory(Expression),
    /// In registers or stack slots, the lowest first.
    Words(Vec<Part>),
}

impl Operand {
    pub fn computed(of: Type, value: Expression) -> Self {
        Self::stored(of, Storage::Computed(value))
    }

    pub fn number(of: Type, value: u64) -> Self {
        let number = Node::Number(Word::new(of.bits(), value));
        Self::computed(of, number.into())
    }

    pub fn in_memory(of: Type, address: Expression) -> Self {
        Self::stored(of, Storage::Memory(address))
    }

    pub fn in_first_memory(of: Type, address: Expression) -> Self {
        Self::stored(of, Storage::FirstMemory(address))
    }

    pub fn in_words(of: Type, words: Vec<Part>) -> Self {
        Self::stored(of, Storage::Words(words))
    }

    fn stored(of: Type, storage: Storage) -> Self {
        Self { of, storage, first_bit: 0, bits: None }
    }
}

impl Compiler<'_> {
    pub(super) fn word_size(&self) -> u64 {
        (self.program.image.xlen / 8).into()
    }

    pub(super) fn long(&self, is_signed: bool) -> Type {
        Type::integer(self.word_size(), is_signed)
    }

    pub(super) fn offset(&self, address: Expression, bytes: u64) -> Expression {
        let bytes = Node::Number(Word::new(self.program.image.xlen, bytes));
        Node::Binary(Op::Add, address, bytes.into()).into()
    }

    pub(super) fn address(&self, operand: &Operand) -> Compiled<Expression> {
        match (&operand.storage, operand.bits) {
            (Storage::Memory(address), None) => {
                Ok(self.offset(address.clone(), operand.first_bit / 8))
            }
            (Storage::FirstMemory(_), None) => Err(format!(
                "this `{}` is passed by value, so it has an address only inside `old`",
                operand.of.name
            )),
            _ => Err(format!("this `{}` has no address", operand.of.name)),
        }
    }

    /// The value of an operand with its type. An array gives the address of its first element.
    pub(super) fn scalar(&self, operand: Operand) -> Compiled<(Expression, Type)> {
        if let Shape::Array(element) = &operand.of.shape {
            return Ok((self.address(&operand)?, Type::clone(element).pointer(self.word_size())));
        }
        let Operand { of, storage, first_bit, bits } = operand;
        let width = bits.unwrap_or(of.size.saturating_mul(8));
        if !of.is_scalar() && of.format().is_none() || !(1..=64).contains(&width) {
            return Err(format!("`{}` is no number or pointer of at most 64 bits", of.name));
        }
        let is_captured = matches!(storage, Storage::FirstMemory(_));
        let field = match storage {
            Storage::Computed(value) => return Ok((value, of)),
            Storage::Words(words) => gather(first_bit, width, words),
            Storage::Memory(address) | Storage::FirstMemory(address) => {
                let unit = match of.shape {
                    _ if bits.is_some() => 1,
                    Shape::Float => of.size,
                    _ => of.size.min(self.word_size()),
                };
                let load = |at: u64| {
                    let address = self.offset(address.clone(), first_bit / 8 + at * unit);
                    (
                        8 * unit * at..8 * unit * (at + 1),
                        Node::Load { address, size: unit as u32 }.into(),
                    )
                };
                let units = (first_bit % 8 + width).div_ceil(8 * unit);
                gather(first_bit % 8, width, (0..units).map(load).collect())
            }
        };
        let operand = field.ok_or_else(|| format!("this `{}` lies outside its object", of.name))?;
        let operand = if is_captured { self.capture(operand) } else { operand };
        let is_signed = of.is_signed();
        // C promotes a bit-field that fits an `int` or an `unsigned`, whatever its declared type.
        let is_promoted = bits.is_some() && width <= 32 && of.size >= 4;
        let of = if is_promoted { Type::integer(4, is_signed || width < 32) } else { of };
        Ok((Node::Resize { operand, width: of.bits(), is_signed }.into(), of))
    }

    /// What a C++ reference refers to. Any other operand stays as it is.
    pub(super) fn referred(&self, operand: Operand) -> Compiled<Operand> {
        if operand.of.is_reference { self.unary("*", operand) } else { Ok(operand) }
    }

    pub(super) fn member(&self, record: Operand, name: &str) -> Compiled<Operand> {
        let (mut pending, mut names) = (vec![(record.of.clone(), record.first_bit)], Vec::new());
        for _ in 0..MAX_NAMELESS {
            let Some((Type { shape: Shape::Record(id), .. }, start)) = pending.pop() else { break };
            for member in self.program.debug.members(id) {
                let first_bit = start.saturating_add(member.first_bit);
                match member.name {
                    Some(found) if found == name => {
                        return Ok(Operand {
                            of: member.of,
                            first_bit,
                            bits: member.bits,
                            ..record
                        });
                    }
                    Some(other) => names.push(other),
                    None if member.bits.is_none() => pending.push((member.of, first_bit)),
                    None => {}
                }
            }
        }
        Err(format!("`{}` has no field `{name}`{}", record.of.name, suggestion(name, names)))
    }

    pub(super) fn element(&self, array: Operand, index: Operand) -> Compiled<Operand> {
        if let (
            Shape::Array(element),
            Storage::Words(_) | Storage::FirstMemory(_),
            Storage::Computed(index),
        ) = (&array.of.shape, &array.storage, &index.storage)
            && let Node::Number(index) = **index
        {
            let distance = index.number().saturating_mul(element.size).saturating_mul(8);
            let first_bit = array.first_bit.saturating_add(distance);
            return Ok(Operand { of: Type::clone(element), first_bit, ..array });
        }
        self.unary("*", self.binary("+", array, index)?)
    }
}

/// `width` bits from bit `first` on, if the `parts` have them all.
fn gather(first: u64, width: u64, parts: Vec<Part>) -> Option<Expression> {
    let (end, mut found) = (first.checked_add(width)?, 0);
    let piece = |(bits, operand): Part| {
        let (low, high) = (first.max(bits.start), end.min(bits.end));
        let width = high.checked_sub(low).filter(|&width| width > 0)?;
        found += width;
        Some(Node::Slice { operand, low: (low - bits.start) as u32, width: width as u32 }.into())
    };
    let whole =
        parts.into_iter().filter_map(piece).reduce(|low, high| Node::Concat { high, low }.into());
    whole.filter(|_| found == width)
}

pub type Scalar = (Expression, Type);

pub fn resize(operand: Expression, width: u32, is_signed: bool) -> Expression {
    Node::Resize { operand, width, is_signed }.into()
}

pub fn number(width: u32, value: u64) -> Expression {
    Node::Number(Word::new(width, value)).into()
}

pub fn boolean(bit: Expression) -> Operand {
    Operand::computed(Type::int(), resize(bit, 32, false))
}
