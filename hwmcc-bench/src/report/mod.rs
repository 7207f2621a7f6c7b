//! Scoring tools against each other. The submodules present the scores.

pub mod markdown;
pub mod plot;

use std::collections::BTreeMap;

use crate::manifest::Instance;
use crate::process::Limits;
use crate::results::{Record, Results, StoredTool};
use crate::verdict::{Verdict, is_final};

/// Shorter times are start-up noise, and would swing a ratio.
const SHORTEST_SECONDS: f64 = 0.01;

/// The reasons why a command that ran to its end did not pass.
pub type Failures = Vec<String>;

/// A tool with its results, or the virtual best of several.
pub struct Contender<'a> {
    pub name: String,
    /// The real tools behind it. A real tool has only itself.
    members: Vec<String>,
    records: BTreeMap<&'a str, &'a Record>,
}

impl<'a> Contender<'a> {
    pub fn stored(name: &str, tool: &StoredTool, results: &'a Results) -> Self {
        let records = results.records.iter().filter(|record| record.tool == tool.name);
        let records = records.map(|record| (record.instance.name.as_str(), record)).collect();
        Self { name: name.into(), members: vec![name.into()], records }
    }

    /// On each instance, the fastest of the tools that solved it.
    pub fn best_of(name: &str, tools: &[&Self]) -> Self {
        let rank = |record: &Record| (!record.is_solved(), record.wall_seconds);
        let mut records = BTreeMap::new();
        for (&instance, &record) in tools.iter().flat_map(|tool| &tool.records) {
            let best = records.entry(instance).or_insert(record);
            if rank(record) < rank(best) {
                *best = record;
            }
        }
        let members = tools.iter().flat_map(|tool| tool.members.clone()).collect();
        Self { name: name.into(), members, records }
    }

    pub fn record(&self, instance: &Instance) -> Option<&'a Record> {
        self.records.get(instance.name.as_str()).copied()
    }

    /// The wall time, if the instance was solved.
    fn time(&self, instance: &Instance) -> Option<f64> {
        self.record(instance).filter(|record| record.is_solved()).map(|record| record.wall_seconds)
    }

    fn outcome(&self, instance: &Instance) -> String {
        self.record(instance).map_or("not run".into(), |record| match record.fault() {
            Some(_) => "wrong".into(),
            None => record.outcome(),
        })
    }

    fn is_real(&self) -> bool {
        self.members == [self.name.as_str()]
    }

    /// A virtual tool does not compete with its own members.
    fn competes_with(&self, other: &Self) -> bool {
        !self.members.iter().any(|member| other.members.contains(member))
    }
}

/// Contenders, and the instances on which they are judged.
pub struct Scoreboard<'a> {
    pub contenders: Vec<Contender<'a>>,
    pub instances: Vec<&'a Instance>,
    pub limits: Limits,
}

impl<'a> Scoreboard<'a> {
    /// Wrong verdicts, refused evidence, and disputes that no published verdict settles.
    pub fn faults(&self) -> Failures {
        let mut faults = Vec::new();
        for instance in &self.instances {
            let name = &instance.name;
            let real = self.contenders.iter().filter(|tool| tool.is_real());
            let answers: Vec<_> = real
                .filter_map(|tool| Some((tool.name.as_str(), tool.record(instance)?)))
                .collect();
            for (tool, record) in &answers {
                faults.extend(record.fault().map(|fault| format!("{tool} on {name}: {fault}")));
            }
            let who_says = |verdict| answers.iter().find(|(_, record)| record.verdict == verdict);
            if !is_final(instance.expected)
                && let Some((prover, _)) = who_says(Verdict::Proved)
                && let Some((refuter, _)) = who_says(Verdict::Reachable)
            {
                faults.push(format!(
                    "contradiction on {name}: {prover} says proved, {refuter} says reachable"
                ));
            }
        }
        faults
    }

    pub fn unsolved(&self) -> Failures {
        self.misses(|_, _| true, "did not solve")
    }

    /// The instances that at least one contender did not solve.
    pub fn unsolved_by_some(&self) -> impl Iterator<Item = &Instance> {
        let is_left = |each: &&Instance| self.contenders.iter().any(|it| it.time(each).is_none());
        self.instances.iter().copied().filter(is_left)
    }

    /// An instance that was not run counts as lost, so that half a run does not pass a gate.
    pub fn losses(&self, baseline: &Contender) -> Failures {
        let is_due = |tool: &Contender, instance: &Instance| {
            tool.competes_with(baseline) && baseline.time(instance).is_some()
        };
        self.misses(is_due, "lost")
    }

    fn misses(&self, is_due: impl Fn(&Contender, &Instance) -> bool, verb: &str) -> Failures {
        let mut misses = Vec::new();
        for tool in &self.contenders {
            for instance in &self.instances {
                if tool.time(instance).is_none() && is_due(tool, instance) {
                    let (name, outcome) = (&instance.name, tool.outcome(instance));
                    misses.push(format!("{} {verb} {name}: {outcome}", tool.name));
                }
            }
        }
        misses
    }

    /// The mean time, where an unsolved instance costs twice the limit.
    fn par2(&self, tool: &Contender, instances: &[&Instance]) -> f64 {
        let penalty = 2.0 * self.limits.timeout_seconds;
        let total: f64 = instances.iter().map(|each| tool.time(each).unwrap_or(penalty)).sum();
        total / instances.len() as f64
    }

    /// What the tool solves and no competitor does. Nothing, if it has no competitor.
    fn unique_solves(&self, tool: &Contender, instances: &[&'a Instance]) -> Vec<&'a Instance> {
        let rivals = || self.contenders.iter().filter(|other| other.competes_with(tool));
        if rivals().next().is_none() {
            return Vec::new();
        }
        let is_unique = |each: &&Instance| {
            tool.time(each).is_some() && rivals().all(|rival| rival.time(each).is_none())
        };
        instances.iter().copied().filter(is_unique).collect()
    }
}

/// The geometric mean of the tool's time over the baseline's, and how many instances both solved.
fn time_ratio(
    tool: &Contender,
    baseline: &Contender,
    instances: &[&Instance],
) -> Option<(f64, usize)> {
    let log_time = |tool: &Contender, each| Some(tool.time(each)?.max(SHORTEST_SECONDS).ln());
    let log_ratio = |&each| Some(log_time(tool, each)? - log_time(baseline, each)?);
    let logs: Vec<f64> = instances.iter().filter_map(log_ratio).collect();
    (!logs.is_empty()).then(|| ((logs.iter().sum::<f64>() / logs.len() as f64).exp(), logs.len()))
}
