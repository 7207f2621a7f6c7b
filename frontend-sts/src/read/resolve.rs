//! Resolves names, and makes a system of each property.
//!
//! A block sees the specification's names, its system's parameters and its own names, of which the
//! later hide the earlier. The condition of a property sees what its block sees.

use btor2::{Meter, ParseError};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault;
use super::syntax::{
    Block, Body, Declaration, NamedSystem, Postfix, Property, Specification, Step,
};
use super::tokens::Token;
use super::typing::Typed;
use crate::expression::{Expr, Exprs, Op, Type};
use crate::system::{Clause, Variable};
use crate::{System, Value};

/// The expressions of all properties together. Each has a copy of its system.
const MAX_EXPRESSIONS: usize = 4_000_000;

type Names<'t> = FxHashMap<&'t str, Expr>;
type Systems<'s, 't> = FxHashMap<&'t str, &'s NamedSystem<'t>>;

struct Resolver<'t> {
    meter: &'t Meter,
    exprs: Exprs,
    /// How many expressions there may be.
    node_limit: usize,
    variables: Vec<Variable>,
    clauses: Vec<(Clause, Expr)>,
    /// The innermost comes last.
    scopes: Vec<Names<'t>>,
    /// For each name, the variables of the quantifiers around the current expression.
    bound: FxHashMap<&'t str, Vec<Expr>>,
    /// The names of those variables, the innermost last.
    binders: Vec<&'t str>,
}

pub fn systems(specification: &Specification, meter: &Meter) -> Result<Vec<System>, ParseError> {
    let Specification { globals, systems, properties } = specification;
    ensure_distinct(systems.iter().map(|system| system.name))?;
    ensure_distinct(properties.iter().map(|property| property.name))?;
    let systems = systems.iter().map(|system| (system.name.text, system)).collect();
    let mut node_limit = MAX_EXPRESSIONS;
    let system = |property: &Property| {
        let system = Resolver::new(node_limit, meter).system(globals, &systems, property)?;
        node_limit = node_limit.saturating_sub(system.exprs.count());
        Ok(system)
    };
    properties.iter().map(system).collect()
}

fn ensure_distinct<'t>(names: impl IntoIterator<Item = Token<'t>>) -> Result<(), ParseError> {
    let mut seen = FxHashSet::default();
    match names.into_iter().find(|name| !seen.insert(name.text)) {
        Some(name) => Err(at(name)("it is declared twice".into())),
        None => Ok(()),
    }
}

fn at(token: Token) -> impl Fn(String) -> ParseError {
    move |cause| fault(token.line, format!("at {}: {cause}", btor2::quote(token.text.as_bytes())))
}

fn last_token<'t>(expression: &Postfix<'t>) -> Token<'t> {
    expression.last().expect("an expression has a step").0
}

impl<'t> Resolver<'t> {
    fn new(node_limit: usize, meter: &'t Meter) -> Self {
        let (exprs, variables, clauses, scopes, bound, binders) = Default::default();
        Self { meter, exprs, node_limit, variables, clauses, scopes, bound, binders }
    }

    fn system(
        mut self,
        globals: &Block<'t>,
        systems: &Systems<'_, 't>,
        property: &Property<'t>,
    ) -> Result<System, ParseError> {
        self.enter(globals)?;
        let block = self.follow(&property.body, systems)?;
        self.enter(block)?;
        let holds = self.condition(Clause::Violation, &property.condition)?;
        self.clauses.push((Clause::Violation, self.exprs.not(holds)));
        let clauses = Clause::all().map(|wanted| {
            let of_kind = self.clauses.iter().filter(|&&(clause, _)| clause == wanted);
            self.exprs.all(of_kind.map(|&(_, condition)| condition))
        });
        let Self { exprs, variables, .. } = self;
        Ok(System { name: property.name.text.into(), exprs, variables, clauses })
    }

    /// The block that `body` comes to, with the parameters of its system in scope.
    fn follow<'s>(
        &mut self,
        mut body: &'s Body<'t>,
        systems: &Systems<'s, 't>,
    ) -> Result<&'s Block<'t>, ParseError> {
        let mut followed = FxHashSet::default();
        loop {
            let (name, arguments) = match body {
                Body::Block(block) => return Ok(block),
                Body::Reference(name, arguments) => (*name, arguments),
            };
            let system = systems.get(name.text).ok_or_else(|| at(name)("no such system".into()))?;
            let (wanted, found) = (system.parameters.len(), arguments.len());
            if !followed.insert(name.text) {
                return Err(at(name)("the system is defined by itself".into()));
            } else if wanted != found {
                return Err(at(name)(format!("expected {wanted} arguments, found {found}")));
            }
            ensure_distinct(system.parameters.iter().map(|parameter| parameter.name))?;
            let mut parameters = Names::default();
            for (Declaration { name, ty }, argument) in system.parameters.iter().zip(arguments) {
                parameters.insert(name.text, self.typed(argument, ty)?);
            }
            self.scopes.truncate(1);
            self.scopes.push(parameters);
            body = &system.body;
        }
    }

    fn enter(&mut self, block: &Block<'t>) -> Result<(), ParseError> {
        let constants = block.constants.iter().map(|(declaration, _)| declaration);
        ensure_distinct(block.variables.iter().chain(constants).map(|it| it.name))?;
        self.scopes.push(Names::default());
        for declaration in &block.variables {
            let variable = self.variable(declaration);
            self.declare(declaration.name, variable)?;
        }
        for (declaration, value) in &block.constants {
            let meaning = match value {
                Some(value) => self.typed(value, &declaration.ty)?,
                None => self.unknown_constant(declaration),
            };
            self.declare(declaration.name, meaning)?;
        }
        for (clause, condition) in &block.clauses {
            let condition = self.condition(*clause, condition)?;
            self.clauses.push((*clause, condition));
        }
        Ok(())
    }

    fn declare(&mut self, name: Token<'t>, meaning: Expr) -> Result<(), ParseError> {
        self.scopes.last_mut().expect("a block has a scope").insert(name.text, meaning);
        self.ensure_within_limit(name)
    }

    fn variable(&mut self, Declaration { name, ty }: &Declaration) -> Expr {
        let mut name = name.text.to_owned();
        // A hidden variable is still a column of the trace.
        if self.scopes.iter().any(|names| names.contains_key(&name[..])) {
            name = format!("{name}#{}", self.variables.len());
        }
        self.variables.push(Variable { name, ty: ty.clone() });
        self.exprs.add(Op::Now(self.variables.len() - 1), ty.clone(), &[])
    }

    fn unknown_constant(&mut self, declaration: &Declaration) -> Expr {
        let now = self.variable(declaration);
        let next = self.exprs.primed(now);
        self.clauses.push((Clause::Transition, self.exprs.condition(Op::Equal, &[next, now])));
        now
    }

    fn condition(&mut self, clause: Clause, expression: &Postfix<'t>) -> Result<Expr, ParseError> {
        let condition = self.typed(expression, &Type::Bool)?;
        if self.exprs[condition].has_next && clause != Clause::Transition {
            let prime = expression.iter().find(|(_, step)| matches!(step, Step::Prime));
            let line = prime.map_or(last_token(expression), |&(token, _)| token).line;
            return Err(fault(line, "only a `transition` may speak of the next state"));
        }
        Ok(condition)
    }

    fn typed(&mut self, expression: &Postfix<'t>, ty: &Type) -> Result<Expr, ParseError> {
        let mut stack = Vec::new();
        for &(token, ref step) in expression {
            let count = self.exprs.count();
            let result = self.apply(token, step, &mut stack).map_err(at(token))?;
            // A prime copies its whole operand.
            self.meter
                .charge((self.exprs.count() - count) * Meter::ITEM_BYTES)
                .map_err(at(token))?;
            stack.push(result);
            self.ensure_within_limit(token)?;
        }
        let [whole] = take(&mut stack);
        self.exprs.as_type(whole, ty).map_err(at(last_token(expression)))
    }

    fn apply(&mut self, token: Token<'t>, step: &Step, stack: &mut Vec<Expr>) -> Typed {
        let exprs = &mut self.exprs;
        match step {
            Step::Name => {
                let bound = self.bound.get(token.text).and_then(|variables| variables.last());
                let declared = || self.scopes.iter().rev().find_map(|names| names.get(token.text));
                bound.or_else(declared).copied().ok_or("it is not declared here".into())
            }
            Step::Truth(truth) => Ok(exprs.condition(Op::Literal(Value::Bool(*truth)), &[])),
            Step::Number(number, ty) => {
                Ok(exprs.add(Op::Literal(Value::Number(number.clone())), ty.clone(), &[]))
            }
            Step::Bind(ty) => {
                let variable = exprs.add(Op::Bound(self.binders.len()), ty.clone(), &[]);
                self.binders.push(token.text);
                self.bound.entry(token.text).or_default().push(variable);
                Ok(variable)
            }
            Step::Quantify => {
                self.binders.pop().and_then(|name| self.bound.get_mut(name)?.pop());
                let [variable, body] = take(stack);
                exprs.quantified(token.text, variable, body)
            }
            Step::Prime => match take(stack) {
                [now] if exprs[now].has_next => Err("there is no state after the next".into()),
                [now] => Ok(exprs.primed(now)),
            },
            Step::Not => exprs.negation(take::<1>(stack)[0]),
            Step::Negate => exprs.opposite(take::<1>(stack)[0]),
            Step::Binary => {
                let [a, b] = take(stack);
                exprs.binary(token.text, a, b)
            }
            Step::Choose => exprs.choice(take(stack)),
            Step::Read | Step::Write => {
                let value = matches!(step, Step::Write).then(|| take::<1>(stack)[0]);
                let [array, index] = take(stack);
                exprs.access(array, index, value)
            }
        }
    }

    fn ensure_within_limit(&self, token: Token) -> Result<(), ParseError> {
        if self.exprs.count() > self.node_limit {
            return Err(fault(token.line, format!("there are over {MAX_EXPRESSIONS} expressions")));
        }
        token.charge(self.meter)
    }
}

/// The last operands on the stack.
fn take<const N: usize>(stack: &mut Vec<Expr>) -> [Expr; N] {
    stack.split_off(stack.len() - N).try_into().expect("so many were split off")
}
