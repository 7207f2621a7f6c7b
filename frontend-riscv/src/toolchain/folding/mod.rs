//! Recovers what clang's constant folding loses: which array of a global an address is meant for.
//!
//! `port.rx` and `&port`, or `m[0]` and `&m[0][0]`, are one constant in the IR, and no flag stops
//! that. clang's syntax tree still tells them apart. So code is translated again, with `edits` that
//! leave nothing to fold, and a pointer in a static initialiser gets its bounds from its `addresses`.

mod addresses;
mod edits;
mod tree;

pub use addresses::{Address, Initialiser, initialisers};
pub use edits::{has_folded_reference, unfolded};
pub use tree::Tree;

use super::llvm::{DebugTypes, Instruction, Module, Types, syntax};

/// Whether `module` may have such a constant, or a row of variable length. Few do, and the tree is
/// large.
pub fn needs_tree(module: &Module, types: &Types) -> bool {
    module.instructions().any(Instruction::scales_by_length) || may_have_folded(module, types)
}

fn may_have_folded(module: &Module, types: &Types) -> bool {
    let mut globals = module.globals();
    globals.retain(|name, of| {
        let is_made_up = name[1..].starts_with(|it: char| it.is_ascii_digit())
            || ["@_ZT", "@llvm.", "@__const."].iter().any(|it| name.starts_with(it));
        let inner = Types::array(of).map_or(&of[..], |(_, element)| element);
        !is_made_up && may_hold_array(inner, types)
    });
    if globals.is_empty() {
        return false;
    }
    let names_one = |text: &str| syntax::words(text).any(|it| globals.contains_key(it));
    let has_constant_pointer = DebugTypes::new(module).has_constant_pointer();
    let is_folded = |it: &Instruction| match it.intrinsic("ptr.annotation") {
        Some(_) => has_constant_pointer && names_one(&it.text),
        None if types.is_opaque() => names_one(&it.text),
        // A typed pointer to a part of a global is an expression.
        None => it.text.match_indices(" (").any(|(at, _)| names_one(&it.text[at..])),
    };
    let definitions = module.lines.iter().filter(|it| it.starts_with('@'));
    definitions.filter_map(|it| it.split_once(" = ")).any(|(_, value)| names_one(value))
        || module.instructions().any(is_folded)
}

/// A union, an incomplete struct, and a type that is made up for an initialiser do not show theirs.
fn may_hold_array(of: &str, types: &Types) -> bool {
    let is_named = of.starts_with('%') && !Types::is_union(of);
    match types.members(of).filter(|_| is_named) {
        _ if Types::is_pointer(of) => false,
        Some(members) => members.iter().any(|it| may_hold_array(it, types)),
        None => of.starts_with(['%', '[', '{', '<']),
    }
}
