//! A static function may differ on calls that the optimiser knows its callers not to make. If it
//! differs on the same call when its address is taken, nothing of that kind can excuse it.

use super::Validation;
use crate::toolchain::{EscapingSource, PairedBuild};
use crate::validate::statics::Ledger;
use crate::validate::{Finding, is_mismatch};
use engine::Verdict;

impl Validation<'_> {
    /// The static functions whose mismatch stands, even if no caller is seen to suffer from it.
    pub(super) fn confirm_suspects<'a>(&self, ledger: &mut Ledger<'a>) -> Option<Vec<&'a str>> {
        let (batch, mut suspects) = (self.batch, ledger.suspects(&self.paired.program.image));
        suspects.first()?;
        let EscapingSource { build, source, .. } =
            &EscapingSource::new(self.build, self.source, &suspects, batch.limits())?;
        let paired = PairedBuild::new(build, source, batch.limits()).ok()?;
        let escaping = Validation { batch, build, source, paired, stricter: Default::default() };
        suspects.retain(|&name| {
            let finding = ledger.findings.get_mut(name).expect("a suspect has a finding");
            let is_confirmed = escaping.confirms(name, finding);
            if is_confirmed {
                let doubt = format!(
                    "{name} is static, and its callers may never make the call on which it differs"
                );
                finding.outcome.warnings.push(doubt);
                self.add_reproducer(name, finding);
            }
            is_confirmed
        });
        Some(suspects)
    }

    fn confirms(&self, name: &str, finding: &mut Finding) -> bool {
        let Verdict::Reachable { trace, .. } = &finding.outcome.verdict else { return false };
        let escapes = self.paired.functions.iter().any(|it| it.name == name && !it.is_internal);
        if !escapes || !self.batch.shows(&self.paired, name, &trace.lifted) {
            return false;
        }
        self.investigate(name, finding);
        is_mismatch(&finding.outcome)
    }
}
