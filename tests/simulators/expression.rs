//! Expressions, and the selects that they share with the targets of assignments.

use crate::declaration::{Range, Shape, Signal};
use crate::generator::{Generator, binary_digits};

/// What the place of an expression demands of it.
#[derive(Clone, Copy)]
pub struct Demand {
    depth: u8,
    /// No bit may be x or z.
    is_known: bool,
    /// No unsized number may decide the width, as in a concatenation.
    is_sized: bool,
}

impl Demand {
    pub fn known(depth: u8) -> Self {
        Self { depth, is_known: true, is_sized: false }
    }

    pub fn value_of(target: &Signal) -> Self {
        Self { is_known: target.is_known, ..Self::known(3) }
    }

    pub fn sized(self) -> Self {
        Self { is_sized: true, ..self }
    }
}

impl Generator {
    pub fn expression(&mut self, demand: Demand) -> String {
        if demand.depth == 0 || self.one_in(5) {
            return self.operand(demand);
        }
        let inner = Demand { depth: demand.depth - 1, ..demand };
        let known = Demand { is_known: true, ..inner };
        match self.rng.u8(..22) {
            0..=5 => self.binary(inner, &["+", "+", "-", "-", "*", "&", "|", "^", "~^"]),
            6 | 7 => self.binary(inner, &["<", "<=", ">", ">=", "==", "!=", "&&", "||"]),
            8 => self.binary(known, &["===", "!=="]),
            9 => {
                let (width, operator) = (self.rng.i32(1..=4), self.pick(&["==?", "!=?"]));
                format!("({} {operator} {})", self.narrow(inner, 4), self.pattern(width, "xz?"))
            }
            // Icarus garbles its own code for a shift of a memory's word.
            10 | 11 => self.scoped(|signal| signal.dimensions.is_empty(), |this| this.shift(inner)),
            12 if !self.is_wide => {
                let (dividend, divisor) = (self.expression(inner), self.expression(inner));
                format!("({dividend} {} {})", self.pick(&["/", "%"]), self.nonzero(divisor, inner))
            }
            13 => self.power(inner),
            14 | 15 => {
                let operator =
                    self.pick(&["-", "-", "~", "~", "+", "!", "&", "|", "^", "~&", "~|", "~^"]);
                format!("({operator}{})", self.expression(inner))
            }
            16 | 17 => {
                let condition = self.condition(inner);
                format!("({condition} ? {} : {})", self.expression(inner), self.expression(inner))
            }
            18 => self.concatenation(inner),
            19 => format!(
                "{}({})",
                self.pick(&["$signed", "$unsigned"]),
                self.expression(inner.sized())
            ),
            20 if self.one_in(3) => {
                format!("{}'({})", self.pick(&["byte", "int"]), self.expression(known))
            }
            20 => self.narrow(inner, 12),
            _ => self.call(known),
        }
    }

    /// An expression that, unlike most, is often zero.
    pub fn condition(&mut self, demand: Demand) -> String {
        match self.rng.u8(..4) {
            0 => self.expression(demand),
            1 => self.binary(demand, &["<", ">="]),
            _ => self.narrow(demand, 2),
        }
    }

    pub fn narrow(&mut self, demand: Demand, max_width: i32) -> String {
        format!("{}'({})", self.rng.i32(1..=max_width), self.expression(demand))
    }

    pub fn list(&mut self, demand: Demand, length: usize) -> String {
        (0..length).map(|_| self.expression(demand)).collect::<Vec<_>>().join(", ")
    }

    /// A constant expression without calls.
    pub fn constant(&mut self, depth: u8) -> String {
        let functions = std::mem::take(&mut self.functions);
        let demand = Demand::known(depth).sized();
        let constant = self.scoped(|signal| signal.is_constant, |this| this.expression(demand));
        self.functions = functions;
        constant
    }

    pub fn literal(&mut self, width: i32) -> String {
        format!("{width}'{}b{}", self.pick(&["", "s", "s"]), binary_digits(&mut self.rng, width))
    }

    /// A literal in which some digits are among `others`.
    pub fn pattern(&mut self, width: i32, others: &str) -> String {
        let alphabet: Vec<_> = "010101".chars().chain(others.chars()).collect();
        format!("{width}'b{}", (0..width).map(|_| self.pick(&alphabet)).collect::<String>())
    }

    /// A call whose arguments have no calls, which could overwrite a static function's arguments.
    pub fn call(&mut self, demand: Demand) -> String {
        if self.functions.is_empty() {
            return self.expression(demand);
        }
        let functions = std::mem::take(&mut self.functions);
        let (name, arity) = self.pick(&functions);
        let arguments = self.list(demand, arity);
        self.functions = functions;
        format!("{name}({arguments})")
    }

    fn binary(&mut self, demand: Demand, operators: &[&str]) -> String {
        format!(
            "({} {} {})",
            self.expression(demand),
            self.pick(operators),
            self.expression(demand)
        )
    }

    fn shift(&mut self, demand: Demand) -> String {
        let operator = self.pick(&["<<", ">>", "<<<", ">>>", ">>>"]);
        let distance =
            if self.one_in(4) { self.expression(demand) } else { self.narrow(demand, 3) };
        // Icarus takes a whole-width part of a signed net for a negative distance.
        format!("({} {operator} /*<$unsigned>*/({distance}))", self.expression(demand))
    }

    fn concatenation(&mut self, demand: Demand) -> String {
        let mut text = format!("{{{}}}", self.list(demand.sized(), 2));
        if self.one_in(3) {
            text = format!("{{{}{text}}}", self.rng.u8(1..=3));
        }
        if self.is_wide { text } else { format!("{}'({text})", self.rng.u8(4..=32)) }
    }

    /// Keeps `value` from zero, at which some operators give x, if the result must be known.
    fn nonzero(&mut self, value: String, demand: Demand) -> String {
        if demand.is_known { format!("({value} | 3'sd{})", self.rng.u8(1..=2)) } else { value }
    }

    /// Icarus gets negative exponents right only for a signed base of at most 32 bits.
    fn power(&mut self, demand: Demand) -> String {
        let exponent = self.narrow(demand, 3);
        if self.one_in(3) {
            let base = self.narrow(demand, 4);
            format!("$signed($signed({}) ** $signed({exponent}))", self.nonzero(base, demand))
        } else {
            format!("({} ** $unsigned({exponent}))", self.expression(demand))
        }
    }

    fn operand(&mut self, demand: Demand) -> String {
        let is_fit = |signal: &&Signal| signal.is_known || !demand.is_known;
        let signals: Vec<_> = self.scope.iter().filter(is_fit).collect();
        if !signals.is_empty() && self.rng.u8(..6) != 0 {
            let signal = signals[self.rng.usize(..signals.len())].clone();
            let may_miss = !demand.is_known && self.rng.bool();
            return self.select(&signal, may_miss);
        }
        let width = self.width();
        match self.rng.u8(..8) {
            0 | 1 if !demand.is_sized => format!("({})", self.rng.i32(-3..20)),
            2 if !demand.is_sized => self.pick(&["'0", "'1"]).into(),
            3 if !demand.is_known => self.pattern(width, "x"),
            _ => self.literal(width),
        }
    }

    /// `signal` or a part of it. With `may_miss`, an index can be out of range.
    pub fn select(&mut self, signal: &Signal, may_miss: bool) -> String {
        self.word(signal, may_miss) + &self.part(&signal.shape, may_miss)
    }

    /// A select to append to a value, or none.
    pub fn part(&mut self, shape: &Shape, may_miss: bool) -> String {
        match shape {
            _ if self.rng.bool() => String::new(),
            Shape::Opaque => String::new(),
            Shape::Packed(range) => format!("[{}]", self.index(*range, may_miss)),
            Shape::Struct(members) => {
                // Icarus selects from a member only by constants, and takes its range for [n:0].
                let number = self.rng.usize(..members.len());
                let range = members[number];
                let is_plain = range.low == 0 && !range.is_ascending;
                let part = if is_plain && self.rng.bool() {
                    self.constant_part(range)
                } else {
                    String::new()
                };
                format!(".m{number}{part}")
            }
            &Shape::Vector(range) => match self.rng.u8(..3) {
                0 => self.constant_part(range),
                1 => format!("[{}]", self.index(range, may_miss)),
                _ => {
                    let width = self.rng.i32(1..=range.size);
                    let (operator, offset) = self.pick(&[("+:", 0), ("-:", width - 1)]);
                    let bases =
                        Range { low: range.low + offset, size: range.size - width + 1, ..range };
                    format!("[{} {operator} {width}]", self.index(bases, may_miss))
                }
            },
        }
    }

    /// `signal`, with an index for each unpacked dimension.
    pub fn word(&mut self, signal: &Signal, may_miss: bool) -> String {
        let index = |&range| match signal.dimensions.len() {
            1 => format!("[{}]", self.index(range, may_miss)),
            // Icarus needs indices of one kind. It checks only the flattened address, so an index
            // that misses could hit another row.
            _ => format!("[{}]", self.variable_index(range, false)),
        };
        signal.name.clone() + &signal.dimensions.iter().map(index).collect::<String>()
    }

    fn constant_part(&mut self, range: Range) -> String {
        let size = self.rng.i32(1..=range.size);
        Range { low: range.low + self.rng.i32(0..=range.size - size), size, ..range }.to_string()
    }

    /// A known index. It is never a constant out of range, which slang refuses.
    fn index(&mut self, range: Range, may_miss: bool) -> String {
        if self.one_in(5) {
            self.rng.i32(range.low..=range.high()).to_string()
        } else {
            self.variable_index(range, may_miss)
        }
    }

    fn variable_index(&mut self, range: Range, may_miss: bool) -> String {
        let is_fit = |signal: &&Signal| {
            signal.is_known && !signal.is_constant && signal.dimensions.is_empty()
        };
        let variables: Vec<_> =
            self.scope.iter().filter(is_fit).map(|signal| &signal.name).collect();
        if variables.is_empty() {
            return self.rng.i32(range.low..=range.high()).to_string();
        }
        let variable = variables[self.rng.usize(..variables.len())].clone();
        let Range { low, size, .. } = range;
        let width = size.ilog2() + 1;
        let index = match self.rng.u8(..3) {
            0 | 1 if may_miss => format!("{}'({variable})", width + self.rng.u32(..2)),
            _ if may_miss => format!("int'($unsigned({width}'({variable}))) + ({})", low - 1),
            0 | 1 if low == 0 && size > 1 => format!("$unsigned({}'({variable}))", width - 1),
            _ => format!("byte'($unsigned(8'({variable})) % {size} + ({low}))"),
        };
        // Icarus lets a narrow index wrap around.
        format!("/*<int'>*/({index})")
    }
}
