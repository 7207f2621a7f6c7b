//! Expressions, but for the variables and the parts of them that they name.

use std::mem;

use btor2::{MAX_NODES, MAX_WIDTH, Sort, Term};

use super::Executor;
use crate::Error;
use crate::circuit::{Meaning, with_stack};
use crate::clocks::Body;
use crate::effects::Write;
use crate::operators::Typed;
use crate::tree::{
    Assign, Binary, Expression, ExpressionId, ExpressionKind as Kind, Item, Matching,
};
use crate::tree::{Past, ProcessKind};
use crate::word::Word;

type Evaluation = Result<Word, Error>;

impl Executor<'_> {
    pub(super) fn expression(&mut self, id: ExpressionId) -> Evaluation {
        let expression = &self.tree.expressions[id];
        if expression.width > MAX_WIDTH {
            return Err(self.error(format!("a value has more than {MAX_WIDTH} bits")));
        }
        let word = with_stack(|| self.evaluate(id, expression))?;
        debug_assert_eq!(self.circuit.width(word.bits), expression.width);
        Ok(word)
    }

    pub(super) fn typed(&mut self, id: ExpressionId) -> Result<Typed, Error> {
        Ok(Typed { word: self.expression(id)?, is_signed: self.tree.expressions[id].is_signed })
    }

    pub(super) fn condition(&mut self, id: ExpressionId) -> Result<Term, Error> {
        let bits = self.expression(id)?.bits;
        Ok(self.circuit.is_nonzero(bits))
    }

    /// Evaluates `id` with `value` for [`Kind::Held`].
    pub(super) fn holding(&mut self, value: Word, id: ExpressionId) -> Evaluation {
        self.run.held.push(value);
        let result = self.expression(id);
        self.run.held.pop();
        result
    }

    fn evaluate(&mut self, id: ExpressionId, expression: &Expression) -> Evaluation {
        let (width, sort) = (expression.width, Sort::Bits(expression.width));
        Ok(match expression.kind {
            Kind::Constant(ref digits) => self.literal(id, digits),
            Kind::Variable(_) | Kind::Member { .. } | Kind::Select(_) => self.load(id)?,
            Kind::Concat(ref parts) => {
                let mut parts =
                    parts.iter().map(|&it| self.expression(it)).collect::<Result<Vec<_>, _>>()?;
                parts.reverse();
                self.circuit.join(&parts)
            }
            Kind::Replicate(part) => {
                let count = width / self.tree.expressions[part].width;
                let part = self.expression(part)?;
                let copies = self.replicate(part, count);
                if count > 1 { self.circuit.decoupled(copies) } else { copies }
            }
            Kind::Reverse { operand, block } => {
                let operand = self.expression(operand)?;
                let blocks =
                    blocks(width, block).map(|(low, width)| self.circuit.part(operand, low, width));
                let blocks = Vec::from_iter(blocks.rev());
                self.circuit.join(&blocks)
            }
            Kind::Resize { operand, by_sign, is_four_state } => {
                let operand = self.expression(operand)?;
                let word = self.circuit.resize(operand, width, by_sign);
                if is_four_state { word } else { self.circuit.two_state(word) }
            }
            Kind::Unary(operator, operand) => {
                let operand = self.expression(operand)?;
                self.circuit.unary(operator, operand, width)
            }
            Kind::Binary(operator, left, right) => {
                let (left, right) = (self.typed(left)?, self.typed(right)?);
                self.circuit.binary(operator, left, right)
            }
            Kind::Conditional { condition, then, otherwise, has_effects } => {
                self.conditional(condition, [otherwise, then], has_effects)?
            }
            Kind::Inside { operand, ref items } => {
                let operand = self.typed(operand)?;
                let is_inside = self.matches_any(Matching::Inside, operand, items)?;
                self.circuit.known(is_inside)
            }
            Kind::Assign(ref assign) => self.assign(assign)?,
            Kind::Held => *self.run.held.last().expect("it is inside of an assignment"),
            Kind::Call(ref call) => self.call(call)?.unwrap_or_else(|| self.circuit.unknown(sort)),
            Kind::Sampled(operand) => {
                let outer = mem::replace(&mut self.run.is_sampling, true);
                let value = self.expression(operand)?;
                self.run.is_sampling = outer;
                value
            }
            Kind::Past(ref past) => self.past(past)?,
            Kind::Real(function, ref operands) => self.real(function, operands)?,
            Kind::Fault(ref cause) => {
                let error = self.error(cause);
                let bits = self.circuit.fault(sort, error);
                self.circuit.known(bits)
            }
            Kind::AnyConst | Kind::AnySeq => {
                let free = self.circuit.variable(sort);
                if let Kind::AnyConst = expression.kind {
                    self.circuit.define(free, Meaning::State { init: None, next: free });
                }
                self.circuit.known(free)
            }
            Kind::InitState => self.circuit.known(self.circuit.first_step),
            Kind::InReset => self.circuit.known(self.circuit.in_reset),
            Kind::GlobalClock => self.circuit.known(self.circuit.global_clock),
        })
    }

    fn literal(&mut self, id: ExpressionId, digits: &str) -> Word {
        if let Some(&known) = self.constants.get(&id) {
            return known;
        }
        let word = self.circuit.literal(digits);
        if self.circuit.as_constant(word.bits).is_some() {
            self.constants.insert(id, word);
        }
        word
    }

    fn replicate(&mut self, part: Word, count: u32) -> Word {
        if count == 1 || self.circuit.width(part.bits) == 1 {
            return part.map(|plane| self.circuit.sign_extend(plane, count - 1));
        }
        let half = self.replicate(part, count / 2);
        self.circuit.join(&[half, half, part][..2 + count as usize % 2])
    }

    fn conditional(
        &mut self,
        condition: ExpressionId,
        arms: [ExpressionId; 2],
        has_effects: bool,
    ) -> Evaluation {
        let condition = self.expression(condition)?;
        let condition = self.circuit.truth(condition);
        self.run.tests.push(condition.bits);
        let mut values = [None; 2];
        let mut evaluate = |it: &mut Self, arm: bool| {
            values[usize::from(arm)] = Some(it.expression(arms[usize::from(arm)])?);
            Ok(())
        };
        if has_effects || self.circuit.as_constant(condition.bits).is_some() {
            self.branch(condition.bits, evaluate)?;
        } else {
            [true, false].into_iter().try_for_each(|arm| evaluate(self, arm))?;
        }
        Ok(match values {
            [Some(otherwise), Some(then)] => self.circuit.conditional(condition, then, otherwise),
            [otherwise, then] => otherwise.or(then).expect("one arm has run"),
        })
    }

    pub(super) fn matches_any(
        &mut self,
        manner: Matching,
        selector: Typed,
        items: &[Item],
    ) -> Result<Term, Error> {
        let mut each = Vec::new();
        for item in items {
            each.push(match *item {
                Item::Value(value) => {
                    let value = self.expression(value)?;
                    self.circuit.matches(manner, selector.word, value).bits
                }
                Item::Range(low, high) => {
                    let mut within = Vec::new();
                    for (operator, bound) in
                        [(Binary::GreaterThanEqual, low), (Binary::LessThanEqual, high)]
                    {
                        let Some(bound) = bound else { continue };
                        let bound = self.typed(bound)?;
                        within.push(self.circuit.binary(operator, selector, bound).bits);
                    }
                    self.circuit.all(within)
                }
            });
        }
        Ok(self.circuit.any(each))
    }

    fn assign(&mut self, assign: &Assign) -> Evaluation {
        let old = assign.is_update.then(|| self.expression(assign.target)).transpose()?;
        let new = match old {
            Some(old) => self.holding(old, assign.value)?,
            None => self.expression(assign.value)?,
        };
        let targets = self.targets(assign.target)?;
        self.store(&targets, new, !assign.is_nonblocking);
        Ok(old.filter(|_| assign.is_postfix).unwrap_or(new))
    }

    /// A chain of registers that shifts at each tick, whatever path the process takes.
    fn past(&mut self, past: &Past) -> Evaluation {
        if past.ticks as usize > MAX_NODES / 100 {
            return Err(
                self.error(format!("`$past` looks back more than {} ticks", MAX_NODES / 100))
            );
        }
        let (mut value, enable) = self.on_every_path(|it| {
            let value = it.expression(past.operand)?;
            Ok((value, past.gate.map_or(Ok(Term::TRUE), |gate| it.condition(gate))?))
        })?;
        if past.is_clockless && past.clock.is_none() {
            return Ok((0..past.ticks)
                .fold(value, |later, _| self.step_earlier(later, enable, !past.starts_at_zero)));
        }
        let mut history = Vec::new();
        for _ in 0..past.ticks {
            let register =
                self.add_register("$past", self.circuit.width(value.bits), !past.starts_at_zero);
            history.push(Write::whole(register, value, enable));
            value = self.signals[register].value;
        }
        match (self.run.kind, &past.clock) {
            (ProcessKind::Clocked(own), clock) if clock.as_ref().is_none_or(|it| it == own) => {
                self.run.history.extend(history)
            }
            (_, Some(clock)) => self.add_clocked(clock, &Body { history, ..Body::default() })?,
            (_, None) => return Err(self.error("a past value without a clock is not supported")),
        }
        Ok(value)
    }

    /// `word` as it was at the last step at which `enable` held.
    fn step_earlier(&mut self, word: Word, enable: Term, starts_unknown: bool) -> Word {
        let first = self.circuit.default_value(self.circuit.sort(word.bits), starts_unknown);
        word.zip(first, |plane, first| {
            let state = self.circuit.like(plane);
            let (init, next) = (
                self.circuit.as_constant(first).map(|_| first),
                self.circuit.ite(enable, plane, state),
            );
            self.circuit.define(state, Meaning::State { init, next })
        })
    }
}

/// The lowest bit and the width of each block of a stream, from the right.
pub fn blocks(width: u32, block: u32) -> impl DoubleEndedIterator<Item = (u32, u32)> {
    (0..width).step_by(block as usize).map(move |low| (low, block.min(width - low)))
}
