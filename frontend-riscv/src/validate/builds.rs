//! Translation validation (Pnueli, Siegel and Singerman, TACAS 1998): every function of an
//! optimised build has to refine that of an unoptimised one, in which undefined behaviour traps.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use binary::elf::demangle;
use engine::Verdict;

use super::narrow::Narrowing;
use super::recheck::{Recheck, entering_all, refinement};
use super::statics::{Job, Ledger};
use super::{Batch, Finding, Findings, Skipped, is_mismatch, reproducer};
use crate::query::Query;
use crate::question::{Question, Separation};
use crate::toolchain::{PairedBuild, Recipe, Unit};
use crate::{Build, Error, Outcome, Program};

/// A freedom that C gives the optimiser, and whose misuse no sanitizer sees.
struct Licence {
    name: &'static str,
    /// The flags that take it away.
    revocation: &'static [&'static str],
    /// What it means if the builds differ only with it.
    meaning: &'static str,
    /// An assumption that stands for keeping to its rules.
    separation: Separation,
}

const LICENCES: [Licence; 4] = [
    Licence {
        name: "-fstrict-aliasing",
        revocation: &["-fno-strict-aliasing"],
        meaning: "the builds differ on a call that may break C's rules on aliasing",
        separation: Separation::ByType,
    },
    Licence {
        name: "restrict",
        revocation: &["-Drestrict=", "-D__restrict=", "-D__restrict__="],
        meaning: "the builds differ on a call that may break the promise of `restrict`",
        separation: Separation::ByPointer,
    },
    Licence {
        name: "-ffp-contract",
        revocation: &["-ffp-contract=off"],
        meaning: "the builds differ only as the compiler may fuse floating-point operations",
        separation: Separation::None,
    },
    Licence {
        name: "-fbuiltin",
        revocation: &["-fno-builtin", "-U_FORTIFY_SOURCE"],
        meaning: "the builds differ only as the compiler knows the functions of C's library",
        separation: Separation::None,
    },
];

const UNSPECIFIED: &str = "gcc and clang differ even without optimisation: either C leaves the \
                           order of evaluation open, or one of them is at fault";

const STATIC: &str = "it is static, and counts as a part of its callers";

/// A question that only serves to explain a mismatch, or to drop a premise, gets this part of a function's time.
const SIDE_SHARE: u32 = 4;

struct Validation<'a> {
    batch: Batch<'a>,
    build: &'a Build,
    source: &'a Path,
    paired: PairedBuild,
    /// For each licence, the builds without it and those before it. Few files need them.
    stricter: [OnceLock<Option<PairedBuild>>; LICENCES.len()],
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
        let needed = Vec::from_iter(
            functions.iter().map(|it| !it.is_internal || ledger.is_assumed(&it.name)),
        );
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
            self.investigate(&program, name, &mut finding);
        }
        if self.batch.reproduces && is_mismatch(&finding.outcome) && !function.is_internal {
            match self.reproduce(name, &finding.outcome) {
                Ok(program) => finding.reproducer = Some(program),
                Err(why) => finding
                    .outcome
                    .warnings
                    .push(format!("{} gets no reproducer: {why}", finding.function)),
            }
        }
        Finding { elapsed: start.elapsed(), ..finding }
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

    /// Blames a mismatch on a licence, which makes it no alarm, or else on an optimisation.
    fn investigate(&self, program: &Program, name: &str, finding: &mut Finding) {
        let Verdict::Reachable { trace, .. } = &finding.outcome.verdict else { return };
        let (mismatch, last) = (&trace.lifted, LICENCES.len() - 1);
        let time_each = self.batch.time_each / SIDE_SHARE;
        let outcome = |index: usize| {
            let paired = self.stricter[index].get_or_init(|| {
                PairedBuild::new(&self.revoking(index), self.source, self.batch.limits()).ok()
            });
            match (Batch { time_each, ..self.batch }).recheck(paired.as_ref()?, name, mismatch)? {
                Recheck::Differs => None,
                Recheck::Gone(outcome) => Some(*outcome),
            }
        };
        let Some(strictest) = outcome(last) else {
            let (batch, build, source) = (self.batch, &self.revoking(last), self.source);
            let narrowing = Narrowing { batch, build, source, function: name, mismatch };
            match narrowing.compilers_differ() {
                true => {
                    finding.outcome.verdict =
                        Verdict::Unknown { reason: UNSPECIFIED.into(), cleared: None }
                }
                false => finding.trigger = narrowing.trigger(),
            }
            return;
        };
        if let Err(limit) = self.batch.check_limits() {
            let reason = format!("{limit}; the builds differ, perhaps only as C allows");
            finding.outcome.verdict = Verdict::Unknown { reason, cleared: None };
            return;
        }
        // A search that has only run out of time says less than a proof with one more licence gone.
        let is_cure = |outcome: &Outcome| outcome.verdict.is_safe() || !strictest.verdict.is_safe();
        let cured = (0..last).find_map(|index| Some((index, outcome(index).filter(is_cure)?)));
        let (index, outcome) = cured.unwrap_or((last, strictest));
        if let Some(proof) = self.prove_apart(program, name, LICENCES[index].separation) {
            finding.outcome = proof;
            return;
        }
        let Licence { name, meaning, .. } = LICENCES[index];
        let rest = if outcome.verdict.is_safe() {
            "they are proved alike"
        } else {
            "no difference is found"
        };
        let reason = format!("{meaning}; without {name}, {rest}");
        finding.outcome.verdict = Verdict::Unknown { reason, cleared: None };
        finding.trigger = Some(name.into());
    }

    fn prove_apart(
        &self,
        program: &Program,
        name: &str,
        separation: Separation,
    ) -> Option<Outcome> {
        let (entry, goal) =
            refinement(&self.paired, name).filter(|_| separation != Separation::None)?;
        self.batch.pose(program, entry, &goal, |question, options| {
            question.prove_apart(separation, options, self.batch.monitor)
        })
    }

    /// The user's build without the licences up to that at `last`.
    fn revoking(&self, last: usize) -> Build {
        let mut build = self.build.clone();
        build.flags.extend(
            LICENCES[..=last].iter().flat_map(|licence| licence.revocation).map(Into::into),
        );
        build
    }
}
