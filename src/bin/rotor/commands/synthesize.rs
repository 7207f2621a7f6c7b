use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ArgGroup;
use rotor::{
    Build, Condition, Harness, Monitor, Options, Program, Question, SequenceSearch, Synthesis,
    SynthesisVerdict,
};
use serde::Serialize;

use crate::flags::{Compiling, Environment, Limits, Reporting};
use crate::output::{Elapsed, Report, Status, Text, console};
use crate::watch::{Stopped, Watch};

/// Find constants that make a program right, or the shortest instructions for a function
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 found, 1 impossible, 2 unknown or error")]
#[command(group(contract()))]
pub struct Synthesize {
    /// A RISC-V ELF file; or, for the checks, C, C++ and LLVM IR files to compile
    #[arg(required = true, value_name = "PROGRAM")]
    files: Vec<PathBuf>,
    /// The function that is called [default: main]
    #[arg(long, value_name = "F", display_order = 0)]
    function: Option<String>,
    /// A `const volatile` variable that may change; repeatable [default: all in the function's file]
    #[arg(long, value_name = "NAME", value_delimiter = ',', display_order = 0)]
    hole: Vec<String>,
    /// Make this C expression hold at return, and not the checks of `rotor check`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 0)]
    ensures: Option<String>,
    /// A C expression that holds at entry; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 0)]
    assume: Vec<String>,
    /// Let globals start with their load-time values, and not with any
    #[arg(long, requires = "ensures", display_order = 0)]
    initial_data: bool,
    /// Find a shortest sequence of instructions that equals the function, and no constants
    #[arg(long, conflicts_with_all = ["hole", "initial_data"], help_heading = "Sequences")]
    sequence: bool,
    /// What it may use: instructions, or i, m, zba, zbb, zbc, zbs and zicond [default: i]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[arg(requires = "sequence", help_heading = "Sequences")]
    instructions: Vec<String>,
    /// The most instructions to try [default: 4]
    #[arg(long, value_name = "N", requires = "sequence", help_heading = "Sequences")]
    max_length: Option<usize>,
    #[command(flatten)]
    environment: Environment,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    reporting: Reporting,
}

/// The flags that ask about one function of an ELF file, and so not about a whole program.
fn contract() -> ArgGroup {
    let group = ArgGroup::new("contract").args(["ensures", "sequence"]);
    group.requires("function").conflicts_with_all(["Environment", "Compiling"])
}

/// A search, with the program that it is about.
type Prepared = Box<dyn Fn(&Options, &Monitor) -> Result<Synthesis, rotor::Error> + Send + Sync>;

#[derive(Serialize)]
struct SynthesisReport {
    verdict: String,
    elapsed: Elapsed,
    reason: Option<String>,
    meaning: String,
    holes: Vec<Hole>,
    sequence: Option<Vec<String>>,
    among: Vec<String>,
    minimal: bool,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Hole {
    name: String,
    value: String,
    was: String,
}

impl Synthesize {
    pub fn run(self) -> Result<Status> {
        let (options, reporting) = (self.limits.options(), self.reporting.clone());
        let watch = Watch::new(&options)?;
        let search = watch.read("reading the program", move || self.prepare());
        let found =
            search.and_then(|it| watch.run("solving", move |monitor| it(&options, monitor)));
        let synthesis = Stopped::recover(found, Synthesis::unknown)?;
        let status = match synthesis.verdict {
            SynthesisVerdict::Found => Status::Holds,
            SynthesisVerdict::Impossible => Status::Fails,
            SynthesisVerdict::Unknown => Status::Undecided,
        };
        console::warn(&synthesis.warnings);
        reporting.print(&SynthesisReport::from(synthesis), &watch.monitor).map(|()| status)
    }

    fn prepare(self) -> Result<Prepared> {
        let Self { files, function, hole: holes, assume: assumptions, .. } = self;
        if !self.sequence && self.ensures.is_none() {
            let inspection = self.environment.inspection(&assumptions);
            let build = self.compiling.build(&inspection.scenario.checks);
            let harness = Harness::load(&files, function.as_deref(), &build)?;
            return Ok(Box::new(move |options, monitor| {
                harness.fill_holes(&holes, &inspection, options, monitor)
            }));
        }
        let (program, function) = match &files[..] {
            [file] if !Build::is_source(file) => {
                (Program::read(file)?, function.unwrap_or_default())
            }
            _ => bail!("--ensures and --sequence take one ELF file, built with -g"),
        };
        if let Some(text) = self.ensures {
            let mut question = Question::ensures(&function, Condition::Expression(text));
            (question.assumptions, question.initial_data) = (assumptions, self.initial_data);
            return Ok(Box::new(move |options, monitor| {
                program.fill_holes(&holes, &question, options, monitor)
            }));
        }
        let mut search = SequenceSearch::new(&function);
        (search.instructions, search.assumptions) = (self.instructions, assumptions);
        search.max_length = self.max_length.unwrap_or(search.max_length);
        Ok(Box::new(move |options, monitor| program.shortest_sequence(&search, options, monitor)))
    }
}

impl From<Synthesis> for SynthesisReport {
    fn from(it: Synthesis) -> Self {
        let has_sequence = it.verdict == SynthesisVerdict::Found && !it.vocabulary.is_empty();
        let hole =
            |rotor::FilledHole { name, value, old_value: was, .. }| Hole { name, value, was };
        Self {
            verdict: it.verdict.to_string(),
            elapsed: Elapsed::now(),
            reason: it.reason,
            meaning: it.meaning,
            holes: it.holes.into_iter().map(hole).collect(),
            sequence: has_sequence.then_some(it.instructions),
            among: it.vocabulary,
            minimal: it.is_minimal,
            assumptions: it.assumptions,
            warnings: it.warnings,
        }
    }
}

impl Report for SynthesisReport {
    fn write_text(&self, text: &mut Text) {
        let hole = |Hole { name, value, was }: &Hole| match value == was {
            true => format!("{name} = {value} (unchanged)"),
            false => format!("{name} = {value} (was {was})"),
        };
        let sequence = self.sequence.iter();
        text.field("verdict", [&self.verdict]);
        text.field("elapsed", [self.elapsed]);
        text.field("reason", &self.reason);
        text.field("meaning", [&self.meaning]);
        text.field("holes", self.holes.iter().map(hole));
        text.field(
            "sequence",
            sequence.flat_map(|it| it.iter().map(String::as_str).chain(["ret"])),
        );
        text.field("among", (!self.among.is_empty()).then(|| self.among.join(" ")));
        text.field("assumes", &self.assumptions);
    }
}
