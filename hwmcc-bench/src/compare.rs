//! The `compare` command: tables, a plot and a regression gate from stored results.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::console::{note, print};
use crate::manifest::{self, Instance};
use crate::report::{Contender, Failures, Scoreboard, markdown, plot};
use crate::results::Results;
use crate::selection::Selection;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Results with equal limits. A tool that is in several is called FILE:NAME, as in old:rotor
    #[arg(value_name = "RESULTS", required = true)]
    files: Vec<PathBuf>,
    /// The tool that the others are measured against [default: the first that is scored]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Add a virtual tool that is the best of these on each instance; repeatable
    #[arg(long, value_name = "NAME=A,B,...")]
    best: Vec<String>,
    /// Score only this tool and --baseline; repeatable
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// Write a manifest of the instances that some scored tool left unsolved
    #[arg(long, value_name = "FILE.tsv")]
    unsolved: Option<PathBuf>,
    /// Draw a cactus plot
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Fail if another tool did not solve, or did not run, an instance that the baseline solved
    #[arg(long)]
    fail_on_loss: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn compare(options: &Options) -> Result<Failures> {
    let files = &options.files;
    let runs = files.iter().map(|path| Results::read(path)).collect::<Result<Vec<_>>>()?;
    let instances = options.selection.apply(instances_of(files, &runs)?, None)?;
    let mut contenders = contenders_of(files, &runs)?;
    for definition in &options.best {
        let best = best(definition, &contenders).with_context(|| format!("--best {definition}"))?;
        contenders.push(best);
    }
    let mut scores = Scoreboard { contenders, instances, limits: runs[0].header.limits };
    // A wrong verdict counts even if its tool is not scored.
    let mut failures = scores.faults();
    options.drop_unscored(&mut scores.contenders)?;
    let baseline = match &options.baseline {
        Some(name) => named(name, &scores.contenders)?,
        None => &scores.contenders[0],
    };
    if options.fail_on_loss {
        failures.extend(scores.losses(baseline));
    }

    // Scores over different instances would not be comparable.
    let total = scores.instances.len();
    scores
        .instances
        .retain(|each| scores.contenders.iter().all(|tool| tool.record(each).is_some()));
    ensure!(!scores.instances.is_empty(), "no instance was run by every tool");
    if scores.instances.len() < total {
        let common = scores.instances.len();
        note(format_args!("warning: only {common} of {total} instances were run by every tool"));
    }
    if let Some(path) = &options.plot {
        write(path, "svg", &plot::cactus(&scores)?).context("--plot")?;
    }
    if let Some(path) = &options.unsolved {
        write(path, "tsv", &manifest::text(scores.unsolved_by_some())).context("--unsolved")?;
    }
    let machines: BTreeSet<_> =
        runs.iter().flat_map(Results::machines).map(|it| markdown::escape(it)).collect();
    let machines = Vec::from_iter(machines).join("; ");
    print(&format!("Machine: {machines}.\n{}", markdown::comparison(&scores, baseline)))?;
    Ok(failures)
}

impl Options {
    fn drop_unscored(&self, contenders: &mut Vec<Contender>) -> Result<()> {
        for name in &self.tools {
            named(name, contenders).context("--tool")?;
        }
        if let Some(name) = &self.baseline {
            named(name, contenders).context("--baseline")?;
        }
        let scored: Vec<_> = self.tools.iter().chain(&self.baseline).collect();
        contenders.retain(|tool| self.tools.is_empty() || scored.contains(&&tool.name));
        Ok(())
    }
}

/// Every instance of the runs, provided that they can be compared.
fn instances_of<'a>(files: &[PathBuf], runs: &'a [Results]) -> Result<Vec<&'a Instance>> {
    let mut instances = BTreeMap::new();
    let (first, first_limits) = (files[0].display(), runs[0].header.limits);
    for (file, run) in files.iter().zip(runs) {
        let (file, limits) = (file.display(), run.header.limits);
        ensure!(
            limits == first_limits,
            "{file}:1: its limits are {limits}; {first} has {first_limits}"
        );
        ensure!(!run.records.is_empty(), "{file}: it holds no result yet");
        for instance in run.records.iter().map(|record| &record.instance) {
            let name = &instance.name;
            let known = instances.entry(name).or_insert(instance);
            ensure!(
                known.sha256 == instance.sha256,
                "{file}: {name} has another checksum elsewhere"
            );
        }
    }
    Ok(instances.into_values().collect())
}

fn contenders_of<'a>(files: &[PathBuf], runs: &'a [Results]) -> Result<Vec<Contender<'a>>> {
    let mut contenders: Vec<Contender> = Vec::new();
    for (file, run) in files.iter().zip(runs) {
        let stem = file.file_stem();
        let stem_is_shared = files.iter().filter(|other| other.file_stem() == stem).count() > 1;
        let prefix = stem.filter(|_| !stem_is_shared).unwrap_or(file.as_os_str()).display();
        for tool in &run.tools {
            let namesakes =
                runs.iter().flat_map(|run| &run.tools).filter(|it| it.name == tool.name);
            let name = match namesakes.count() {
                1 => tool.name.clone(),
                _ => format!("{prefix}:{}", tool.name),
            };
            ensure!(named(&name, &contenders).is_err(), "{}: given twice", file.display());
            contenders.push(Contender::stored(&name, tool, run));
        }
    }
    Ok(contenders)
}

fn best<'a>(definition: &str, contenders: &[Contender<'a>]) -> Result<Contender<'a>> {
    let parts = definition.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, members) = parts.context("expected NAME=A,B,...")?;
    ensure!(named(name, contenders).is_err(), "there is a tool `{name}` already");
    let members = members.split(',').map(|member| named(member.trim(), contenders));
    Ok(Contender::best_of(name, &members.collect::<Result<Vec<_>>>()?))
}

fn named<'a, 'b>(name: &str, contenders: &'b [Contender<'a>]) -> Result<&'b Contender<'a>> {
    contenders.iter().find(|tool| tool.name == name).with_context(|| {
        let names: Vec<_> = contenders.iter().map(|tool| tool.name.as_str()).collect();
        format!("no tool `{name}`; there are {}", names.join(", "))
    })
}

fn write(path: &Path, extension: &str, text: &str) -> Result<()> {
    let name = path.display();
    // `--plot *.jsonl` would otherwise destroy the first of them.
    let is_fitting = path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    ensure!(is_fitting, "{name}: the name must end in .{extension}");
    fs::write(path, text).with_context(|| format!("cannot write {name}"))
}
