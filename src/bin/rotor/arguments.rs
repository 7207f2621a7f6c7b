//! The list of commands, and the flags that several of them share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use rotor::{BvddUse, Engine, Options, Solver};

use crate::btormc::Btormc;
use crate::certify::Certify;
use crate::convert::Convert;
use crate::each::Spread;
use crate::reading::Reading;
use crate::synthesize::Synthesize;
use crate::verbs::ProgramCommand;

pub const EXIT_STATUS: &str =
    "Exit status: 0 proved or unreachable, 1 reachable, 2 unknown or error";

const BYTES_PER_MB: u64 = 1 << 20;

#[derive(Parser)]
#[command(name = "rotor", version, about)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Decide the properties of a design in BTOR2, AIGER, STS or Verilog
    #[command(after_help = EXIT_STATUS)]
    Solve {
        #[command(flatten)]
        search: Search,
        #[command(flatten)]
        reading: Reading,
        #[command(flatten)]
        spread: Spread,
    },
    /// Decide the properties of a BTOR2 model
    #[command(after_help = EXIT_STATUS)]
    SolveBtor2 {
        /// The model: plain, gzip or xz; `-` is standard input
        file: PathBuf,
        #[command(flatten)]
        search: Search,
        #[command(flatten)]
        spread: Spread,
    },
    /// Write a design as BTOR2, as AIGER or for Graphviz
    Convert(Convert),
    /// Stand in for btormc as an engine of SymbiYosys
    Btormc(Btormc),
    /// Print a model in canonical form: dense ids, decimal constants, no symbols
    Btor2Roundtrip {
        /// The model: plain, gzip or xz; `-` is standard input
        file: PathBuf,
    },
    /// Check anyone's witness or certificate against a model
    #[command(after_help = "Exit status: 0 valid, 1 invalid, 2 unknown or error")]
    Certify(Certify),
    #[command(flatten)]
    Program(Box<ProgramCommand>),
    /// Find constants that make a program right, or the shortest instructions for a function
    Synthesize(Box<Synthesize>),
    /// Print a script with which a shell completes rotor's commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the manual pages
    Man {
        /// Where they go
        folder: PathBuf,
    },
}

/// The flags of every question.
#[derive(Args)]
pub struct Search {
    /// Look at steps 0 to N only, and find the shortest counterexample; the largest N counts
    #[arg(long, value_name = "N")]
    pub bound: Vec<usize>,
    /// Give each property a verdict of its own
    #[arg(long, conflicts_with = "property")]
    pub all_properties: bool,
    /// The engine to run [default: auto, the portfolio]
    #[arg(long, value_parser = one_of(Engine::ALL, Engine::name))]
    engine: Option<Engine>,
    /// Seek a final answer, whatever --bound says
    #[arg(long, visible_alias = "portfolio", overrides_with = "unbounded")]
    pub unbounded: bool,
    /// The same as --engine cegar
    #[arg(long, conflicts_with = "engine")]
    cegar: bool,
    /// Use only the word-level engines, on this backend
    #[arg(long, value_parser = one_of(Solver::ALL, Solver::name))]
    solver: Option<Solver>,
    /// Race another BTOR2 checker too; the model's file replaces {model}, or else comes last
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    external: Option<Words>,
    /// Leave out these uses of decision diagrams [default: all of them]
    #[arg(long, value_name = "USE", value_parser = one_of(BvddUse::ALL, BvddUse::name))]
    #[arg(num_args = 0.., require_equals = true, value_delimiter = ',')]
    #[arg(default_missing_values = BvddUse::ALL.iter().map(|bvdd_use| bvdd_use.name()))]
    no_bvdd: Vec<BvddUse>,
    #[command(flatten)]
    pub common: Common,
    /// Write a counterexample as a witness of BTOR2 or AIGER, or as a table for STS
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub witness: Option<PathBuf>,
    /// Write a counterexample as a waveform
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub vcd: Option<PathBuf>,
    /// Write a proof as a witness circuit
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub certificate: Option<PathBuf>,
    /// Print the invariant of a proof, with the model's own names
    #[arg(long, help_heading = "Evidence")]
    pub show_invariant: bool,
}

/// A program and its arguments.
#[derive(Clone)]
struct Words(Vec<String>);

#[derive(Args)]
pub struct Common {
    /// Look at one property only: b3, j0 or its symbol
    #[arg(long)]
    property: Option<String>,
    /// Print one JSON object on standard output, errors included
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args, Clone)]
pub struct Limits {
    /// Give up after this much wall time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Give up at this much resident memory
    #[arg(long, value_name = "MB", help_heading = "Limits")]
    memory_limit: Option<NonZeroU64>,
    /// How many engines may run at once [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    jobs: Option<NonZeroUsize>,
    /// The seed of random choices; with --jobs 1, one seed gives one result
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Limits")]
    seed: u64,
}

impl Command {
    /// Whether a node of a cluster runs it, for one property.
    pub fn is_task(&self) -> bool {
        matches!(self, Self::Solve { spread, .. } | Self::SolveBtor2 { spread, .. }
            if spread.slurm_task.is_some())
    }
}

impl Common {
    pub fn options(&self, start: Instant) -> Options {
        let mut options = self.limits.options(start);
        options.property = self.property.clone();
        options
    }
}

impl Limits {
    pub fn options(&self, start: Instant) -> Options {
        let mut options = Options::default();
        options.deadline = self.timeout.and_then(|timeout| start.checked_add(timeout));
        options.memory_limit = self.memory_limit.map(|mb| mb.get().saturating_mul(BYTES_PER_MB));
        options.jobs = self.jobs;
        options.seed = self.seed;
        options
    }

    /// Text that changes with the limits.
    pub fn text(&self) -> String {
        format!("{:?}", (self.timeout, self.memory_limit, self.jobs))
    }
}

impl Search {
    pub fn options(&self, start: Instant) -> Options {
        let mut options = self.common.options(start);
        options.bound = self.bound.iter().copied().max().filter(|_| !self.unbounded);
        options.engine = if self.cegar { Engine::Cegar } else { self.engine.unwrap_or_default() };
        options.solver = self.solver;
        options.external = self.external.clone().map_or_else(Vec::new, |words| words.0);
        options.no_bvdd = self.no_bvdd.clone();
        options.certificate = self.certificate.is_some();
        options.show_invariant = self.show_invariant;
        options
    }
}

/// Keeps clap out of the library's interface, where a derive would put it.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).map(move |word| {
        all.iter().copied().find(|&value| name(value) == word).expect("clap admits only the names")
    })
}

fn words(command: &str) -> Result<Words, &'static str> {
    match shlex::split(command) {
        None => Err("a quote is not closed"),
        Some(words) if words.is_empty() => Err("expected a command, such as 'btormc --kind'"),
        Some(words) => Ok(Words(words)),
    }
}

pub fn seconds(word: &str) -> Result<Duration, &'static str> {
    let seconds = word.parse::<f64>().ok().filter(|&seconds| seconds >= 0.0);
    let seconds = seconds.ok_or("expected a number of seconds, such as 10 or 0.5")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
