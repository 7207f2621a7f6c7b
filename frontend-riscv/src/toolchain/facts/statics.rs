//! Finds the static variables to which no pointer can lead.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::toolchain::llvm::{Module, syntax};

pub fn unaddressed(module: &Module) -> BTreeSet<String> {
    let definitions = || module.lines.iter().filter(|it| it.starts_with('@'));
    let internal = definitions().filter(|it| it.contains(" = internal global "));
    let mut left: BTreeSet<&str> = internal.filter_map(|it| syntax::words(it).next()).collect();
    for word in definitions().flat_map(|it| syntax::words(it).skip(1)) {
        left.remove(word);
    }
    for function in &module.functions {
        // The variable that each address of a part lies in.
        let mut parts = FxHashMap::<&str, &str>::default();
        for instruction in function.instructions().filter(|it| !it.metadata.contains("!nosanitize"))
        {
            let variable = |word| parts.get(word).or(left.get(word)).copied();
            let mut used = Vec::from_iter(syntax::words(&instruction.text).filter_map(variable));
            let base = instruction.derived_from().filter(|_| instruction.opcode() != "trunc");
            let accessed = base.or(instruction.address().map(|it| it.value));
            if let Some(inside) = accessed.and_then(|it| syntax::words(it).find_map(variable)) {
                used.iter().position(|it| *it == inside).map(|at| used.remove(at));
                parts.extend(base.and(instruction.result.as_deref()).map(|it| (it, inside)));
            }
            for variable in used {
                left.remove(variable);
            }
        }
    }
    left.into_iter().map(|name| name[1..].into()).collect()
}
