//! What can be asked about a function.

use std::sync::Arc;

use btor2::Op;

use crate::{Program, Scenario};

/// A question about every call of one function.
#[derive(Clone)]
pub struct Question<'a> {
    /// The program that holds the function.
    pub program: &'a Program,
    /// The function, by name or by address.
    pub function: &'a str,
    /// What a counterexample does.
    pub goal: &'a Goal,
    /// C expressions that hold at entry.
    pub assumptions: &'a [String],
    /// Whether variables start with their load-time values, and not with any.
    pub initial_data: bool,
    /// How the model is built.
    pub layer: Layer,
    /// Whether to prefer a counterexample whose pointers lead to memory that a debugger can write.
    pub prefers_usable_pointers: bool,
}

impl<'a> Question<'a> {
    /// With variables that start as anything, and at the default layer.
    pub(crate) fn new(
        program: &'a Program,
        function: &'a str,
        goal: &'a Goal,
        assumptions: &'a [String],
    ) -> Self {
        let (initial_data, layer, prefers_usable_pointers) = Default::default();
        Self { program, function, goal, assumptions, initial_data, layer, prefers_usable_pointers }
    }
}

/// The event that a question looks for.
#[derive(Clone, Debug)]
pub enum Goal {
    /// A run comes to an address, a `FILE:LINE` or a symbol.
    Reach(String),
    /// The function returns, and the condition fails.
    Violate(Condition),
    /// The function returns, and the condition holds.
    Satisfy(Condition),
    /// The condition fails at some step.
    Break(Condition),
    /// A whole program fails a check.
    Fail(Scenario),
    /// Another function ends differently from the same call.
    Differ {
        /// The program that holds it.
        program: Arc<Program>,
        /// The function, by name or by address.
        function: String,
        /// The one register to compare, and not the result and memory.
        register: Option<String>,
    },
    /// This other function of the program ends differently, from a call on which the first does
    /// not trap.
    Refine(String),
}

/// Which accesses through different pointers are assumed not to overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separation {
    /// Any may.
    #[default]
    None,
    /// Those that look like objects of different types.
    ByType,
    /// All of them.
    ByPointer,
}

/// In what two functions differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Difference {
    /// The result, or a register that the caller counts on.
    Result,
    /// Memory that the caller can see.
    Memory,
    /// The accesses to devices and `volatile` objects: their order, addresses, widths or values.
    VolatileAccess,
    /// The calls of functions without code: their order, their arguments or the memory that they get.
    Call,
    /// One returns, and the other traps.
    Ending,
    /// The source of a refinement returns, and its target traps.
    UndefinedBehaviour,
}

impl Difference {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Something that is true or false of a state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Condition {
    /// A C expression over parameters, globals, registers and `result`.
    Expression(String),
    /// A whole register, compared with a number.
    Register {
        /// `a0`, `x10` or `10`.
        register: String,
        /// How it compares.
        comparison: Comparison,
        /// Decimal or `0x`, and maybe negative.
        value: String,
    },
}

/// A comparison, signed or unsigned, named as in BTOR2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Comparison { Eq, Neq, Slt, Slte, Sgt, Sgte, Ult, Ulte, Ugt, Ugte }

impl Comparison {
    /// Every comparison.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The operator, whether its operands change places, and whether it is negated.
    pub(crate) fn parts(self) -> (Op, bool, bool) {
        use Comparison::*;
        let op = match self {
            Eq | Neq => Op::Eq,
            Slt | Slte | Sgt | Sgte => Op::Slt,
            Ult | Ulte | Ugt | Ugte => Op::Ult,
        };
        (
            op,
            matches!(self, Slte | Sgt | Ulte | Ugt),
            matches!(self, Neq | Slte | Sgte | Ulte | Ugte),
        )
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Expression(text) => out.write_str(text),
            Self::Register { register, comparison, value } => {
                write!(out, "{register} {} {value}", comparison.name())
            }
        }
    }
}

/// A way to turn a question into a model. It changes the cost, never the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[non_exhaustive]
pub enum Layer {
    /// Layer 0: one instruction a step, 32 registers and an array of bytes.
    #[strum(serialize = "0")]
    Machine,
    /// Layer 1: symbolic execution, which unrolls every loop.
    #[strum(serialize = "1")]
    Unrolled,
    /// Layer 2: the same, but cut into blocks at loops that do not unroll, with their invariants.
    #[strum(serialize = "2")]
    Blocks,
    /// Layer 3: the same, with sets of values that prune branches, resolve jumps and narrow state.
    #[default]
    #[strum(serialize = "3")]
    ValueSets,
}

impl Layer {
    /// Every layer, the plainest first.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The number on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
