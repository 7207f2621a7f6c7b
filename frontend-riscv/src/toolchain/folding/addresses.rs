//! Follows an expression outwards from a variable with static storage, to see which of its arrays
//! bounds the address. The rules are those that `instrument` has for code.

use super::tree::{Node, Tree};

/// The casts that keep an address.
#[rustfmt::skip]
const CASTS: [&str; 8] = [
    "NoOp", "BitCast", "LValueBitCast", "PointerToIntegral", "IntegralToPointer", "IntegralCast",
    "DerivedToBase", "UncheckedDerivedToBase",
];

/// An address in a variable, as the source has made it.
#[derive(Clone, Default, PartialEq)]
pub struct Address {
    pub variable: String,
    /// The array that bounds it, if any: how many arrays lie around that, and the name of the member
    /// that it is or lies in.
    pub array: Option<(usize, String)>,
    /// Whether a number was added, so that it may be the end of that array.
    pub is_moved: bool,
}

/// The addresses that a variable with static storage starts with, in their order. One that a call or
/// a condition gives is missing.
pub struct Initialiser {
    pub variable: String,
    pub addresses: Vec<Address>,
}

pub struct Derivation<'a> {
    pub address: Address,
    /// The largest expression that still is that address, or what lies there.
    pub top: Node<'a>,
    /// Whether a row decays before any member is selected, whose mark would stop the folding.
    pub has_bare_row: bool,
    /// Whether `top` is an element, which a reference may stand for.
    is_element: bool,
    depth: usize,
    member: &'a str,
}

pub fn initialisers(tree: &Tree) -> Vec<Initialiser> {
    let variables = tree.nodes().filter(|it| it.is_static_variable() || is_constexpr_variable(*it));
    let initialiser = |variable: Node| {
        let addresses = Vec::from_iter(held(variable).map(|it| it.address));
        (!addresses.is_empty()).then(|| Initialiser { variable: variable.name.into(), addresses })
    };
    variables.filter_map(initialiser).collect()
}

pub fn is_constexpr_variable(node: Node) -> bool {
    node.kind == "VarDecl" && node.is_constexpr
}

/// The addresses that the initialiser of a `variable` puts right into it.
pub fn held(variable: Node<'_>) -> impl Iterator<Item = Derivation<'_>> {
    variable.descendants().filter_map(Derivation::of).filter(|it| {
        let mut around = it.top.ancestors().map(|it| it.kind);
        around.find(|it| !["InitListExpr", "ConstantExpr", "ExprWithCleanups"].contains(it))
            == Some("VarDecl")
    })
}

impl<'a> Derivation<'a> {
    /// `None` unless `name` is that of a variable with static storage, or of a constant that leads to one.
    pub fn of(name: Node<'a>) -> Option<Self> {
        let variable = name.declaration().filter(|it| it.kind == "VarDecl")?;
        let is_read = name.user().operator == "LValueToRValue";
        let mut found = if variable.is_reference() || is_read && variable.is_constant_pointer() {
            let origin = name.follows(variable).then(|| held(variable).next())??;
            Self { top: if variable.is_reference() { name } else { name.user() }, ..origin }
        } else {
            let address = Address { variable: variable.name.into(), ..Address::default() };
            let whole = Self {
                address,
                top: name,
                has_bare_row: false,
                is_element: false,
                depth: 0,
                member: "",
            };
            variable.is_static_variable().then_some(whole)?
        };
        while found.extend() {}
        Some(found)
    }

    /// Takes in the operator that is applied next, if that leaves an address.
    fn extend(&mut self) -> bool {
        let (operand, next) = (self.top, self.top.user());
        match (next.kind, next.operator) {
            ("MemberExpr", _) => {
                self.member = next.name;
                if next.is_array() {
                    self.bound();
                }
            }
            (_, "ArrayToPointerDecay") => {
                if self.is_element && next.user().kind != "ArraySubscriptExpr" {
                    self.has_bare_row |= self.member.is_empty();
                    self.bound();
                }
                self.depth += 1;
            }
            ("ArraySubscriptExpr", _) | ("BinaryOperator", "+" | "-") => {
                self.address.is_moved |= operand.sibling().value != "0";
            }
            ("UnaryOperator", "&" | "*") => {}
            (_, cast) if CASTS.contains(&cast) => {}
            _ => return false,
        }
        self.is_element = next.is_element() || self.is_element && next.operator == "NoOp";
        self.top = next;
        true
    }

    fn bound(&mut self) {
        self.address.array = Some((self.depth, self.member.into()));
        self.address.is_moved = false;
    }
}
