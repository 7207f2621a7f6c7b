//! The elaborated design, as the program in `slang/` writes it.
//!
//! Parameters, generate blocks, types and the hierarchy are gone. Every value is one vector, with
//! the leftmost element of an array and the first member of a structure in its highest bits. Nodes
//! refer to each other by their positions in the tables of [`Tree`].

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::Error;

pub type PlaceId = usize;
pub type VariableId = usize;
pub type ExpressionId = usize;
pub type StatementId = usize;
pub type SequenceId = usize;
pub type PropertyId = usize;
pub type Label = usize;
/// The left and the right bound of a dimension.
pub type Bounds = (i64, i64);

#[derive(Deserialize)]
pub struct Tree {
    pub top: String,
    pub places: Vec<Option<(String, usize)>>,
    pub variables: Vec<Variable>,
    pub expressions: Vec<Expression>,
    pub statements: Vec<Statement>,
    pub subroutines: Vec<Subroutine>,
    /// They give static variables the values in their declarations.
    pub initialisers: Vec<StatementId>,
    pub processes: Vec<Process>,
    pub assertions: Vec<Assertion>,
    /// How many assertions slang itself finds in the design.
    pub source_assertions: usize,
    /// Those of the top module.
    pub ports: Vec<Port>,
    /// The ports that make one net of two, the innermost first.
    pub aliases: Vec<Alias>,
    /// Whether the reset that the user has named is still being held.
    pub in_reset: Option<ExpressionId>,
    pub warnings: Vec<String>,
}

impl Tree {
    pub fn error(&self, place: PlaceId, cause: impl Into<String>) -> Error {
        Error { place: self.places[place].clone(), cause: cause.into() }
    }

    pub fn remark(&self, place: PlaceId, text: String) -> String {
        Vec::from_iter(self.describe(place).into_iter().chain([text])).join(": ")
    }

    /// As `file:line`.
    pub fn describe(&self, place: PlaceId) -> Option<String> {
        self.places[place].as_ref().map(|(file, line)| format!("{file}:{line}"))
    }
}

#[derive(Clone, Deserialize)]
pub struct Variable {
    /// The hierarchical name, below the top module.
    pub name: String,
    pub place: PlaceId,
    pub kind: VariableKind,
    /// Those of the unpacked dimensions.
    pub bounds: Vec<Bounds>,
    pub element_width: u32,
    pub is_four_state: bool,
    /// What it starts with, if its type has more to say than all `x` or all 0.
    pub default: Option<ExpressionId>,
    /// Whether it is free at each step, whatever drives it.
    #[serde(default)]
    pub is_cut: bool,
}

impl Variable {
    pub fn element_count(&self) -> u64 {
        self.bounds.iter().map(|&bounds| length(bounds)).product()
    }

    pub fn width(&self) -> u64 {
        self.element_count() * u64::from(self.element_width)
    }

    /// The indices of the element at this position from the lowest bits.
    pub fn indices(&self, mut position: u64) -> Vec<i64> {
        let index = |&(left, right): &Bounds| {
            let from_right = (position % length((left, right))) as i64;
            position /= length((left, right));
            if left >= right { right + from_right } else { right - from_right }
        };
        let mut indices = Vec::from_iter(self.bounds.iter().rev().map(index));
        indices.reverse();
        indices
    }

    pub fn element_name(&self, position: u64) -> String {
        self.indices(position).iter().fold(self.name.clone(), |name, it| format!("{name}[{it}]"))
    }
}

pub fn length((left, right): Bounds) -> u64 {
    left.abs_diff(right) + 1
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum VariableKind {
    Net(Resolution),
    Static,
    /// A static variable of a task or a function, which all its callers share.
    Retained,
    Automatic,
}

/// What a net makes of two drivers that disagree.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Resolution {
    Wire,
    And,
    Or,
}

#[derive(Deserialize)]
pub struct Port {
    pub variable: VariableId,
    pub direction: Direction,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Direction {
    In,
    Out,
    /// The outside drives it wherever the design does not.
    InOut,
}

#[derive(Deserialize)]
pub struct Alias {
    pub inner: VariableId,
    pub outer: ExpressionId,
}

#[derive(Deserialize)]
pub struct Assertion {
    pub role: Role,
    /// The hierarchical name of its label.
    pub name: Option<String>,
    pub place: PlaceId,
    /// The path of the instance or the generate block that it is in, below the top module.
    pub instance: Option<String>,
    /// For an implication, the entry of its antecedent.
    pub antecedent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Role {
    Assert,
    Assume,
    Cover,
    /// An `$error` or a `$fatal`, which must never run.
    Report,
    /// A cover of rotor's own, of the left side of an implication.
    Antecedent,
}

impl Role {
    pub fn is_cover(self) -> bool {
        matches!(self, Self::Cover | Self::Antecedent)
    }
}

#[derive(Deserialize)]
pub struct Process {
    pub kind: ProcessKind,
    pub body: StatementId,
}

#[derive(Deserialize)]
pub enum ProcessKind {
    Initial,
    Continuous,
    /// The connection of an input port.
    Input,
    /// A driver that yields to any other.
    Pull,
    Combinational,
    /// Combinational, with a sensitivity list.
    Sensitive(Vec<ExpressionId>),
    Clocked(Clock),
}

#[derive(PartialEq, Eq, Deserialize)]
pub struct Clock {
    pub edges: Vec<Edge>,
    pub place: PlaceId,
}

#[derive(PartialEq, Eq, Deserialize)]
pub struct Edge {
    pub signal: ExpressionId,
    pub is_rising: bool,
    /// The condition after `iff`.
    pub gate: Option<ExpressionId>,
}

#[derive(Deserialize)]
pub struct Subroutine {
    pub arguments: Vec<VariableId>,
    pub result: Option<VariableId>,
    pub body: StatementId,
}

#[derive(Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    pub place: PlaceId,
}

#[derive(Deserialize)]
pub enum StatementKind {
    Evaluate(ExpressionId),
    Sequence(Vec<StatementId>),
    Block {
        label: Label,
        body: StatementId,
    },
    /// Goes on after the block with this label.
    Leave(Label),
    /// Begins the life of an automatic variable.
    Declare {
        variable: VariableId,
        value: Option<ExpressionId>,
    },
    If {
        condition: ExpressionId,
        then: Option<StatementId>,
        otherwise: Option<StatementId>,
    },
    Case(Case),
    /// It is an error if it can run.
    Refuse(String),
    While {
        condition: ExpressionId,
        body: StatementId,
        /// What the steps of a `for` change.
        #[serde(default)]
        counters: Vec<VariableId>,
    },
    Repeat {
        count: ExpressionId,
        body: StatementId,
    },
    Foreach {
        variable: VariableId,
        bounds: Bounds,
        body: StatementId,
    },
    /// An assertion, with its actions.
    Check {
        assertion: usize,
        condition: ExpressionId,
        then: Option<StatementId>,
        otherwise: Option<StatementId>,
    },
    Monitor(Monitor),
}

/// An assertion of a temporal property, in a process with one clock edge or none.
#[derive(Deserialize)]
pub struct Monitor {
    pub assertion: usize,
    pub formula: Formula,
    /// The Boolean expressions in the formula.
    pub atoms: Vec<ExpressionId>,
    pub locals: Vec<VariableId>,
    /// Those of the local variables.
    pub assignments: Vec<ExpressionId>,
    /// The parts of those that an attempt would have to remember, unless they are constant.
    pub captured: Vec<ExpressionId>,
    pub disable: Option<ExpressionId>,
    /// Whether only the first tick starts an attempt.
    pub is_once: bool,
    pub has_asynchronous_abort: bool,
}

#[derive(Deserialize)]
pub struct Formula {
    pub sequences: Vec<Sequence>,
    pub properties: Vec<Property>,
    pub root: PropertyId,
    /// If the root is an implication, that its left side matches.
    pub antecedent: Option<PropertyId>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub enum Sequence {
    /// No tick.
    Empty,
    /// Any one tick.
    Tick,
    Test {
        atom: usize,
        value: bool,
    },
    /// Any one tick, at which this assignment is made.
    Assign(usize),
    /// `##1`.
    Concat(SequenceId, SequenceId),
    /// `##0`.
    Fuse(SequenceId, SequenceId),
    Or(SequenceId, SequenceId),
    And(SequenceId, SequenceId),
    Intersect(SequenceId, SequenceId),
    Repeat {
        body: SequenceId,
        min: u32,
        max: Option<u32>,
    },
    /// The earliest match of any of them.
    FirstMatch(BTreeSet<SequenceId>),
}

#[derive(Deserialize)]
pub enum Property {
    /// The sequence has a match at whose last tick `then` holds. Unless it is strong, to wait for
    /// one for ever is enough.
    Match {
        sequence: SequenceId,
        then: Option<PropertyId>,
        is_strong: bool,
        #[serde(default)]
        aborts: Vec<Abort>,
    },
    Not(PropertyId),
    And(PropertyId, PropertyId),
    Until {
        held: PropertyId,
        goal: PropertyId,
        is_strong: bool,
        #[serde(default)]
        aborts: Vec<Abort>,
    },
}

/// An atom that ends a property, and whether that then holds. The outermost comes first.
pub type Abort = (usize, bool);

#[derive(Deserialize)]
pub struct Case {
    pub manner: Matching,
    pub selector: ExpressionId,
    pub arms: Vec<(Vec<Item>, StatementId)>,
    pub default: Option<StatementId>,
}

/// Which digits match anything.
#[derive(Clone, Copy, Deserialize)]
pub enum Matching {
    /// None, as in `case` and `===`.
    Normal,
    /// As in `casex`.
    WildcardXOrZ,
    /// As in `casez`.
    WildcardJustZ,
    /// `x` and `z` on the right, as in `inside` and `==?`.
    Inside,
}

#[derive(Deserialize)]
pub enum Item {
    Value(ExpressionId),
    /// A missing bound is `$`.
    Range(Option<ExpressionId>, Option<ExpressionId>),
}

#[derive(Deserialize)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub width: u32,
    pub is_signed: bool,
}

#[derive(Deserialize)]
pub enum ExpressionKind {
    /// The digits `0`, `1`, `x` and `z`, the highest first.
    Constant(String),
    Variable(VariableId),
    Member {
        base: ExpressionId,
        low: u32,
    },
    Select(Select),
    /// The highest part first.
    Concat(Vec<ExpressionId>),
    Replicate(ExpressionId),
    /// `{<< block {operand}}`.
    Reverse {
        operand: ExpressionId,
        block: u32,
    },
    Resize {
        operand: ExpressionId,
        by_sign: bool,
        is_four_state: bool,
    },
    Unary(Unary, ExpressionId),
    Binary(Binary, ExpressionId, ExpressionId),
    Conditional {
        condition: ExpressionId,
        then: ExpressionId,
        otherwise: ExpressionId,
        /// Whether an arm calls or assigns.
        has_effects: bool,
    },
    Inside {
        operand: ExpressionId,
        items: Vec<Item>,
    },
    Assign(Assign),
    /// The old value of the target that is being updated, or the argument that is being copied out.
    Held,
    Call(Call),
    /// The value from before any process ran in this step.
    Sampled(ExpressionId),
    Past(Past),
    Real(Real, Vec<ExpressionId>),
    /// It is an error if anything depends on it.
    Fault(String),
    AnyConst,
    AnySeq,
    InitState,
    InReset,
    GlobalClock,
}

/// As many elements as fill the width, from `index + lowest` upwards.
#[derive(Deserialize)]
pub struct Select {
    pub base: ExpressionId,
    pub index: ExpressionId,
    pub lowest: i64,
    pub bounds: Bounds,
    pub is_four_state: bool,
}

#[derive(Deserialize)]
pub struct Assign {
    pub target: ExpressionId,
    pub value: ExpressionId,
    #[serde(default)]
    pub is_nonblocking: bool,
    /// As `+=` is.
    #[serde(default)]
    pub is_update: bool,
    #[serde(default)]
    pub is_postfix: bool,
}

#[derive(Deserialize)]
pub struct Call {
    pub subroutine: usize,
    pub inputs: Vec<(VariableId, ExpressionId)>,
    /// Each with the assignment that copies it out.
    pub outputs: Vec<(VariableId, ExpressionId)>,
}

#[derive(Deserialize)]
pub struct Past {
    pub operand: ExpressionId,
    pub ticks: u32,
    pub gate: Option<ExpressionId>,
    /// In a subroutine it is that of the calling process.
    pub clock: Option<Clock>,
    /// Whether every step is a tick, unless it has a clock.
    pub is_clockless: bool,
    /// Whether it is 0 before the first tick, and not `x`.
    pub starts_at_zero: bool,
}

/// The functions on reals, which are their 64 bits, and between them and integers.
#[derive(Clone, Copy, Deserialize)]
pub enum Real {
    FromInteger,
    Round,
    Truncate,
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Sin,
    Cos,
    Tan,
    Atan,
    Tanh,
    Exp,
    Ln,
    Log10,
    Sqrt,
    Floor,
    Ceil,
}

/// Operators have slang's names.
#[derive(Clone, Copy, Deserialize)]
pub enum Unary {
    Plus,
    Minus,
    BitwiseNot,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    BitwiseNand,
    BitwiseNor,
    BitwiseXnor,
    LogicalNot,
    CountOnes,
    OneHot,
    OneHot0,
    IsUnknown,
    CeilLog2,
}

#[derive(Clone, Copy, Deserialize)]
#[expect(clippy::enum_variant_names, reason = "they are slang's")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Mod,
    Power,
    BinaryAnd,
    BinaryOr,
    BinaryXor,
    BinaryXnor,
    Equality,
    Inequality,
    CaseEquality,
    CaseInequality,
    WildcardEquality,
    WildcardInequality,
    GreaterThanEqual,
    GreaterThan,
    LessThanEqual,
    LessThan,
    LogicalAnd,
    LogicalOr,
    LogicalImplication,
    LogicalEquivalence,
    LogicalShiftLeft,
    LogicalShiftRight,
    ArithmeticShiftLeft,
    ArithmeticShiftRight,
}
