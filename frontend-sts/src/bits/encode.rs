//! Turns a system into a model.
//!
//! The next value of each variable is an input. A latch tells whether the last step was a
//! transition, and is a constraint, so a state without a successor can still be bad.

use btor2::{Model, Signal, Sort, State, Term, Terms};
use engine::{Stop, Work};
use rustc_hash::FxHashMap;

use super::range::{Range, Truth};
use crate::expression::{Expr, Node, Op, Type};
use crate::{System, Value};

/// No circuit that multiplies wider words is of any use.
const MAX_TERM_WIDTH: u32 = 2048;

/// Which executions a model has. See the parent module.
#[derive(Clone, Copy, PartialEq)]
pub enum Approximation {
    Over,
    Under,
}

#[derive(Clone)]
enum Image {
    Truth(Truth),
    Range(Range),
}

/// The first states of the model are the variables, in order.
pub fn encode(system: &System, width: u32, approximation: Approximation) -> Work<Model> {
    let mut model = Model::default();
    let terms = &mut model.terms;
    for variable in &system.variables {
        let sort = match variable.ty {
            Type::Bool => Sort::BOOL,
            Type::Int => Sort::Bits(width),
            _ => return Err(unsupported()),
        };
        let [now, next] = [(); 2].map(|()| terms.variable(sort));
        model.inputs.push(next.into());
        model.states.push(State { signal: now.into(), init: None, next: Some(next) });
    }

    let mut images = FxHashMap::<Expr, Image>::default();
    for expr in system.exprs.cone(system.clauses) {
        let node = &system.exprs[expr];
        let image = match node.op {
            Op::Now(position) => variable(terms, model.states[position].signal.term, approximation),
            Op::Next(position) => variable(terms, model.inputs[position].term, approximation),
            _ => apply(terms, node, &Vec::from_iter(node.operands.iter().map(|it| &images[it])))?,
        };
        if matches!(&image, Image::Range(range) if range.width() > MAX_TERM_WIDTH) {
            return Err(Stop::Declined("its products are too wide".into()));
        }
        images.insert(expr, image);
    }

    let [initial, invariant, transition, violation] = system.clauses.map(|it| match &images[&it] {
        Image::Truth(truth) if approximation == Approximation::Over => truth.may,
        Image::Truth(truth) => truth.must,
        Image::Range(_) => unreachable!("a clause is a condition"),
    });
    let [has_started, has_followed] = [(); 2].map(|()| terms.variable(Sort::BOOL));
    for (latch, init, next) in [(has_started, false, Term::TRUE), (has_followed, true, transition)]
    {
        model.states.push(State {
            signal: latch.into(),
            init: Some(init.into()),
            next: Some(next),
        });
    }
    let starts_well = terms.or(has_started, initial);
    model.constraints = [starts_well, has_followed, invariant].map(Signal::from).into();
    model.bads = vec![violation.into()];
    Ok(model)
}

fn unsupported() -> Stop {
    Stop::Declined("they take no rationals, arrays or quantifiers".into())
}

fn variable(terms: &mut Terms, term: Term, approximation: Approximation) -> Image {
    match (terms.sort(term), approximation) {
        (Sort::BOOL, _) => Image::Truth(Truth::exactly(term)),
        (_, Approximation::Over) => Image::Range(Range::saturating(terms, term)),
        (_, Approximation::Under) => Image::Range(Range::exactly(terms, term)),
    }
}

fn apply(terms: &mut Terms, node: &Node, operands: &[&Image]) -> Work<Image> {
    use Image::{Range as R, Truth as T};
    Ok(match (&node.op, operands) {
        _ if node.ty == Type::Rat => return Err(unsupported()),
        (&Op::Literal(Value::Bool(truth)), _) => T(Truth::exactly(truth.into())),
        (Op::Literal(Value::Number(number)), _) => R(Range::constant(terms, number.numerator())),
        (Op::Not, [T(a)]) => T(a.not(terms)),
        (Op::And, [T(a), T(b)]) => T(a.and(*b, terms)),
        (Op::Or, [T(a), T(b)]) => T(a.or(*b, terms)),
        (Op::Equal, [T(a), T(b)]) => T(a.choose(*b, b.not(terms), terms)),
        (Op::Ite, [T(condition), T(a), T(b)]) => T(condition.choose(*a, *b, terms)),
        (Op::Ite, [T(condition), R(a), R(b)]) => R(Range::choose(*condition, a, b, terms)),
        (Op::Equal, [R(a), R(b)]) => T(a.equal(b, terms)),
        (Op::Less, [R(a), R(b)]) => T(a.less(b, terms)),
        (Op::Add, [R(a), R(b)]) => R(a.add(b, terms)),
        (Op::Subtract, [R(a), R(b)]) => R(a.add(&b.negate(terms), terms)),
        (Op::Multiply, [R(a), R(b)]) => R(a.multiply(b, terms)),
        (op @ (Op::Divide | Op::Mod | Op::Rem), [R(a), R(b)]) => R(a.divide(op, b, terms)),
        _ => return Err(unsupported()),
    })
}
