//! What is asked of [`check`](crate::check), and within which limits.

use std::time::Instant;

/// A question about a model.
#[derive(Clone, Debug)]
pub struct Options {
    /// The position of one `bad` line. Without it, the question is whether any of them fails.
    pub property: Option<usize>,
    /// Look only at steps 0 to this one, and find the shortest counterexample.
    pub bound: Option<usize>,
    /// When to give up.
    pub deadline: Option<Instant>,
    /// The resident memory of the process, in bytes, at which to give up.
    pub memory_limit: Option<u64>,
    /// How many engines may run at once. With one, a seed gives one result.
    pub jobs: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// Which engine to run.
    pub engine: Engine,
    /// Carry a proof back to the model, check it there and return it as a witness circuit.
    pub certificate: bool,
    /// Return a proof's invariant as text.
    pub invariant: bool,
    /// Use only the word-level engines, on this backend.
    pub backend: Option<Backend>,
    /// The program and arguments of another BTOR2 checker to race too.
    pub external: Option<Vec<String>>,
    /// Where decision diagrams may be used.
    pub diagrams: Diagrams,
}

/// A switch for each use of decision diagrams.
#[derive(Clone, Copy, Debug)]
pub struct Diagrams {
    /// As the frames of IC3.
    pub frames: bool,
    /// For exact reachability in the portfolio.
    pub reach: bool,
    /// For the invariants of small groups of latches.
    pub invariants: bool,
    /// For the narrow inputs of BMC.
    pub bmc: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            property: None,
            bound: None,
            deadline: None,
            memory_limit: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            seed: 0,
            engine: Engine::Auto,
            certificate: false,
            invariant: false,
            backend: None,
            external: None,
            diagrams: Diagrams { frames: true, reach: true, invariants: true, bmc: true },
        }
    }
}

impl Options {
    /// Whether `engine` is asked for, alone or as a part of the portfolio.
    pub fn runs(&self, engine: Engine) -> bool {
        self.engine == Engine::Auto || self.engine == engine
    }

    /// The most steps that a counterexample may have, step 0 included.
    pub fn max_steps(&self) -> usize {
        self.bound.map_or(usize::MAX, |bound| bound.saturating_add(1))
    }
}

/// A way to decide a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A portfolio that suits the model and the cores.
    Auto,
    /// Bounded model checking.
    Bmc,
    /// k-induction with simple paths.
    Kind,
    /// IC3, also known as PDR.
    Ic3,
    /// Exact reachability with bit-vector decision diagrams.
    Bvdd,
    /// IC3 on an abstraction that spurious traces refine.
    Cegar,
    /// Z3's solver for Horn clauses.
    Spacer,
}

/// A solver for terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Our bit-blaster on CaDiCaL, with array lemmas on demand.
    Builtin,
    /// Bitwuzla, in a worker process.
    Bitwuzla,
    /// Z3, in a worker process.
    Z3,
}

impl Backend {
    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Bitwuzla => "bitwuzla",
            Self::Z3 => "z3",
        }
    }

    /// Says how to get the backend, if this build lacks it.
    pub fn ensure_built(self) -> Result<(), String> {
        let (name, is_built) = match self {
            Self::Builtin => return Ok(()),
            Self::Bitwuzla => (self.name(), cfg!(feature = "bitwuzla")),
            Self::Z3 => (self.name(), cfg!(feature = "z3")),
        };
        let advice = || format!("this rotor is built without {name}; `make build` includes it");
        is_built.then_some(()).ok_or_else(advice)
    }
}

impl Engine {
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
