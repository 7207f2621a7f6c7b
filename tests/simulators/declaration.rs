//! Types and declarations: vectors, structs, packed arrays and memories.

use std::fmt;

use crate::generator::{Generator, emit};

#[derive(Clone, Copy)]
pub struct Range {
    pub low: i32,
    pub size: i32,
    pub is_ascending: bool,
}

impl Range {
    pub fn high(self) -> i32 {
        self.low + self.size - 1
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (low, high) = (self.low, self.high());
        if self.is_ascending {
            write!(out, "[{low}:{high}]")
        } else {
            write!(out, "[{high}:{low}]")
        }
    }
}

#[derive(Clone, Default)]
pub struct Signal {
    pub name: String,
    /// The width of the whole, or of a memory's word.
    pub width: i32,
    /// The unpacked dimensions.
    pub dimensions: Vec<Range>,
    pub shape: Shape,
    /// Whether no bit is x or z once the first inputs have settled.
    pub is_known: bool,
    pub is_constant: bool,
}

/// What can be selected from a value.
#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Opaque,
    Vector(Range),
    /// A packed array of vectors, with its outer range.
    Packed(Range),
    /// The members are `m0`, `m1` and so on.
    Struct(Vec<Range>),
}

impl Signal {
    /// A known value of type `int`.
    pub fn integer(name: &str) -> Self {
        Self { name: name.into(), width: 32, is_known: true, ..Self::default() }
    }
}

impl Generator {
    pub fn range(&mut self, size: i32) -> Range {
        let low = if self.rng.bool() { 0 } else { self.rng.i32(-6..=6) };
        Range { low, size, is_ascending: self.one_in(3) }
    }

    /// A new signal, and the signing and range to declare it with.
    pub fn vector(&mut self, prefix: &str, is_known: bool) -> (Signal, String) {
        let signing = self.pick(&["", "signed "]);
        let (range, text) = if self.one_in(6) {
            (Range { low: 0, size: self.width_parameter, is_ascending: false }, "[W-1:0]".into())
        } else {
            let width = self.width();
            let range = self.range(width);
            (range, range.to_string())
        };
        let (name, shape) = (self.fresh_name(prefix), Shape::Vector(range));
        let signal = Signal { name, width: range.size, shape, is_known, ..Signal::default() };
        (signal, format!("{signing}{text}"))
    }

    /// A new signal and its type, which is not a memory.
    pub fn variable(&mut self, prefix: &str, is_known: bool) -> (Signal, String) {
        let (signal, vector) = self.vector(prefix, is_known);
        let (width, shape, data_type) = match self.rng.u8(..12) {
            0 | 1 => {
                let sizes: Vec<_> = (0..self.rng.u8(2..=3)).map(|_| self.rng.i32(1..=6)).collect();
                let members: Vec<_> = sizes.iter().map(|&size| self.range(size)).collect();
                // Icarus ignores `signed` on a member.
                let member = |(number, range)| format!("logic {range} m{number}; ");
                let body: String = members.iter().enumerate().map(member).collect();
                let name = self.fresh_name("type");
                emit!(self, "typedef struct packed {{ {body}}} {name};");
                (sizes.iter().sum(), Shape::Struct(members), name)
            }
            2 => {
                let [outer, inner] =
                    [self.rng.i32(2..=4), self.rng.i32(2..=5)].map(|size| self.range(size));
                (outer.size * inner.size, Shape::Packed(outer), format!("logic {outer}{inner}"))
            }
            3 if is_known => {
                let (size, name) =
                    self.pick(&[(8, "byte"), (16, "shortint"), (32, "int"), (32, "integer")]);
                (size, Shape::Vector(Range { low: 0, size, is_ascending: false }), name.into())
            }
            4 if is_known => return (signal, format!("bit {vector}")),
            _ => return (signal, format!("logic {vector}")),
        };
        (Signal { width, shape, ..signal }, data_type)
    }

    /// Declares a memory with one or two dimensions.
    pub fn memory(&mut self, is_known: bool, max_words: i32) -> Signal {
        let (mut memory, vector) = self.vector("mem", is_known);
        let sizes = if self.one_in(3) {
            vec![self.rng.i32(2..=max_words / 3), self.rng.i32(2..=3)]
        } else {
            vec![self.rng.i32(2..=max_words)]
        };
        memory.dimensions = sizes.into_iter().map(|size| self.range(size)).collect();
        let dimensions: String = memory.dimensions.iter().map(Range::to_string).collect();
        emit!(self, "logic {vector} {} {dimensions};", memory.name);
        memory
    }
}
