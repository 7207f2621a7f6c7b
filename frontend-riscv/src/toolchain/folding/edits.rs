//! Changes preprocessed source so that clang computes the addresses that it would fold.
//!
//! A variable `x` becomes `(&x)[0]`, with a zero that is no constant. That is the same lvalue.

use std::collections::{BTreeMap, BTreeSet};

use super::addresses::{Derivation, held, is_constexpr_variable};
use super::tree::{Node, Tree};

const ZERO: &str = "__builtin_annotation(0L, \"\")";
/// For an expression of C++ that may have to stay a constant one.
const CONSTANT_ZERO: &str =
    "__builtin_is_constant_evaluated() ? 0 : __builtin_annotation(0L, \"\")";

/// `text`, of which `tree` was made, with the edits. `None` if it needs none.
pub fn unfolded(text: &str, tree: &Tree, is_c: bool) -> Option<String> {
    // By name, as a use may refer to an `extern` declaration.
    let aliases = BTreeSet::from_iter(tree.nodes().filter(|it| is_alias(*it)).map(|it| it.name));
    // What to insert at each offset. A template has its instances at the same ones.
    let mut insertions = BTreeMap::new();
    for node in tree.nodes() {
        // Its first value would be stored as a folded constant, and not lie in the file's data.
        if is_constexpr_variable(node)
            && !node.is_static_variable()
            && (is_alias(node) || held(node).any(|it| it.address.array.is_some()))
        {
            insertions.insert(node.text.start, "static ".to_owned());
        }
        let Some(variable) = node.declaration().filter(|it| it.kind == "VarDecl") else { continue };
        let is_spelt = text.get(node.text.clone()).is_some_and(|it| it.ends_with(variable.name));
        let is_folded = may_be_alias(variable) && aliases.contains(variable.name)
            || Derivation::of(node).is_some_and(|it| it.has_bare_row || initialises_local(&it));
        if let Some(zero) = (is_spelt && is_folded).then(|| zero(node, is_c)).flatten() {
            let (before, after) = match node.of.contains("[]") {
                true => ("(", format!(" + ({zero}))")),
                false => (" __builtin_addressof(", format!(")[{zero}]")),
            };
            insertions.entry(node.text.start).or_insert(before.into());
            insertions.entry(node.text.end).or_insert(after);
        }
    }
    let (mut edited, mut copied) = (String::new(), 0);
    for (at, insertion) in &insertions {
        edited.extend([text.get(copied..*at)?, insertion]);
        copied = *at;
    }
    (!insertions.is_empty()).then(|| edited + &text[copied..])
}

/// Whether an address is taken through a constant reference to an element, which no edit unfolds.
pub fn has_folded_reference(tree: &Tree) -> bool {
    tree.nodes().any(|name| {
        name.declaration().is_some_and(|it| it.is_static_variable() && it.is_reference())
            && name.user().operator == "&"
            && !name.is_array()
            && Derivation::of(name).is_some_and(|it| it.address.array.is_some())
    })
}

/// The names with two underscores are libc++'s.
fn may_be_alias(variable: Node) -> bool {
    let is_array_reference = variable.kind == "VarDecl" && variable.of.contains("&)[");
    (variable.is_constant_pointer() || is_array_reference) && !variable.name.starts_with("__")
}

/// Whether clang may put an address in place of each use of `variable`.
fn is_alias(variable: Node) -> bool {
    // The initialiser of any other is unfolded itself.
    let is_constant = || variable.is_static_variable() || variable.is_constexpr;
    let may_give_address = |it: Node| match it.kind {
        "VarDecl" => is_constant() && (it.is_static_variable() || it.is_constexpr),
        _ => it.is_constexpr,
    };
    may_be_alias(variable)
        && variable.descendants().filter_map(Node::declaration).any(may_give_address)
}

/// The variable whose initialiser has `node` in it.
fn initialised(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|it| it.kind == "VarDecl")
}

fn is_automatic(variable: Node) -> bool {
    !variable.is_static_variable() && !variable.is_constexpr
}

/// clang folds a whole initialiser where it can, and leaves no mark of a member then.
fn initialises_local(it: &Derivation) -> bool {
    it.address.array.is_some()
        && it.top.user().operator != "LValueToRValue"
        && initialised(it.top).is_some_and(is_automatic)
}

/// `None` where C needs a constant.
fn zero(node: Node, is_c: bool) -> Option<&'static str> {
    let is_local = initialised(node).map(is_automatic);
    if is_c {
        let is_in_code = node.ancestors().any(|it| it.kind == "CompoundStmt");
        return (is_in_code && is_local != Some(false)).then_some(ZERO);
    }
    let may_vary = is_local == Some(true) && !node.ancestors().any(|it| it.is_constexpr);
    Some(if may_vary { ZERO } else { CONSTANT_ZERO })
}
