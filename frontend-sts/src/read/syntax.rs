//! A specification as it is written.

use dashu_ratio::RBig;

use super::tokens::Token;
use crate::expression::Type;
use crate::system::Clause;

#[derive(Default)]
pub struct Specification<'t> {
    /// Its parameters are constants without a value here.
    pub globals: Block<'t>,
    pub systems: Vec<NamedSystem<'t>>,
    pub properties: Vec<Property<'t>>,
}

pub struct NamedSystem<'t> {
    pub name: Token<'t>,
    pub parameters: Vec<Declaration<'t>>,
    pub body: Body<'t>,
}

pub struct Property<'t> {
    pub name: Token<'t>,
    pub body: Body<'t>,
    pub condition: Postfix<'t>,
}

pub enum Body<'t> {
    /// A system by its name, with arguments.
    Reference(Token<'t>, Vec<Postfix<'t>>),
    Block(Block<'t>),
}

#[derive(Default)]
pub struct Block<'t> {
    pub variables: Vec<Declaration<'t>>,
    pub constants: Vec<(Declaration<'t>, Option<Postfix<'t>>)>,
    pub clauses: Vec<(Clause, Postfix<'t>)>,
}

pub struct Declaration<'t> {
    pub name: Token<'t>,
    pub ty: Type,
}

/// An expression with each operator after its operands, so that a stack evaluates it.
pub type Postfix<'t> = Vec<(Token<'t>, Step)>;

/// What a token of an expression does.
pub enum Step {
    Name,
    Truth(bool),
    Number(RBig, Type),
    /// Declares the name for the quantifier that follows its body.
    Bind(Type),
    Quantify,
    Prime,
    Not,
    Negate,
    Binary,
    Choose,
    Read,
    Write,
}
