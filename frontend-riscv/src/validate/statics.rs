//! A function is proved alone, on the premise that its callees are alike in both builds. An optimiser
//! may have changed a static one to suit its callers, and then they have to be proved with it.

use std::collections::{BTreeMap, BTreeSet};

use binary::cfg::called_from;
use binary::elf::Image;

use super::{Finding, is_mismatch};
use crate::toolchain::Counterparts;

/// The findings so far, by the symbols of their functions.
pub struct Ledger<'a> {
    functions: &'a [Counterparts],
    pub findings: BTreeMap<&'a str, Finding>,
    /// For each function, the callees that it has been tried with.
    tried: BTreeMap<&'a str, BTreeSet<String>>,
}

/// A question about one function.
pub struct Job<'a> {
    pub function: &'a Counterparts,
    pub entered: BTreeSet<String>,
    /// Whether a proof that the function has stays if this one fails.
    pub is_optional: bool,
}

impl<'a> Job<'a> {
    pub fn alone(function: &'a Counterparts) -> Self {
        Self { function, entered: BTreeSet::new(), is_optional: false }
    }
}

impl<'a> Ledger<'a> {
    pub fn new(functions: &'a [Counterparts]) -> Self {
        Self { functions, findings: BTreeMap::new(), tried: BTreeMap::new() }
    }

    pub fn enter(&mut self, job: Job<'a>, finding: Finding) {
        let name = &job.function.name[..];
        self.tried.entry(name).or_default().extend(job.entered);
        let earlier = self.findings.remove(name);
        let elapsed = finding.elapsed + earlier.as_ref().map(|it| it.elapsed).unwrap_or_default();
        let is_decided = finding.outcome.verdict.is_safe() || is_mismatch(&finding.outcome);
        let kept = earlier.filter(|_| job.is_optional && !is_decided).unwrap_or(finding);
        self.findings.insert(name, Finding { elapsed, ..kept });
    }

    /// The static callees that no question has been about, or else the callers of those without a proof.
    pub fn next_jobs(&self) -> Vec<Job<'a>> {
        let statics =
            || self.functions.iter().filter(|it| it.is_internal && self.is_assumed(&it.name));
        let unasked = Vec::from_iter(
            statics().filter(|it| !self.findings.contains_key(&it.name[..])).map(Job::alone),
        );
        if !unasked.is_empty() {
            return unasked;
        }
        let outcome = |name: &str| &self.findings[name].outcome;
        let unproved = BTreeSet::from_iter(
            statics().map(|it| &it.name).filter(|it| !outcome(it).verdict.is_safe()),
        );
        let again = |function: &'a Counterparts| {
            let (name, finding) = self.findings.get_key_value(&function.name[..])?;
            let doubtful = Vec::from_iter(
                finding.outcome.assumed_callees.iter().filter(|it| unproved.contains(it)),
            );
            let is_optional = !doubtful.iter().any(|it| is_mismatch(outcome(it)));
            let is_new = !is_optional || doubtful.iter().any(|&it| !self.tried[name].contains(it));
            let entered = self.tried[name].iter().chain(doubtful).cloned().collect();
            is_new.then_some(Job { function, entered, is_optional })
        };
        self.functions.iter().filter_map(again).collect()
    }

    /// The static functions that differ alone, and of which their callers do not tell whether that matters.
    pub fn suspects(&self, image: &Image) -> Vec<&'a str> {
        let outcome = |it: &Counterparts| self.findings.get(&it.name[..]).map(|it| &it.outcome);
        let is_suspect = |callee: &&Counterparts| {
            let leads_there = |it: &&Counterparts| {
                !it.is_internal && called_from(image, it.reference).contains_key(&callee.name[..])
            };
            let callers = Vec::from_iter(self.functions.iter().filter(leads_there).map(outcome));
            !callers.iter().all(|it| it.is_some_and(|it| it.verdict.is_safe()))
                && !callers.into_iter().flatten().any(is_mismatch)
        };
        let differing = self
            .functions
            .iter()
            .filter(|it| it.is_internal && outcome(it).is_some_and(is_mismatch));
        differing.filter(is_suspect).map(|it| &it.name[..]).collect()
    }

    /// Whether the proof of another function rests on that of this one.
    pub fn is_assumed(&self, callee: &str) -> bool {
        let mut others = self.findings.iter().filter(|(name, _)| **name != callee);
        others.any(|(_, it)| it.outcome.assumed_callees.iter().any(|it| it == callee))
    }
}
