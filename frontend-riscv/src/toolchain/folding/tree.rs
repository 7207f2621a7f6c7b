//! clang's syntax tree, from the JSON that it dumps.
//!
//! That has one key a line, nests as deep as the source, and can have 100 MB of libc++. So it is
//! read by lines into a flat list, and nothing recurses over it.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// Its nodes are in preorder.
#[derive(Default)]
pub struct Tree<'a> {
    nodes: Vec<Fields<'a>>,
    declarations: FxHashMap<&'a str, usize>,
}

#[derive(Default)]
pub struct Fields<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// Or the kind of a cast.
    pub operator: &'a str,
    pub value: &'a str,
    /// The type as C spells it, with an alias at its top resolved.
    pub of: &'a str,
    /// Its bytes in the source.
    pub text: Range<usize>,
    pub is_constexpr: bool,
    has_static_storage: bool,
    is_unevaluated: bool,
    referent: &'a str,
    parent: usize,
    /// The index after its last descendant.
    end: usize,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Tree<'a> {
    pub fn parse(json: &'a str) -> Self {
        let mut tree = Self::default();
        // The keys around a line, and each open node with the number of keys around its fields.
        let (mut keys, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
        for line in json.lines().map(|it| it.trim_ascii_start().trim_end_matches(',')) {
            let (key, value) = line.split_once("\": ").map_or(("", line), |(a, b)| (&a[1..], b));
            let (index, depth) = open.last().copied().unwrap_or_default();
            match (value, &keys[depth..]) {
                ("{", [] | ["inner" | "array_filler"]) if key.is_empty() => {
                    keys.push(key);
                    open.push((tree.nodes.len(), keys.len()));
                    tree.nodes.push(Fields { parent: index, ..Fields::default() });
                }
                ("{" | "[", _) => keys.push(key),
                _ if open.is_empty() => {}
                ("}" | "]", path) => {
                    if path.is_empty() {
                        tree.nodes[index].end = tree.nodes.len();
                        open.pop();
                    }
                    keys.pop();
                }
                (_, []) if key == "id" => tree.nodes[index].referent = value.trim_matches('"'),
                (_, path) => tree.set(index, path, key, value.trim_matches('"')),
            }
        }
        tree
    }

    fn set(&mut self, index: usize, path: &[&str], key: &str, value: &'a str) {
        let (node, number) = (&mut self.nodes[index], || value.parse::<usize>().unwrap_or(0));
        match (path, key) {
            ([], "kind") => {
                // It follows the `id`, which only a declaration needs.
                let id = std::mem::take(&mut node.referent);
                self.declarations.extend(value.ends_with("Decl").then_some((id, index)));
                node.kind = value;
            }
            ([], "name") => node.name = value,
            ([], "opcode" | "castKind") => node.operator = value,
            ([], "value") => node.value = value,
            ([], "constexpr") => node.is_constexpr = true,
            ([], "storageClass" | "tls") => node.has_static_storage |= value != "register",
            ([], "nonOdrUseReason") => node.is_unevaluated = value == "unevaluated",
            ([], "referencedMemberDecl") | (["referencedDecl"], "id") => node.referent = value,
            (["type"], "desugaredQualType") => node.of = value,
            (["type"], "qualType") if node.of.is_empty() => node.of = value,
            (["range", "begin"], "offset") => node.text.start = number(),
            (["range", "end"], "offset" | "tokLen") => node.text.end += number(),
            _ => {}
        }
    }

    pub fn nodes(&'a self) -> impl Iterator<Item = Node<'a>> {
        (0..self.nodes.len()).map(|index| Node { tree: self, index })
    }
}

impl<'a> std::ops::Deref for Node<'a> {
    type Target = Fields<'a>;

    fn deref(&self) -> &Fields<'a> {
        &self.tree.nodes[self.index]
    }
}

impl<'a> Node<'a> {
    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// That of the root is the root.
    pub fn parent(self) -> Self {
        self.at(self.parent)
    }

    /// The nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| (it.index > 0).then(|| it.parent())).skip(1)
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.end).map(move |it| self.at(it))
    }

    /// The nearest ancestor that is more than parentheses.
    pub fn user(self) -> Self {
        self.ancestors().find(|it| it.kind != "ParenExpr").unwrap_or(self)
    }

    /// The other operand of its parent, which has two.
    pub fn sibling(self) -> Self {
        self.at(if self.index == self.parent + 1 { self.end } else { self.parent + 1 })
    }

    pub fn follows(self, other: Self) -> bool {
        other.end <= self.index
    }

    /// The declaration that it names, if it is evaluated.
    pub fn declaration(self) -> Option<Self> {
        let is_evaluated = !self.referent.is_empty() && !self.is_unevaluated;
        Some(self.at(*is_evaluated.then(|| self.tree.declarations.get(self.referent))??))
    }

    pub fn is_static_variable(self) -> bool {
        self.kind == "VarDecl" && (self.has_static_storage || self.parent().kind != "DeclStmt")
    }

    /// Whether it is `a[i]` or `*a`.
    pub fn is_element(self) -> bool {
        matches!((self.kind, self.operator), ("ArraySubscriptExpr", _) | ("UnaryOperator", "*"))
    }

    pub fn is_array(self) -> bool {
        let of = self.of;
        let is_indirect = ["*)[", "const)["].iter().any(|it| of.contains(it));
        let is_indirect = is_indirect || self.is_array_reference();
        of.contains('[') && !of.ends_with(['*', '>']) && !is_indirect
    }

    pub fn has_variable_length(self) -> bool {
        let is_variable =
            |length: &str| !length.trim_start_matches(char::is_numeric).starts_with(']');
        self.is_array() && self.of.split('[').skip(1).any(is_variable)
    }

    pub fn is_reference(self) -> bool {
        self.of.ends_with('&') || self.is_array_reference()
    }

    /// clang spells the type of an `auto &` without the parentheses.
    pub fn is_array_reference(self) -> bool {
        self.of.contains("&)[") || self.of.contains("&[")
    }

    pub fn is_constant_pointer(self) -> bool {
        // An `auto *const` to an array is spelt as an array of pointers, but starts as none.
        let starts_as_scalar = || self.descendants().next().is_some_and(|it| !it.is_array());
        self.kind == "VarDecl"
            && self.of.contains("*const")
            && (!self.is_array() || starts_as_scalar())
    }
}
