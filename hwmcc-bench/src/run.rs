//! The `run` command: every tool on every chosen instance, here or on a cluster.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::console::{note, print};
use crate::corpus::Corpus;
use crate::evidence::{Checkers, Evidence};
use crate::manifest::{self, Instance, Suite};
use crate::measure::Assignment;
use crate::process::{Limits, Supervisor};
use crate::report::{Contender, Failures, Scoreboard, markdown};
use crate::results::{Journal, Record, Results};
use crate::selection::Selection;
use crate::tool::Tool;
use crate::{cluster, time_limit};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A folder, a tar archive (plain, .gz or .xz) or an archive's address; repeatable
    #[arg(long, value_name = "SOURCE", required = true)]
    corpus: Vec<OsString>,
    /// The results file; if it exists, the run is resumed
    #[arg(long, value_name = "RESULTS.jsonl")]
    out: PathBuf,
    /// A model checker; repeatable. COMMAND is split into words without a shell, and may use
    /// {model}, {witness}, {certificate} and {timeout}
    #[arg(long = "tool", value_name = "NAME=COMMAND", required = true)]
    tools: Vec<Tool>,
    /// Wall limit of one tool on one instance
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = time_limit::parse)]
    timeout: f64,
    /// Limit on the resident memory of a tool and all its children
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..))]
    memory_limit: Option<u64>,
    /// Fail unless every given tool solves every instance
    #[arg(long)]
    require_solved: bool,
    /// Use this list of instances instead of the built-in one
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Where archives are unpacked [default: hwmcc-bench in the user's cache folder]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Skip instances that the corpus lacks, instead of stopping
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    checkers: Checkers,
    #[command(flatten)]
    cluster: slurm::Flags,
}

pub fn run(options: &Options) -> Result<Failures> {
    let tools = &options.tools;
    let manifest = manifest::load(options.manifest.as_deref())?;
    // The built-in manifest lists two corpora, and the second is run only on request.
    let default_suite = options.manifest.is_none().then_some(Suite::All);
    let chosen = options.selection.apply(&manifest, default_suite)?;
    options.ensure_tools_are_usable(&chosen)?;
    let cluster = slurm::Cluster::open(&options.cluster, None)?;
    let mut corpus = Corpus::open(&options.corpus, options.cache.as_deref())?;
    let models = corpus.locate(&chosen, &manifest, options.allow_missing)?;
    let instances: Vec<_> = models.iter().map(|&(instance, _)| instance).collect();
    let mut journal = Journal::open(&options.out, options.limits(), tools, &instances)?;

    let assign = |(instance, model): &(&Instance, PathBuf)| Assignment {
        tools: tools.iter().filter(|tool| !journal.results.has(tool, instance)).cloned().collect(),
        instance: (*instance).clone(),
        model: model.clone(),
        limits: options.limits(),
        checkers: options.checkers.clone(),
    };
    let pending: Vec<_> = models.iter().map(assign).filter(|it| !it.tools.is_empty()).collect();
    let total = models.len() * tools.len();
    let mut done = total - pending.iter().map(|it| it.tools.len()).sum::<usize>();
    if done > 0 {
        note(format_args!("resuming: {done} of {total} results are there already"));
    }
    let supervisor = Supervisor::new()?;
    let mut store = |record| {
        let progress = progress(&record);
        journal.append(record)?;
        done += 1;
        note(format_args!("[{done}/{total}] {progress}"));
        Ok(())
    };
    match cluster {
        Some(cluster) => cluster::spread(&cluster, &options.out, &pending, &supervisor, store)?,
        None => pending.iter().try_for_each(|it| it.measure_all(&supervisor, &mut store))?,
    }
    conclude(options, &journal.results, instances)
}

impl Options {
    fn ensure_tools_are_usable(&self, instances: &[&Instance]) -> Result<()> {
        for (index, tool) in self.tools.iter().enumerate() {
            let (name, earlier) = (&tool.name, &self.tools[..index]);
            ensure!(earlier.iter().all(|other| other.name != *name), "two tools are `{name}`");
            self.checkers.ensure_ready_for(tool, instances)?;
        }
        Ok(())
    }

    fn limits(&self) -> Limits {
        Limits { timeout_seconds: self.timeout, memory_mb: self.memory_limit }
    }
}

fn progress(record: &Record) -> String {
    let remark = match (record.fault(), &record.detail, &record.evidence) {
        (Some(fault), ..) => format!("  FAILED: {fault}"),
        (_, Some(detail), _) => format!("  ({detail})"),
        (.., Some(Evidence::Accepted)) => "  (evidence accepted)".into(),
        (.., Some(Evidence::Undecided)) => "  (evidence could not be checked)".into(),
        _ => String::new(),
    };
    let Record { tool, instance, wall_seconds, peak_mb, .. } = record;
    let (outcome, name) = (record.outcome(), &instance.name);
    format!("{tool:<10} {outcome:<13} {wall_seconds:7.2} s {peak_mb:6.0} MB  {name}{remark}")
}

/// Judges old and new results alike, so that resuming a failed run cannot make it pass.
fn conclude(options: &Options, results: &Results, instances: Vec<&Instance>) -> Result<Failures> {
    let contenders =
        results.tools.iter().map(|tool| Contender::stored(&tool.name, tool, results)).collect();
    let mut scores = Scoreboard { contenders, instances, limits: options.limits() };
    // Tools of earlier runs can still contradict those of this one.
    let mut failures = scores.faults();
    scores.contenders.retain(|each| options.tools.iter().any(|tool| tool.name == each.name));
    print(&markdown::summary(&scores))?;
    if options.require_solved {
        failures.extend(scores.unsolved());
    }
    Ok(failures)
}
