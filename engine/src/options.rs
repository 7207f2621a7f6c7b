//! What is asked of a model, and within which limits.
//!
//! The library `rotor` exports these types, so all of them that is not hidden is a stable interface.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::time::Instant;

use runtime::Limits;
use strum::{IntoStaticStr, VariantArray};

/// A question. The default asks, with no limit, whether any property ever fails.
///
/// A later release may add fields, so start from the default.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The one property to look at: `b3`, `j0` or the symbol on its line.
    pub property: Option<String>,
    /// The position of the one `bad` line to decide, once `property` is resolved.
    #[doc(hidden)]
    pub bad: Option<usize>,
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
    pub solver: Option<Backend>,
    /// Return a proof as a witness circuit.
    pub certificate: bool,
    /// Return a proof's invariant as text.
    pub show_invariant: bool,
    /// The program and arguments of another BTOR2 checker to race too, or nothing.
    ///
    /// `{model}` in an argument stands for the model's file, which otherwise comes last. The
    /// checker's traces are replayed, but its proofs are taken on trust.
    pub external: Vec<String>,
    /// The uses of decision diagrams to leave out.
    pub no_bvdd: Vec<BvddUse>,
    /// Check each step of every refutation of CaDiCaL's.
    #[doc(hidden)]
    pub checks_refutations: bool,
}

#[doc(hidden)]
impl Options {
    /// The options with which a user's question is put to the engine, or why this build cannot
    /// take it.
    pub fn validated(&self) -> Result<Self, String> {
        let spacer_needs = (self.engine == Engine::Spacer).then_some(Backend::Z3);
        self.solver.into_iter().chain(spacer_needs).try_for_each(Backend::ensure_built)?;
        // Only a final answer comes with a proof, so a bounded one may be found by any means.
        let is_final = self.bound.is_none();
        Ok(Self {
            certificate: self.certificate && is_final,
            show_invariant: self.show_invariant && is_final,
            ..self.clone()
        })
    }

    /// The deadline and the memory limit.
    pub fn limits(&self) -> Limits {
        Limits { deadline: self.deadline, memory: self.memory_limit }
    }

    /// The same means and limits, for a question of rotor's own without a bound or a property.
    pub fn unbounded(&self) -> Self {
        Self { bad: None, bound: None, ..self.clone() }
    }

    /// How many engines may run at once.
    pub fn job_count(&self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        self.jobs.map_or_else(|| *CORES, usize::from)
    }

    /// Whether `engine` is asked for, alone or as a part of the portfolio.
    pub fn runs(&self, engine: Engine) -> bool {
        self.engine == Engine::Auto || self.engine == engine
    }

    /// Whether decision diagrams may be put to this use.
    pub fn allows(&self, bvdd_use: BvddUse) -> bool {
        !self.no_bvdd.contains(&bvdd_use)
    }

    /// The most steps that a counterexample may have, step 0 included.
    pub fn max_steps(&self) -> usize {
        self.bound.map_or(usize::MAX, |bound| bound.saturating_add(1))
    }
}

/// Holds a reader to `limit`, or to the default one.
pub fn memory_meter(limit: Option<u64>) -> btor2::Meter {
    btor2::Meter::new(runtime::headroom(limit))
}

/// A place where the engines use bit-vector decision diagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum BvddUse {
    /// Frames are diagrams of value sets, in a search of their own and in one style of IC3.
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
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A way to decide a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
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
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A backend for the word-level engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// Bit-blasting to the embedded SAT solver.
    Builtin,
    /// The SMT solver Bitwuzla.
    Bitwuzla,
    /// The SMT solver Z3.
    Z3,
}

impl Backend {
    /// Every backend.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether this build has it. If not, a question that asks for it gets `unknown`.
    pub fn is_built(self) -> bool {
        match self {
            Self::Builtin => true,
            Self::Bitwuzla => cfg!(feature = "bitwuzla"),
            Self::Z3 => cfg!(feature = "z3"),
        }
    }

    /// Says how to get the backend, if this build lacks it.
    #[doc(hidden)]
    pub fn ensure_built(self) -> Result<(), String> {
        let name = self.name();
        let advice = || format!("this rotor is built without {name}; `make build` includes it");
        self.is_built().then_some(()).ok_or_else(advice)
    }
}
