//! Reads the tags of type-based alias analysis.
//!
//! A tag is `!{base, scalar, i64 offset}`. A type is `!{!"name", member, i64 offset, ...}`, and the
//! one member of a scalar is its parent.

use rustc_hash::FxHashMap;

use crate::effective_types::EffectiveTypes;
use crate::toolchain::llvm::{Instruction, Module, syntax};

pub fn paths(module: &Module) -> EffectiveTypes {
    let nodes: FxHashMap<u64, Vec<&str>> = module.lines.iter().filter_map(|it| node(it)).collect();
    let path = |tag: u64| {
        let &[base, _, offset, ..] = &nodes.get(&tag)?[..] else { return None };
        let inner = |&(of, offset): &(u64, u64)| {
            let members = nodes.get(&of)?.get(1..)?.chunks_exact(2);
            let mut members = members.filter_map(|it| Some((number(it[0])?, number(it[1])?)));
            members.rfind(|&(_, start)| start <= offset).map(|(of, start)| (of, offset - start))
        };
        let outermost = (number(base)?, number(offset)?);
        Some((tag, std::iter::successors(Some(outermost), inner).take(nodes.len()).collect()))
    };
    let tags = std::collections::BTreeSet::from_iter(
        module.instructions().filter_map(Instruction::type_tag),
    );
    EffectiveTypes(tags.into_iter().filter_map(path).collect())
}

fn node(line: &str) -> Option<(u64, Vec<&str>)> {
    let (name, fields) = line.split_once(" = !{")?;
    Some((number(name)?, syntax::split(fields.strip_suffix('}')?, b',')))
}

fn number(text: &str) -> Option<u64> {
    text.trim_start_matches("i64 ").trim_start_matches('!').parse().ok()
}
