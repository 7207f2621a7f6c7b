//! What is asked of a model, and within which limits.

use std::num::NonZeroUsize;
use std::time::Instant;

/// A question. The default asks, with no limit, whether any property ever fails.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The one property to look at: `b3`, `j0` or the symbol on its line.
    pub property: Option<String>,
    /// Look only at steps 0 to this one, and find the shortest counterexample.
    pub bound: Option<usize>,
    /// When to give up.
    pub deadline: Option<Instant>,
    /// The resident memory of the whole process, in bytes, at which to give up.
    pub memory_limit: Option<u64>,
    /// How many engines may run at once; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// The seed of every random choice. With one job, a seed gives one result.
    pub seed: u64,
    /// Which engine to run.
    pub engine: Engine,
    /// Use only the word-level engines, on this backend.
    pub solver: Option<Solver>,
    /// Return a proof as a [`Certificate`](crate::Certificate).
    pub certificate: bool,
    /// Return a proof's [`invariant`](crate::Answer::invariant) as text.
    pub show_invariant: bool,
    /// The program and arguments of another BTOR2 checker to race too, or nothing.
    ///
    /// `{model}` in an argument stands for the model's file, which otherwise comes last. The
    /// checker's traces are replayed, but its proofs are taken on trust.
    pub external: Vec<String>,
    /// The uses of decision diagrams to leave out.
    pub no_bvdd: Vec<BvddUse>,
}

/// A place where the engines use bit-vector decision diagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BvddUse {
    /// IC3 keeps its frames as diagrams, and its lemmas speak of sets of values.
    Frames,
    /// The portfolio includes exact reachability.
    Reach,
    /// The reachable values of small groups of latches strengthen IC3 and k-induction.
    Invariants,
    /// BMC carries narrow inputs as diagrams before it calls the solver.
    Bmc,
}

impl BvddUse {
    /// Every use.
    pub const ALL: &[Self] = &[Self::Frames, Self::Reach, Self::Invariants, Self::Bmc];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Frames => "frames",
            Self::Reach => "reach",
            Self::Invariants => "invariants",
            Self::Bmc => "bmc",
        }
    }
}

/// A way to decide a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// A portfolio that suits the model and the cores.
    #[default]
    Auto,
    /// Bounded model checking.
    Bmc,
    /// k-induction with simple paths.
    Kind,
    /// IC3, also known as PDR.
    Ic3,
    /// Reachability with bit-vector decision diagrams.
    Bvdd,
    /// Abstraction refined by counterexamples.
    Cegar,
    /// Z3's solver for Horn clauses.
    Spacer,
}

impl Engine {
    /// Every engine.
    pub const ALL: &[Self] =
        &[Self::Auto, Self::Bmc, Self::Kind, Self::Ic3, Self::Bvdd, Self::Cegar, Self::Spacer];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Bmc => "bmc",
            Self::Kind => "kind",
            Self::Ic3 => "ic3",
            Self::Bvdd => "bvdd",
            Self::Cegar => "cegar",
            Self::Spacer => "spacer",
        }
    }
}

/// A backend for the word-level engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// Bit-blasting to the embedded SAT solver.
    Builtin,
    /// The SMT solver Bitwuzla.
    Bitwuzla,
    /// The SMT solver Z3.
    Z3,
}

impl Solver {
    /// Every backend.
    pub const ALL: &[Self] = &[Self::Builtin, Self::Bitwuzla, Self::Z3];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Bitwuzla => "bitwuzla",
            Self::Z3 => "z3",
        }
    }

    /// Whether this build has it. If not, a question that asks for it gets `unknown`.
    pub fn is_built(self) -> bool {
        crate::engine_options::backend(self).ensure_built().is_ok()
    }
}
