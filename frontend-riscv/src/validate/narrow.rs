//! Finds the optimisation that triggers a mismatch, by switching off ever fewer of them.

use std::ffi::OsString;
use std::path::Path;

use super::Batch;
use super::recheck::Recheck;
use crate::toolchain::{PairedBuild, optimisation_steps};
use crate::trace::LiftedTrace;
use crate::{Build, Compiler};

/// A function on which the builds differ.
pub struct Narrowing<'a> {
    pub batch: Batch<'a>,
    pub build: &'a Build,
    pub source: &'a Path,
    pub function: &'a str,
    pub mismatch: &'a LiftedTrace,
}

impl Narrowing<'_> {
    /// A step such that the builds differ with those up to it, and not with only those before it.
    pub fn trigger(&self) -> Option<String> {
        let steps = optimisation_steps(self.build, self.source, self.batch.limits()).ok()?;
        if self.differs_with(&steps, 0)? {
            return self.level();
        }
        let (mut harmless, mut harmful) = (0, steps.len());
        while harmless + 1 < harmful {
            let middle = harmless.midpoint(harmful);
            if self.differs_with(&steps, middle)? {
                harmful = middle;
            } else {
                harmless = middle;
            }
        }
        let step = steps.get(harmless)?;
        Some(match self.build.compiler {
            Compiler::Gcc | Compiler::Auto => step.clone(),
            Compiler::Clang => format!("pass {harmful}: {step}"),
        })
    }

    /// Whether gcc differs from the reference, which is clang's, without any optimisation.
    pub fn compilers_differ(&self) -> bool {
        let plain = Narrowing { build: &self.build.plain(), ..*self };
        self.build.compiler != Compiler::Clang && plain.differs([]) == Some(true)
    }

    /// Much of what a level does has no switch of its own.
    fn level(&self) -> Option<String> {
        let mut flags = self.build.flags.iter().rev().filter_map(|flag| flag.to_str());
        let level = flags.find(|flag| flag.starts_with("-O"))?;
        (!self.differs(["-O0".into()])?).then(|| level.into())
    }

    /// Whether a difference is found with only the first `count` of the `steps`.
    fn differs_with(&self, steps: &[String], count: usize) -> Option<bool> {
        let negation = |flag: &String| match flag.strip_prefix("-fno-") {
            Some(name) => format!("-f{name}").into(),
            None => flag.replacen("-f", "-fno-", 1).into(),
        };
        match self.build.compiler {
            Compiler::Gcc | Compiler::Auto => self.differs(steps[count..].iter().map(negation)),
            Compiler::Clang => {
                self.differs(["-mllvm".into(), format!("-opt-bisect-limit={count}").into()])
            }
        }
    }

    /// `None` if the question cannot be asked, or time is up.
    fn differs(&self, flags: impl IntoIterator<Item = OsString>) -> Option<bool> {
        let mut build = self.build.clone();
        build.flags.extend(flags);
        let paired = PairedBuild::new(&build, self.source, self.batch.limits()).ok()?;
        let answer = self.batch.recheck(&paired, self.function, self.mismatch)?;
        self.batch.check_limits().ok().map(|()| matches!(answer, Recheck::Differs))
    }
}
