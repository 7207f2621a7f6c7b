//! `rotor synthesize`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use rotor::{
    Build, Condition, Harness, Inspection, Monitor, Options, Program, Question, SequenceSearch,
    Synthesis, SynthesisVerdict,
};
use serde_json::{Value, json};

use crate::arguments::Limits;
use crate::report::{self, Report, show_diagnostics};
use crate::status::Status;
use crate::verbs::{Compiling, World};
use crate::watch::{Stopped, Watch};

#[derive(Args, Clone)]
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
    /// Print one JSON object on standard output, errors included
    #[arg(long)]
    pub json: bool,
    /// Find a shortest sequence of instructions that equals the function, and no constants
    #[arg(long, conflicts_with_all = ["hole", "initial_data"], help_heading = "Sequences")]
    sequence: bool,
    /// What it may use: instructions, or i, m, zba, zbb, zbc, zbs and zicond [default: i]
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        requires = "sequence",
        help_heading = "Sequences"
    )]
    instructions: Vec<String>,
    /// The most instructions to try [default: 4]
    #[arg(long, value_name = "N", requires = "sequence", help_heading = "Sequences")]
    max_length: Option<usize>,
    #[command(flatten)]
    world: World,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    limits: Limits,
}

/// The flags that ask about one function of an ELF file, and so not about a whole program.
fn contract() -> ArgGroup {
    let group = ArgGroup::new("contract").args(["ensures", "sequence"]);
    group.requires("function").conflicts_with_all(["World", "Compiling"])
}

/// A search, with the program that it is about.
type Prepared = Box<dyn FnOnce(&Options, &Monitor) -> Result<Synthesis, rotor::Error> + Send>;

pub fn run(arguments: &Synthesize, start: Instant) -> Result<Status> {
    let (options, is_json) = (arguments.limits.options(start), arguments.json);
    let (watch, arguments) = (Watch::new(start, &options)?, arguments.clone());
    let synthesis = watch
        .run("reading the program", move || arguments.prepare())
        .and_then(|search| {
            watch.run_with_grace("solving", move |monitor| Ok(search(&options, monitor)?))
        })
        .or_else(|error| Stopped::reason(error).map(Synthesis::unknown))?;
    report::warn(&synthesis.warnings);
    describe(&synthesis, start.elapsed()).print(is_json)?;
    Ok(match synthesis.verdict {
        SynthesisVerdict::Found => Status::Holds,
        SynthesisVerdict::Impossible => Status::Fails,
        SynthesisVerdict::Unknown => Status::Undecided,
    })
}

impl Synthesize {
    fn prepare(self) -> Result<Prepared> {
        let Self { files, function, hole: holes, assume: assumptions, .. } = self;
        if !self.sequence && self.ensures.is_none() {
            let harness = Harness::load(&files, function.as_deref(), &self.compiling.build());
            let harness = harness.map_err(|error| show_diagnostics(error, self.json))?;
            let mut inspection = Inspection::default();
            (inspection.scenario, inspection.assumptions) = (self.world.scenario(), assumptions);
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

fn describe(synthesis: &Synthesis, elapsed: Duration) -> Report {
    let Synthesis { verdict, holes, instructions, vocabulary, .. } = synthesis;
    let (mut report, is_found) = (Report::default(), *verdict == SynthesisVerdict::Found);
    report.field("verdict", Some(verdict.to_string()));
    report.elapsed(elapsed);
    report.field("reason", synthesis.reason.as_deref());
    report.field("meaning", Some(&synthesis.meaning[..]));
    report.lines(
        "holes",
        holes.iter().map(|hole| match hole.value == hole.old_value {
            true => format!("{} = {} (unchanged)", hole.name, hole.value),
            false => format!("{} = {} (was {})", hole.name, hole.value, hole.old_value),
        }),
    );
    let holes = holes
        .iter()
        .map(|hole| json!({ "name": hole.name, "value": hole.value, "was": hole.old_value }));
    report.json_only("holes", holes.collect::<Value>());
    let has_sequence = is_found && !vocabulary.is_empty();
    report.lines(
        "sequence",
        instructions.iter().map(String::as_str).chain(has_sequence.then_some("ret")),
    );
    report.json_only("sequence", has_sequence.then_some(&instructions[..]));
    report.lines("among", (!vocabulary.is_empty()).then(|| vocabulary.join(" ")));
    report.json_only("among", &vocabulary[..]);
    report.json_only("minimal", synthesis.is_minimal);
    report.lines("assumes", &synthesis.assumptions);
    report.json_only("assumptions", &synthesis.assumptions[..]);
    report.json_only("warnings", &synthesis.warnings[..]);
    report
}
