//! The flags that SymbiYosys gives btormc, and the lines that it reads.
//!
//! SymbiYosys takes the last line to mean that nothing else is reachable, and any exit status but 0
//! for an error. So an open question ends with an error, and without that line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rotor::{Answer, Design, Model, Monitor, Options, Verdict};

use crate::flags::Scope;
use crate::output::{Status, console};
use crate::watch::Watch;

const NAME: &str = "btormc";
const PREFIX: &str = "[rotor>mc]";

/// Stand in for btormc as an engine of SymbiYosys
#[derive(clap::Args)]
pub struct Btormc {
    /// The model in BTOR2
    #[arg(default_value = "-")]
    file: PathBuf,
    /// 1 to stop at the first bad state, 0 for a witness of each
    #[arg(long, value_name = "0|1", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=1))]
    stop_first: u8,
    /// The last step to look at; also written -kmax
    #[arg(long, value_name = "N", default_value_t = 20)]
    kmax: usize,
    /// The first step to look at; also written -kmin
    #[arg(long, value_name = "N", default_value_t = 0)]
    kmin: usize,
    /// Accepted, and without effect
    #[arg(short, value_name = "LEVEL")]
    verbosity: Option<u8>,
    /// Accepted, and without effect
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: Scope,
}

/// The arguments of the process as clap takes them. `BTORMC` may name the command, or rotor alone,
/// or a link to it that is called btormc.
pub fn normalize(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_link = arguments.first().is_some_and(|program| Path::new(program).ends_with(NAME));
    if is_link || arguments.get(1).is_some_and(|first| first == "--stop-first") {
        arguments.insert(1, NAME.into());
    }
    if arguments.get(1).is_some_and(|command| command == NAME) {
        for flag in arguments.iter_mut().filter(|flag| *flag == "-kmax" || *flag == "-kmin") {
            *flag = format!("-{}", flag.display()).into();
        }
    }
    arguments
}

impl Btormc {
    pub fn run(self) -> Result<Status> {
        let Self { file, stop_first, kmax, kmin, json, scope, .. } = self;
        console::warn(json.then_some("--json is ignored: the output is btormc's"));
        let options = Options { bound: Some(kmax), ..scope.options() };
        let watch = Watch::new(&options)?;
        let design = watch.read("reading the model", move || {
            Ok(Design::from(Model::read(file)?.without_failures_before(kmin)))
        })?;
        say(&format!("calling BMC on {} properties", design.properties().count()))?;
        watch.run("solving", move |monitor| solve(design, stop_first == 1, &options, monitor))?;
        say("deleting model checker: done").map(|()| Status::Holds)
    }
}

fn solve(design: &Design, stops: bool, options: &Options, monitor: &Monitor) -> Result<()> {
    if stops {
        return present(&design.solve(options, monitor)?);
    }
    let mut result = Ok(());
    design.solve_each(options, monitor, |answer| {
        if let Err(error) = present(answer) {
            result = Err(error);
        }
    })?;
    result
}

fn present(answer: &Answer) -> Result<()> {
    let subject =
        answer.property.as_ref().map_or("properties".into(), |it| format!("property {it}"));
    match (&answer.counterexample, answer.bound) {
        (Some(found), _) => {
            let step = found.step();
            say(&format!("bad state {subject} reachable at bound k = {step} SATISFIABLE"))?;
            console::to_stdout(|out| found.clone().without_high_cells().write_witness(out))
        }
        (None, Some(bound)) if answer.verdict == Verdict::Unreachable => {
            say(&format!("bad state {subject} at bound k = {bound} UNSATISFIABLE"))
        }
        _ => bail!("no answer: {}", answer.reason.as_deref().unwrap_or_default()),
    }
}

fn say(line: &str) -> Result<()> {
    console::to_stdout(|out| writeln!(out, "{PREFIX} {line}"))
}
