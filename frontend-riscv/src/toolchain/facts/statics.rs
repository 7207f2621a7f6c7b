//! How a source uses its static variables.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::toolchain::llvm::{Module, syntax};

pub struct StaticUses {
    /// The variables that are only ever accessed by name.
    pub unaddressed: BTreeSet<String>,
    /// Those that are written by name.
    pub assigned: BTreeSet<String>,
}

impl StaticUses {
    pub fn of(module: &Module) -> Self {
        let definitions = || module.lines.iter().filter(|it| it.starts_with('@'));
        let internal = definitions().filter(|it| it.contains(" = internal global "));
        let all: BTreeSet<&str> = internal.filter_map(|it| syntax::words(it).next()).collect();
        let mut addressed =
            BTreeSet::from_iter(definitions().flat_map(|it| syntax::words(it).skip(1)));
        let mut assigned = BTreeSet::new();
        for function in &module.functions {
            // The variable that each address of a part lies in.
            let mut parts = FxHashMap::<&str, &str>::default();
            let own = function.instructions().filter(|it| !it.metadata.contains("!nosanitize"));
            for instruction in own {
                let variable = |word| parts.get(word).or(all.get(word)).copied();
                let holder = |address| syntax::words(address).find_map(variable);
                let mut used =
                    Vec::from_iter(syntax::words(&instruction.text).filter_map(variable));
                assigned.extend(instruction.written().and_then(holder));
                let base = instruction.derived_from().filter(|_| instruction.opcode() != "trunc");
                let accessed = base.or(instruction.address().map(|it| it.value));
                if let Some(inside) = accessed.and_then(holder) {
                    used.iter().position(|it| *it == inside).map(|at| used.remove(at));
                    parts.extend(base.and(instruction.result.as_deref()).map(|it| (it, inside)));
                }
                addressed.extend(used);
            }
        }
        let names = |set: BTreeSet<&str>| set.into_iter().map(|name| name[1..].into()).collect();
        Self { unaddressed: names(&all - &addressed), assigned: names(assigned) }
    }
}
