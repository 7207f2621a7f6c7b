//! Changes preprocessed source so that clang computes the addresses that it would fold.
//!
//! A variable `x` becomes `(&x)[0]`, with a zero that is no constant. That is the same lvalue.
//! A row of variable length gets the same edit, as no instruction shows where it decays.

use std::cmp::Reverse;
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
    // What to put around each part of the text. A template has its instances at the same ones.
    let mut wrappers = BTreeMap::new();
    let mut wrap = |node: Node, before: &'static str, after: String| {
        wrappers.entry((node.text.start, Reverse(node.text.end))).or_insert((before, after));
    };
    for node in tree.nodes() {
        // Its first value would be stored as a folded constant, and not lie in the file's data.
        if is_constexpr_variable(node)
            && !node.is_static_variable()
            && (is_alias(node) || held(node).any(|it| it.address.array.is_some()))
        {
            wrap(node, "static ", String::new());
        }
        if is_decayed_variable_row(node) {
            wrap(node, "(&", format!(")[{ZERO}]"));
        } else if is_bound_row(node) {
            wrap(node, "(&", format!(")[{CONSTANT_ZERO}]"));
        }
        let Some(variable) = node.declaration().filter(|it| it.kind == "VarDecl") else { continue };
        let is_spelt = text.get(node.text.clone()).is_some_and(|it| it.ends_with(variable.name))
            && !is_capture(node, text);
        let is_folded = may_be_alias(variable) && aliases.contains(variable.name)
            || Derivation::of(node).is_some_and(|it| it.has_bare_row || initialises_local(&it));
        if let Some(zero) = (is_spelt && is_folded).then(|| zero(node, is_c)).flatten() {
            let (before, after) = match node.of.contains("[]") {
                true => ("(", format!(" + ({zero}))")),
                false => (" __builtin_addressof(", format!(")[{zero}]")),
            };
            wrap(node, before, after);
        }
    }
    let mut insertions = BTreeMap::<_, String>::new();
    for ((start, Reverse(end)), (before, after)) in wrappers {
        // `constexpr int a = 1, b = 2;` declares two variables from one start.
        let opening = insertions.entry(start).or_default();
        if !after.is_empty() || opening.is_empty() {
            opening.push_str(before);
        }
        insertions.entry(end).or_default().insert_str(0, &after);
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

/// Whether it is the `x` of a lambda's `[x]` or `[&x]`, where only a name may stand.
fn is_capture(name: Node, text: &str) -> bool {
    let user = name.ancestors().find(|it| it.kind != "ImplicitCastExpr");
    user.is_some_and(|it| it.kind == "LambdaExpr")
        && !text[..name.text.start].trim_end().ends_with('=')
}

fn is_decayed_variable_row(node: Node) -> bool {
    node.is_element()
        && node.has_variable_length()
        && node.user().operator == "ArrayToPointerDecay"
        && node.user().user().kind != "ArraySubscriptExpr"
}

/// Whether it is a name that `auto &[a, b] = rows` has given.
fn is_bound_row(name: Node) -> bool {
    let binding = name.declaration().filter(|it| it.kind == "BindingDecl");
    binding.and_then(|it| it.descendants().next()).is_some_and(Node::is_element) && name.is_array()
}

/// The names with two underscores are libc++'s.
fn may_be_alias(variable: Node) -> bool {
    // An alias may hide the array in its type, but not in that of its initialiser.
    let is_array_reference = variable.kind == "VarDecl"
        && variable.is_reference()
        && (variable.is_array_reference()
            || variable.descendants().next().is_some_and(Node::is_array));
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

/// clang folds a whole initialiser where it can, and leaves no mark of a member then. A list becomes
/// data without a name, in which a pointer to the whole would be taken for one to its first array.
fn initialises_local(it: &Derivation) -> bool {
    (it.address.array.is_some() || it.top.user().kind == "InitListExpr")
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
