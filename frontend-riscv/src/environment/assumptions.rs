//! What a check of a whole program takes for granted, in words.

use binary::elf::{Image, demangle};

use super::{Check, OPTIMISED_IR, Process, Unchecked};

const GIB: u64 = 1 << 30;
/// What is left of `out-of-bounds` for a pointer whose object is not known.
const WEAKER_CHECK: &str = "mapped-memory";

impl Process {
    /// A run starts at the function of this `name`.
    pub fn assumptions(&self, image: &Image, name: &str) -> Vec<String> {
        let (scenario, runtime) = (&self.scenario, &self.runtime);
        let start = match (runtime.is_whole, scenario.elements) {
            (true, _) => format!("the run starts at {name}, with any arguments and environment"),
            (_, 1) => format!("{name} gets any values, and each pointer an object of its own"),
            (_, count) => {
                format!("{name} gets any values, and each pointer {count} elements of its own")
            }
        };
        let globals = (!runtime.is_whole).then(|| {
            format!(
                "globals have their initial values when {name} starts: only constructors have run"
            )
        });
        let system = match scenario.stdin {
            Some(length) => {
                format!("standard input gives {length} bytes; other system calls may fail")
            }
            None => "standard input has any length; system calls may fail".into(),
        };
        let malloc = match self.map.capacity() {
            _ if scenario.malloc_may_fail => "may fail".into(),
            bytes @ GIB.. => format!("fails only for over {} GiB", bytes / GIB),
            _ => "does not fail".into(),
        };
        let memory = format!(
            "the stack has {} KiB, malloc {malloc}, and only devices and volatile globals change by \
             themselves",
            scenario.stack_size / 1024
        );
        let summarised: Vec<_> =
            runtime.summarised.iter().map(|name| demangle(name, false)).collect();
        let library = (!summarised.is_empty()).then(|| {
            format!(
                "printing to stdout and stderr succeeds, and rotor stands in for {}",
                summarised.join(", ")
            )
        });
        let checks = self.checks(image.annotated == runtime.own && !runtime.own.is_empty());
        let ir = image.symbols.named(OPTIMISED_IR).map(|_| {
            "optimised IR shows no members or scopes, and undefined behaviour only where a sanitizer \
             was compiled in".into()
        });
        checks
            .into_iter()
            .chain(ir)
            .chain([start])
            .chain(globals)
            .chain([system, memory])
            .chain(library)
            .collect()
    }

    fn checks(&self, is_annotated: bool) -> Vec<String> {
        let is_in_force = |check: &Check| {
            self.scenario.checks.contains(check)
                && !(*check == Check::NullPointer && self.null_page.is_empty())
        };
        let (on, off): (Vec<_>, Vec<_>) = Check::ALL.iter().copied().partition(is_in_force);
        let (fatal, others) = off.into_iter().partition(|check| check.without() == Unchecked::Ends);
        let is_exact = is_annotated || self.scenario.is_judged;
        let is_weaker = !is_exact && on.contains(&Check::OutOfBounds);
        let lists = [
            ("the checks are", on),
            ("not checked:", others),
            ("not checked, but ending a run:", fatal),
        ];
        let name = |check: Check| match check {
            Check::OutOfBounds if is_weaker => WEAKER_CHECK,
            _ => check.name(),
        };
        let listed =
            lists.into_iter().filter(|(_, checks)| !checks.is_empty()).map(|(title, checks)| {
                format!("{title} {}", checks.into_iter().map(name).collect::<Vec<_>>().join(", "))
            });
        let weaker = is_weaker.then(|| {
            format!(
                "{WEAKER_CHECK} is weaker than out-of-bounds: a pointer has to stay in its object \
                 only if that is a heap block, or if relocations, symbols or DWARF show it"
            )
        });
        let sanitizer = (!is_exact && self.runtime.own.is_empty()).then(|| {
            "undefined behaviour shows only where a sanitizer was compiled in, and volatile only in DWARF, \
             which has no casts"
                .into()
        });
        listed.chain(weaker).chain(sanitizer).collect()
    }
}
