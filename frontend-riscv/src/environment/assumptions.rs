//! What a check of a whole program takes for granted, in words.

use binary::elf::demangle;

use super::{Check, Process};

const GIB: u64 = 1 << 30;

impl Process {
    /// A run starts at the function of this `name`.
    pub fn assumptions(&self, name: &str) -> Vec<String> {
        let (scenario, runtime) = (&self.scenario, &self.runtime);
        let start = match (runtime.is_whole, scenario.elements) {
            (true, _) => format!("the run starts at {name}, with no arguments and no environment"),
            (_, 1) => format!("{name} gets any values, and each pointer an object of its own"),
            (_, count) => {
                format!("{name} gets any values, and each pointer {count} elements of its own")
            }
        };
        let stdin = scenario.stdin.map_or("any length".into(), |length| format!("{length} bytes"));
        let files = format!("standard input has {stdin}; other files open, and hold anything");
        let malloc = match self.map.capacity() {
            _ if scenario.malloc_may_fail => "may fail".into(),
            bytes @ GIB.. => format!("fails only for over {} GiB", bytes / GIB),
            _ => "does not fail".into(),
        };
        let memory = format!(
            "the stack has {} KiB, malloc {malloc}, and nothing else runs",
            scenario.stack_size / 1024
        );
        let summarised: Vec<_> =
            runtime.summarised.iter().map(|name| demangle(name, false)).collect();
        let library = (!summarised.is_empty())
            .then(|| format!("rotor stands in for {}", summarised.join(", ")));
        self.checks().into_iter().chain([start, files, memory]).chain(library).collect()
    }

    fn checks(&self) -> Vec<String> {
        let is_in_force = |check: &Check| {
            self.scenario.checks.contains(check)
                && !(*check == Check::NullPointer && self.null_page.is_empty())
        };
        let (on, off): (Vec<_>, Vec<_>) = Check::ALL.iter().copied().partition(is_in_force);
        let (outlived, fatal) = off
            .into_iter()
            .partition(|check| check.is_survivable() || self.scenario.checks.contains(check));
        let lists = [
            ("the checks are", on),
            ("not checked:", outlived),
            ("not checked, but ending a run:", fatal),
        ];
        let listed =
            lists.into_iter().filter(|(_, checks)| !checks.is_empty()).map(|(title, checks)| {
                format!(
                    "{title} {}",
                    checks.into_iter().map(Check::name).collect::<Vec<_>>().join(", ")
                )
            });
        let bounds: &[&str] = match self.runtime.instrumented.is_empty() {
            true => &[
                "heap blocks have bounds, and arrays that the file shows where an index is added to their start",
                "undefined behaviour shows only where a sanitizer was compiled in",
            ],
            false => &["heap blocks, globals and objects on the stack have bounds"],
        };
        let indices = (!self.follows_indices)
            .then_some("an index that comes to another object is not noticed");
        listed.chain(bounds.iter().copied().chain(indices).map(String::from)).collect()
    }
}
