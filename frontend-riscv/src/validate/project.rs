//! All files of a compilation database, each with the flags that its project builds it with.

use std::time::Duration;

use engine::Verdict;

use super::{Batch, Finding, Findings};
use crate::Outcome;
use crate::toolchain::{PairedBuild, Unit};

/// What stands for the functions of a file that cannot be built.
const WHOLE_FILE: &str = "(all)";

impl Batch<'_> {
    /// A name need not be that of a function in each of the `units`.
    pub fn validate_units(self, units: &[Unit]) -> Findings {
        let compare =
            |Unit { source, build }: &Unit| match PairedBuild::new(build, source, self.limits()) {
                Ok(paired) => self.validate_paired(build, source, paired),
                // What is wrong with one file must not cost the verdicts of the others.
                Err(error) => {
                    let verdict = Verdict::Unknown { reason: error.to_string(), cleared: None };
                    let finding = Finding::new(
                        WHOLE_FILE.into(),
                        Outcome::new(verdict, self.options.engine.name()),
                        Duration::ZERO,
                    );
                    Findings { compared: vec![finding], skipped: Vec::new() }
                }
            };
        let mut all = Findings::default();
        for (unit, Findings { compared, skipped }) in
            units.iter().zip(self.in_parallel(units, compare))
        {
            let file = Some(unit.source.display().to_string());
            all.compared
                .extend(compared.into_iter().map(|it| Finding { file: file.clone(), ..it }));
            all.skipped
                .extend(skipped.into_iter().map(|it| super::Skipped { file: file.clone(), ..it }));
        }
        all
    }

    pub(super) fn validate_project(self, units: &[Unit]) -> Result<Findings, String> {
        let findings = self.validate_units(units);
        let compared = findings.compared.iter().map(|it| &it.function);
        let rows = Vec::from_iter(compared.chain(findings.skipped.iter().map(|it| &it.function)));
        let is_found = |name: &&String| {
            rows.iter()
                .any(|it| *it == WHOLE_FILE || it.split('(').next() == name.split('(').next())
        };
        match self.functions.iter().find(|name| !is_found(name)) {
            Some(name) => Err(format!("there is no function `{name}` to compare")),
            None => Ok(findings),
        }
    }
}
