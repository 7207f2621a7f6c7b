//! Translation validation (Pnueli, Siegel and Singerman, TACAS 1998): every function of an
//! optimised build has to refine that of an unoptimised one, in which undefined behaviour traps.

mod licences;
mod suspects;

use std::path::Path;
use std::time::Instant;

use binary::elf::demangle;
use engine::Verdict;

use super::recheck::{entering_all, refinement};
use super::statics::{Job, Ledger};
use super::{Batch, Finding, Findings, Skipped, is_mismatch, reproducer};
use crate::query::Query;
use crate::question::Question;
use crate::toolchain::{PairedBuild, Recipe, Unit};
use crate::{Build, Error, Outcome};
use licences::StricterBuilds;

const STATIC: &str = "it is static, and counts as a part of its callers";

/// A question that only serves to explain a mismatch, or to drop a premise, gets this part of a function's time.
const SIDE_SHARE: u32 = 4;

struct Validation<'a> {
    batch: Batch<'a>,
    build: &'a Build,
    source: &'a Path,
    paired: PairedBuild,
    stricter: StricterBuilds,
}

impl Batch<'_> {
    /// Asks of each function of `source`, or of the project that it lists, whether `build` has
    /// preserved it.
    pub fn validate(self, build: &Build, source: &Path) -> Result<Findings, Error> {
        if Build::is_database(source) {
            let findings = self.validate_project(&Unit::all(source, build)?);
            return findings.map_err(|cause| {
                binary::InputError { file: source.display().to_string(), cause }.into()
            });
        }
        let paired = PairedBuild::new(build, source, self.limits())?;
        let names: Vec<&str> = paired.functions.iter().map(|function| &function.name[..]).collect();
        if names.is_empty() {
            return Err(paired.program.error("it defines no function"));
        }
        let wanted = paired.functions.iter().filter(|function| self.wants(&function.name));
        let entries: Vec<u64> = wanted.map(|function| function.reference).collect();
        self.check_names(&paired.program, &names, &entries)?;

        Ok(self.validate_paired(build, source, paired))
    }

    pub(super) fn validate_paired(
        self,
        build: &Build,
        source: &Path,
        paired: PairedBuild,
    ) -> Findings {
        Validation { batch: self, build, source, paired, stricter: Default::default() }
            .compare_all()
    }
}

impl Validation<'_> {
    fn compare_all(&self) -> Findings {
        let (functions, batch) = (&self.paired.functions, self.batch);
        let wanted = functions.iter().filter(|it| batch.wants(&it.name) && it.optimised.is_some());
        let (mut ledger, mut jobs) =
            (Ledger::new(functions), Vec::from_iter(wanted.map(Job::alone)));
        while !jobs.is_empty() {
            let found = batch.in_parallel(&jobs, |job| self.compare(job));
            jobs.into_iter().zip(found).for_each(|(job, finding)| ledger.enter(job, finding));
            jobs = ledger.next_jobs();
        }
        let miscompiled = self.confirm_suspects(&mut ledger).unwrap_or_default();
        let needed = Vec::from_iter(functions.iter().map(|it| {
            !it.is_internal || ledger.is_assumed(&it.name) || miscompiled.contains(&&it.name[..])
        }));
        let mut findings = Findings::default();
        for (function, is_needed) in functions.iter().zip(needed) {
            let reason = match ledger.findings.remove(&function.name[..]) {
                Some(finding) if is_needed || finding.outcome.verdict.is_safe() => {
                    findings.compared.push(finding);
                    continue;
                }
                Some(Finding {
                    outcome: Outcome { verdict: Verdict::Unknown { reason, .. }, .. },
                    ..
                }) => format!("{STATIC} (alone: {reason})"),
                Some(_) => STATIC.into(),
                None if batch.wants(&function.name) => {
                    "it is inlined, specialised or unused".into()
                }
                None => continue,
            };
            findings.skipped.push(Skipped::new(&function.name, reason));
        }
        findings
    }

    fn compare(&self, Job { function, entered, is_optional }: &Job) -> Finding {
        let (start, name) = (Instant::now(), &function.name);
        let (entry, goal) = refinement(&self.paired, name).expect("both builds have it");
        let mut program = self.paired.program.clone();
        program.entered.clone_from(entered);
        let time_each = self.batch.time_each / if *is_optional { SIDE_SHARE } else { 1 };
        let outcome = Batch { time_each, ..self.batch }.ask(&program, entry, &goal);
        let mut finding = Finding::new(demangle(name, true), outcome, start.elapsed());
        if !function.is_internal {
            let separation = self.investigate(name, &mut finding);
            if let Some(proof) = self.prove_apart(&program, name, separation) {
                (finding.outcome, finding.trigger) = (proof, None);
            }
            self.add_reproducer(name, &mut finding);
        }
        Finding { elapsed: start.elapsed(), ..finding }
    }

    fn add_reproducer(&self, name: &str, finding: &mut Finding) {
        if self.batch.reproduces && is_mismatch(&finding.outcome) {
            match self.reproduce(name, &finding.outcome) {
                Ok(program) => finding.reproducer = Some(program),
                Err(why) => {
                    let warning = format!("{} gets no reproducer: {why}", finding.function);
                    finding.outcome.warnings.push(warning);
                }
            }
        }
    }

    /// A program for the call of a `mismatch`, or else for one whose pointers lead to the heap.
    fn reproduce(&self, name: &str, mismatch: &Outcome) -> Result<String, String> {
        let recipe = Recipe::new(self.build, self.source, self.batch.limits())
            .map_err(|it| it.to_string())?;
        let (entry, goal) = refinement(&self.paired, name).expect("both builds have it");
        self.batch.pose(&entering_all(&self.paired), entry, &goal, |question, options| {
            let query = Query::new(question).map_err(|it| it.to_string())?;
            let write = |outcome: &Outcome| match &outcome.verdict {
                Verdict::Reachable { trace, .. } => {
                    reproducer::write(&query, name, &trace.lifted, &recipe)
                }
                _ => Err("time has run out"),
            };
            let usable = Question { prefers_usable_pointers: true, ..question.clone() };
            write(mismatch).or_else(|_| {
                Ok(write(&usable.ask(options, self.batch.monitor).map_err(|it| it.to_string())?)?)
            })
        })
    }
}
