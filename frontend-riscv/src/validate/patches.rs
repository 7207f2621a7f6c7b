//! Every function that two files share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use binary::elf::Symbol;

use super::{Batch, Finding, Findings, Skipped};
use crate::question::Goal;
use crate::{Error, Program};

impl Batch<'_> {
    /// Asks of each function of `first` whether the one of its name in `second` is equivalent.
    pub fn compare(self, first: &Program, second: &Arc<Program>) -> Result<Findings, Error> {
        if first.image.xlen != second.image.xlen {
            let cause = format!("its registers are not as wide as those of {}", first.file());
            return Err(second.error(cause));
        }
        // Each question would copy the files for this.
        let (first, second) =
            (&first.with_string_functions(), &Arc::new(second.with_string_functions()));
        let ([own, theirs], mut findings) = ([first, second].map(by_name), Findings::default());
        let mut shared = Vec::new();
        for name in own.keys().chain(theirs.keys().filter(|name| !own.contains_key(*name))) {
            let reason = match [&own, &theirs].map(|file| file.get(name).map(Vec::as_slice)) {
                [Some(&[a]), Some(&[b])] => {
                    shared.push((a, b));
                    continue;
                }
                [Some(_), Some(_)] => "several functions have this name".into(),
                [Some(_), None] => format!("only {} has it", first.file()),
                [None, _] => format!("only {} has it", second.file()),
            };
            findings.skipped.extend(self.wants(name).then(|| Skipped::new(name, reason)));
        }
        if shared.is_empty() {
            return Err(first.error(format!("it shares no function with {}", second.file())));
        }
        let names: Vec<&str> = shared.iter().map(|(symbol, _)| &symbol.name[..]).collect();
        shared.retain(|(symbol, _)| self.wants(&symbol.name));
        shared.sort_by_key(|(symbol, _)| symbol.address);
        let entries: Vec<u64> = shared.iter().map(|(symbol, _)| symbol.address).collect();
        self.check_names(first, &names, &entries)?;
        findings.compared = self.in_parallel(&shared, |(a, b)| {
            let (start, function) = (Instant::now(), format!("{:#x}", b.address));
            let goal = Goal::Differ { program: Arc::clone(second), function, register: None };
            let outcome = self.ask(first, a.address, &goal);
            Finding::new(a.readable_name(), outcome, start.elapsed())
        });
        Ok(findings)
    }
}

fn by_name(program: &Program) -> BTreeMap<&str, Vec<&Symbol>> {
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    let image = &program.image;
    for symbol in image.symbols.functions().filter(|symbol| image.code.contains(symbol.address)) {
        functions.entry(&symbol.name[..]).or_default().push(symbol);
    }
    functions
}
